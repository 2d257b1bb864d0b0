"""Spells the attributes of a `tfg` node as the `tf` dialect needs them."""

from __future__ import annotations

from functools import lru_cache

from tfacts.ir.attributes import as_array, as_dictionary, as_integer, format_array, format_sizes, quote, split_list
from tfacts.ir.core import Attributes
from tfacts.ir.devices import device_fields
from tfacts.ops import lookup

_FUNCTION = "#tf_type.func<"
_NO_FUNCTION = '@""'

# For an op with several variadic groups, the size of each: fixed, or given by an attribute of the node.
_OPERAND_SEGMENTS: dict[str, tuple[int | str, ...]] = {
    "tf.BatchFunction": ("Tin", "Tcaptured"),
    "tf.GeneratorDataset": ("Tinit_func_args", "Tnext_func_args", "Tfinalize_func_args"),
    "tf.ParseExample": (1, 1, "Nsparse", "Ndense", "Tdense"),
    "tf.SendTPUEmbeddingGradients": ("N", "NN"),
    "tf.TPUCopyWithDynamicShape": ("T", "N"),
    "tf.XlaLaunch": ("Tconstants", "Targs", "Nresources"),
    "tf.XlaSendTPUEmbeddingGradients": ("NumTables", "NumLearningRateTags", 1),
    "tf.XlaVariadicReduceV2": ("T", "T"),
    "tf._FusedConv2D": (1, 1, "num_args", "num_host_args"),
    "tf._XlaCompile": ("Tconstants", "Targs", "Nresources"),
}
_RESULT_SEGMENTS: dict[str, tuple[int | str, ...]] = {
    "tf.ParseExample": ("Nsparse", "sparse_types", "Nsparse", "Tdense"),
    "tf.ParseExampleV2": (
        "num_sparse",
        "sparse_types",
        "num_sparse",
        "Tdense",
        "ragged_value_types",
        "ragged_split_types",
    ),
}
_SEGMENTS = {"operandSegmentSizes": _OPERAND_SEGMENTS, "resultSegmentSizes": _RESULT_SEGMENTS}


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
    for key in sorted(info.properties):
        text = spelled.get(key)
        if text is None:
            if key == "is_stateless" and name in ("tf.Case", "tf.If", "tf.While"):
                spelled[key] = "false"
            elif sizes := _SEGMENTS.get(key, {}).get(name):
                spelled[key] = format_sizes(_size(size, attributes) for size in sizes)
        elif text.startswith(_FUNCTION):
            del spelled[key]
            spelled |= _function_attributes(key, text)
        elif text.startswith(f"[{_FUNCTION}"):
            spelled[key] = format_array(_function_parts(each)[0] for each in as_array(text))
    return spelled


def _size(size: int | str, attributes: Attributes) -> int:
    if isinstance(size, int):
        return size
    return as_integer(attributes.get(size)) or len(as_array(attributes.get(size)))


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
