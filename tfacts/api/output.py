"""Writes text so that it never replaces an input or a model."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from tfacts.api.rules import Rules, as_ruleset
from tfacts.formats.detection import holds_protobuf_model
from tfacts.formats.inputs import input_paths
from tfacts.support.arguments import listed
from tfacts.support.diagnostics import InputError
from tfacts.support.files import write_standard_output, write_text
from tfacts.support.input_protection import protect_inputs


class OutputFile:
    """A file for a report, a table or MLIR; `-` is standard output."""

    def __init__(self, path: str | Path, *, inputs: Sequence[str | Path] = (), rules: Rules | None = None) -> None:
        """Raises if writing there would change one of `inputs` or a rule file, so make it before the work starts."""
        self.path = str(path)
        if self.path != "-":
            protected = [file for each in listed(inputs) for file in input_paths(str(each))]
            protect_inputs([*protected, *(as_ruleset(rules).files if rules else ())], Path(path), may_add=True)

    def write(self, content: str | bytes) -> None:
        """The file is replaced whole or not at all."""
        # Both writers encode with "surrogateescape", which gives back the same bytes.
        text = content if isinstance(content, str) else content.decode("utf-8", "surrogateescape")
        if self.path == "-":
            write_standard_output(text)
        elif holds_protobuf_model(Path(self.path)):
            raise InputError(self.path, "this would put text where a TensorFlow model belongs; choose another file")
        else:
            write_text(Path(self.path), text)
