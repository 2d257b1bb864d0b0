"""The checksum of a constant, and whether it counts as a weight."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache

from tfacts.ir.core import Module
from tfacts.ir.dense import STRING_TYPE, split_type
from tfacts.ir.types import as_tensor, element_count

_MOST_INDICES = 64
_INDEX_TYPES = ("i1", "i32", "i64", "index")


def checksum_of(chunks: Iterable[bytes]) -> str:
    from hashlib import sha256  # loads OpenSSL

    digest = sha256()
    for chunk in chunks:
        digest.update(chunk)
    return digest.hexdigest()[:32]


def attribute_checksum(text: str, module: Module) -> str:
    """It covers the elements of constants, wherever the module keeps them."""
    blobs = (_blobs(module.metadata).get(name, "") for name in re.findall(r"dense_resource<([^>]*)>", text))
    unnamed = re.sub(
        r"dense_resource<([^>]*)>", lambda name: "blob" if name[1] in _blobs(module.metadata) else name[0], text
    )
    return checksum_of(each.encode("utf-8", "surrogateescape") for each in (module.with_constants(unnamed), *blobs))


@lru_cache(maxsize=2)
def _blobs(metadata: str) -> dict[str, str]:
    return dict(re.findall(r'(?<![^\s{,])([^\s{,:]++)\s*+:\s*+"(0x[0-9A-Fa-f]*+)"', metadata))


def is_weight(attribute: str) -> bool:
    """Whether a constant is data, and not a factor, an axis, a shape or a key.

    Only its type tells, since training must not change the answer.
    """
    tensor = as_tensor(split_type(attribute)[1])
    if tensor is None or not tensor.shape:
        return False
    count = element_count(size or 0 for size in tensor.shape)
    return tensor.element != STRING_TYPE and count > (_MOST_INDICES if tensor.element in _INDEX_TYPES else 0)
