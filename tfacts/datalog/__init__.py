"""The rules, the engine that runs them, and `analysis.Analysis`, which applies them to a module."""
