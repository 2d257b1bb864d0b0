"""The releases of TensorFlow that a model can be judged by."""

from __future__ import annotations

from collections.abc import Sequence


def releases() -> Sequence[str]:
    """The minor releases, oldest first."""
    return [f"2.{minor}" for minor in range(8, 23)]
