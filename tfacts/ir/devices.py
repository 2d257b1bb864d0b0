"""Parses TensorFlow's device names."""

from __future__ import annotations

import re

_NAME = r"[A-Za-z][A-Za-z0-9_]*|\*"
_NUMBER = r"[0-9]{1,18}|\*"
_PART = re.compile(
    rf"/(?:job:(?P<job>{_NAME})|replica:(?P<replica>{_NUMBER})|task:(?P<task>{_NUMBER})"
    rf"|device:(?P<type>{_NAME})(?::(?P<id>{_NUMBER}))?|(?P<short>cpu|CPU|gpu|GPU):(?P<short_id>{_NUMBER}))"
)


def device_fields(device: str) -> dict[str, str] | None:
    """The fields (job, replica, task, type, id) that a device name sets, or None if it does not parse."""
    fields: dict[str, str] = {}
    position = 1 if device == "/" else 0
    while position < len(device):
        part = _PART.match(device, position)
        if part is None:
            return None
        position = part.end()
        if part["short"]:
            fields |= {"type": part["short"].upper(), "id": part["short_id"]}
        elif part["type"]:
            fields |= {"type": part["type"], "id": part["id"] or "*"}
        else:
            fields |= {name: text for name, text in part.groupdict().items() if text}
    return {name: str(int(text)) if text.isdigit() else text for name, text in fields.items() if text != "*"}
