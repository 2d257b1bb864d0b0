"""Generates TensorFlow programs from seeds, runs them, and compares what happens with what tfacts infers and proves."""

from .. import generated  # noqa: F401  This sets up the environment before TensorFlow starts.

SUSPECTED = "suspected false alarm"  # This is no difference, since the requests may just have missed the mixing.
