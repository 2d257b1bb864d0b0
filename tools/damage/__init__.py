"""Damages healthy SavedModels at random, and compares `tfacts check` with TensorFlow's loader on the results."""
