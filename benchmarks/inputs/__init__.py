"""Generated inputs of any size."""
