"""Shapes and small constants, by abstract interpretation of what the entry points run. `run.infer` is the way in."""
