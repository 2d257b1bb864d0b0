"""Turns the rows that the checks derive into findings, and filters them by settings and baselines."""
