"""Diagnostics, files, limits and progress. Nothing here knows of TensorFlow."""
