"""The server by which a model is judged, as users describe it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from tfacts.ops.releases import releases
from tfacts.support.arguments import listed
from tfacts.support.diagnostics import InputError


class Server(NamedTuple):
    """What a model is judged by."""

    tf_version: str | None = None  # a minor release such as `2.12`; None for the newest that tfacts knows
    custom_ops: Sequence[str] = ()  # the op types that it has beyond the stock ones
    verifies_weights: bool = True  # whether the checkpoint's data is read


def make_server(tf_version: str | None, custom_ops: Sequence[str], verify_weights: bool) -> Server:
    release = None if tf_version is None else minor_release(tf_version, "--tf-version")
    return Server(release, tuple(dict.fromkeys(listed(custom_ops))), verify_weights)


def minor_release(version: object, place: object) -> str:
    """The release `2.12` for a version such as `2.12`, `2.12.1` or `2.12.0-rc1`."""
    if not isinstance(version, str):
        raise InputError(place, 'write the version in quotes, such as "2.10"; as a number, 2.10 is 2.1')
    match = re.fullmatch(r"(\d+\.\d+)(?:\.\d+(?:[-+.]?[a-z][\w.-]*)?)?", version.strip())
    if match is None or match[1] not in releases():
        raise InputError(
            place, f"unknown TensorFlow version '{version}'; choose from {releases()[0]} to {releases()[-1]}"
        )
    return match[1]
