"""Holds the checks of XLA against what XLA does with small models."""
