"""Why a checkpoint, or one tensor of it, cannot be read."""

from __future__ import annotations


class CheckpointFault(Exception):
    """`kind` is a word that tfacts/facts/checkpoint.dl explains. `detail` never holds any text of a file."""

    def __init__(self, kind: str, detail: str = "") -> None:
        super().__init__(kind, detail)
        self.kind = kind
        self.detail = detail
