"""Spells the attributes of a `tfg` node as the `tf` dialect needs them."""

from __future__ import annotations

from functools import lru_cache

from tfacts.ir.attributes import as_array, as_dictionary, format_array, format_sizes, quote, split_list
from tfacts.ir.core import Attributes
from tfacts.ir.devices import device_fields
from tfacts.ir.node_types import argument_types
from tfacts.ops import lookup
from tfacts.ops.registry import op_def

_FUNCTION = "#tf_type.func<"
_NO_FUNCTION = '@""'


@lru_cache(maxsize=256)
def canonical_device(device: str) -> str:
    """The attribute for a device name that parses."""
    fields = device_fields(device) or {}
    host = "".join(f"/{name}:{fields[name]}" for name in ("job", "replica", "task") if name in fields)
    return quote(f"{host}/device:{fields.get('type', 'CPU')}:{fields.get('id', '0')}")


def dialect_attributes(name: str, attributes: Attributes) -> Attributes:
    """Only the properties of an op that MLIR defines are respelled or added. Any other op keeps what the node had."""
    info = lookup(name)
    if info is None or not info.properties:
        return attributes
    spelled = {**info.defaults, **attributes}
    if "strtemplate" in info.properties and "template" in spelled:  # `template` is a keyword of C++
        spelled["strtemplate"] = spelled.pop("template")
    for key in sorted(info.properties):
        text = spelled.get(key)
        if text is None:
            if key == "is_stateless" and name in ("tf.Case", "tf.If", "tf.While"):
                spelled[key] = "false"
            elif sizes := _segment_sizes(name, key, attributes):
                spelled[key] = sizes
        elif text.startswith(_FUNCTION):
            del spelled[key]
            spelled |= _function_attributes(key, text)
        elif text.startswith(f"[{_FUNCTION}"):
            spelled[key] = format_array(_function_parts(each)[0] for each in as_array(text))
    return spelled


def _segment_sizes(name: str, key: str, attributes: Attributes) -> str | None:
    definition = op_def(name.removeprefix("tf."))
    if definition is None or key not in ("operandSegmentSizes", "resultSegmentSizes"):
        return None
    arguments = definition.inputs if key == "operandSegmentSizes" else definition.outputs
    groups = argument_types(arguments, {**definition.defaults, **attributes})
    return None if groups is None else format_sizes(map(len, groups))


def _function_parts(attribute: str) -> tuple[str, dict[str, str]]:
    """The symbol of a `#tf_type.func`, and the attributes that the function is instantiated with."""
    if not attribute.startswith(_FUNCTION):
        return attribute, {}
    symbol, *rest = split_list(attribute[len(_FUNCTION) : -1]) or [_NO_FUNCTION]
    return symbol, as_dictionary(rest[0]) if rest else {}


def _function_attributes(key: str, attribute: str) -> dict[str, str]:
    """As TensorFlow's importer has them: `f = @name`, and `f.T` for the function's own `T`."""
    symbol, own = _function_parts(attribute)
    return {} if symbol == _NO_FUNCTION else {key: symbol} | {f"{key}.{name}": text for name, text in own.items()}
