"""What a worker reports of one seed."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple


class Difference(NamedTuple):
    recipe: tuple
    loader: str
    request: str
    kind: str
    detail: str


@dataclass
class Outcome:
    seed: int
    features: list = field(default_factory=list)
    differences: list = field(default_factory=list)
    counts: Counter = field(default_factory=Counter)
