"""Why a rule has a finding, why a fact holds, or what blocks it, in the terms of the model."""
