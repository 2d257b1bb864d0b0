"""The counters in names."""

from __future__ import annotations

import re

# TensorFlow and Keras make a name unique with a counter: `dense`, `dense_1`, `dense_1_2`, `dense_1_cast`.
# A number before a dot belongs to a file's name, which the user chose.
_COUNTER = re.compile(r"_[0-9]+(?![0-9A-Za-z.])")


def without_counters(text: str) -> str:
    return _COUNTER.sub("", text)
