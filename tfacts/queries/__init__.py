"""Questions about a model: goals, their tables, and explanations."""
