"""Reads models from files and from text."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from tfacts.api.model import Model
from tfacts.api.rules import Rules, as_ruleset
from tfacts.datalog.ruleset import Ruleset
from tfacts.formats.inputs import Selection, module_readers, read_model_file, text_readers
from tfacts.ir.core import Module
from tfacts.ir.server import Server, make_server
from tfacts.ir.text import SPLIT_MARKER
from tfacts.support.arguments import listed
from tfacts.support.files import as_source
from tfacts.support.shape_syntax import GivenShapes, Sizes, read_shapes


def load(
    path: str | Path,
    *,
    tags: Sequence[str] | None = None,
    inputs: Sequence[str] = (),
    outputs: Sequence[str] = (),
    init: Sequence[str] = (),
    shapes: GivenShapes | None = None,
    rules: Rules | Sequence[str | Path] = (),
    engine: str = "embedded",
    tf_version: str | None = None,
    custom_ops: Sequence[str] = (),
    verify_weights: bool = True,
) -> Model:
    """Read and verify a SavedModel, MetaGraphDef, GraphDef or MLIR file; `-` is standard input.

    `tags` choose a MetaGraph. `inputs`, `outputs` and `init` name the tensors and nodes by which a graph is entered.
    `shapes` fixes the shapes of inputs, as `{"x": [2, None, 3]}` or `["x=2,?,3"]`.
    `rules` are the user's own files, for the "embedded" or "souffle" `engine`; or `Rules`, which have their engine.
    The model is judged by the release `tf_version`, on a server that also has `custom_ops` (names or shell patterns).
    Without `verify_weights`, the checkpoint's data is never read.
    """
    chosen = Rules(as_ruleset(rules, engine))
    (read,) = InputFile(path).parts(
        split=False,
        tags=tags,
        inputs=inputs,
        outputs=outputs,
        init=init,
        shapes=shapes,
        rules=chosen,
        tf_version=tf_version,
        custom_ops=custom_ops,
        verify_weights=verify_weights,
    )
    return read()


def parse(
    text: str,
    name: str = "<text>",
    *,
    shapes: GivenShapes | None = None,
    rules: Rules | Sequence[str | Path] = (),
    engine: str = "embedded",
    tf_version: str | None = None,
    custom_ops: Sequence[str] = (),
) -> Model:
    """Read and verify MLIR text. `name` stands for the file in locations."""
    (read,) = text_readers(as_source(name, text), split=False)
    server = make_server(tf_version, custom_ops, verify_weights=True)
    return _load_part(read, read_shapes(shapes), server, as_ruleset(rules, engine), name)


class InputFile:
    """The content of an input, which may hold several modules, as a lit test or a log of passes does."""

    SPLIT_MARKER = SPLIT_MARKER

    def __init__(self, path: str | Path, *, trust_links: bool = False) -> None:
        """With `trust_links`, an error may quote the file even if `path` is a link out of its folder."""
        self._path = str(path)
        content = read_model_file(path)
        self._content = content._replace(may_quote=content.may_quote or trust_links)
        self.name = content.name

    @property
    def text(self) -> str:
        return as_source(self.name, self._content.data).text

    def parts(
        self,
        *,
        split: bool = True,
        tags: Sequence[str] | None = None,
        inputs: Sequence[str] = (),
        outputs: Sequence[str] = (),
        init: Sequence[str] = (),
        shapes: GivenShapes | None = None,
        rules: Rules | Sequence[str | Path] = (),
        tf_version: str | None = None,
        custom_ops: Sequence[str] = (),
        verify_weights: bool = True,
    ) -> list[Callable[[], Model]]:
        """A function for each part that loads it, so that an invalid part does not hide the others."""
        selection = Selection(None if tags is None else listed(tags), *map(listed, (inputs, outputs, init)))
        server = make_server(tf_version, custom_ops, verify_weights)
        readers = module_readers(self._content, selection, split)
        ruleset, sizes = as_ruleset(rules), read_shapes(shapes)
        return [partial(_load_part, read, sizes, server, ruleset, self._path) for read in readers]


def _load_part(
    read: Callable[[], Module], shapes: Mapping[str, Sizes], server: Server, ruleset: Ruleset, name: str
) -> Model:
    module = read()._replace(server=server)
    if shapes:
        from tfacts.rewriter.input_shapes import fix_input_shapes

        module = fix_input_shapes(module, shapes, ruleset)
    return Model(module, ruleset, name)
