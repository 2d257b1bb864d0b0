"""Reads the arguments that public functions accept in more than one form."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")


def listed(values: Sequence[T] | Path) -> Sequence[T | str]:
    """A single string or path stands for a list of one."""
    return [str(values)] if isinstance(values, str | Path) else values
