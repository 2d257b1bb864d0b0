"""Reads the config that tells TF Serving which models and versions to serve."""

from __future__ import annotations

import re
from collections import Counter
from typing import NamedTuple, TypeAlias

from tfacts.formats.text_proto import BYTE_ORDER_MARKS, STRING, parse_text
from tfacts.support.diagnostics import InputError, Place, Source
from tfacts.support.files import as_source, encode

_TOKEN = re.compile(rf"#.*|{STRING}|(?P<word>\w+)|(?P<opens>[{{<])|(?P<closes>[}}>])")

# The names of the fields that lead to a value. After the name of a message comes its index among those of that name.
_Route: TypeAlias = tuple[str | int, ...]


class Label(NamedTuple):
    name: str
    version: int
    offset: int


class ConfiguredModel(NamedTuple):
    name: str
    base_path: str
    platform: str
    model_type: str  # The platform in its deprecated form; empty if it is not given.
    policy: str  # `latest`, `all` or `specific`; empty if none is given.
    num_versions: int
    specific_versions: tuple[int, ...]
    labels: tuple[Label, ...]
    offsets: dict[str, int]  # Where each field stands in the text, or else where the model does.


class ServerConfig(NamedTuple):
    source: Source
    models: tuple[ConfiguredModel, ...]
    objection: tuple[str, int] | None  # What the C++ parser first refuses, and the offset of that line.
    has_byte_order_mark: bool


def parse_server_config(name: str, data: bytes, may_quote: bool) -> ServerConfig:
    source = as_source(name, data)
    message, objection = parse_text(name, encode(source.text), "serving.ModelServerConfig", may_quote)
    offsets = _offsets(source.text)
    if message.HasField("custom_model_config"):
        place = Place(source, offsets["custom_model_config",])
        raise InputError(
            place, "only a custom server knows which models a custom_model_config means; name them instead"
        )
    models = []
    for index, model in enumerate(message.model_config_list.config):
        route = ("config", index)
        policy = model.model_version_policy
        types = model.DESCRIPTOR.fields_by_name["model_type"].enum_type.values_by_number
        labels = {  # The last entry of a map wins.
            each.key: Label(each.key, each.value, offsets[*route, "version_labels", position])
            for position, each in enumerate(model.version_labels)
        }
        models.append(
            ConfiguredModel(
                model.name,
                model.base_path,
                model.model_platform,
                "" if not model.model_type else getattr(types.get(model.model_type), "name", str(model.model_type)),
                policy.WhichOneof("kind") or "",
                policy.latest.num_versions,
                tuple(policy.specific.versions),
                tuple(labels.values()),
                {field: offsets.get((*route, field), offsets[route]) for field in model.DESCRIPTOR.fields_by_name},
            )
        )
    refused = (objection.cause, source.line_starts[objection.line - 1]) if objection else None
    return ServerConfig(source, tuple(models), refused, data.startswith(BYTE_ORDER_MARKS))


def _offsets(text: str) -> dict[_Route, int]:
    """Where each word and message of a valid text first stands, which the parser does not tell.

    The routes leave out the outermost message.
    """
    offsets: dict[_Route, int] = {}
    counts: Counter[_Route] = Counter()
    routes: list[_Route] = [()]  # of the open messages
    words = [""]  # The last word in each of them.
    for token in _TOKEN.finditer(text):
        if token.lastgroup == "word":
            words[-1] = token[0]
            offsets.setdefault((*routes[-1], token[0]), token.start())
        elif token.lastgroup == "opens":
            field = (*routes[-1], words[-1])
            routes.append((*field, counts[field]) if len(routes) > 1 else ())
            words.append("")
            counts[field] += 1
            offsets.setdefault(routes[-1], token.start())
        elif token.lastgroup == "closes":
            del routes[-1], words[-1]
    return offsets
