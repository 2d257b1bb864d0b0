"""What the comparison needs to know of a generated program."""

from dataclasses import dataclass, field
from typing import NamedTuple

NOISE = "noise"  # This signature is random without a seed, so only whether its answers vary can be compared.


class Request(NamedTuple):
    signature: str
    inputs: dict
    files: dict  # Each path gets its text before the request is sent.


@dataclass
class Program:
    features: set = field(default_factory=set)
    loaders: list = field(default_factory=lambda: ["c++", "python"])
    requests: list = field(default_factory=list)
    pins_devices: bool = False
    changes_state: set = field(default_factory=set)  # of signatures
    unfilled: dict = field(default_factory=dict)  # For a loader, the signatures that use what it does not initialize.
