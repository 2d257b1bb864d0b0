"""Tells the URL of an object store from a path, and keeps secrets out of the places that name one."""

from __future__ import annotations

import re
from pathlib import PurePath

from tfacts.support.diagnostics import InputError

SCHEMES = ("s3", "gs")
# `Path` turns `s3://` into `s3:/`. One letter before a colon is a drive.
_URL = re.compile(r"([a-z][a-z0-9+.:-]+)://|(s3|gs):/", re.IGNORECASE)
_BUCKET = re.compile(r"[\w.-]+", re.ASCII)
_QUERY = re.compile(r"\?[\w.-]+=")


def is_url(text: str) -> bool:
    return _URL.match(text) is not None


def split_url(url: str) -> tuple[str, str, str]:
    """The scheme, the bucket and the key, without a slash at its end. A refusal quotes no secret."""
    start = _URL.match(url)
    assert start
    scheme = (start[1] or start[2]).lower()
    bucket, _, key = url[start.end() :].partition("/")
    place = f"{scheme}://..."
    if scheme not in SCHEMES:
        raise InputError(place, "only s3:// and gs:// URLs are read; download the model, and name the copy")
    if "@" in bucket or ":" in bucket or _QUERY.search(url):
        raise InputError(place, "a URL may hold neither credentials nor a query; set credentials in the environment")
    if not _BUCKET.fullmatch(bucket) or not bucket.strip("."):
        raise InputError(place, f"this names no bucket; write {scheme}://BUCKET/PATH")
    if not {".", ".."}.isdisjoint(key.split("/")):
        raise InputError(f"{scheme}://{bucket}/{key}", "a store has no '.' or '..'; write the path without them")
    return scheme, bucket, key.rstrip("/")


def require_readable(text: str) -> None:
    """Refuse a URL that will not be read, before a report is named after it and so shows a secret in it."""
    if is_url(text):
        split_url(text)


def refuse_url_as_output(path: PurePath) -> None:
    """By now the URL has lost a slash, and may have been joined to the folder of the settings."""
    for position, part in enumerate(path.parts):
        if part.lower() in ("s3:", "gs:") or (position == 0 and len(path.parts) > 1 and is_url(f"{part}//")):
            raise InputError(f"{part}//...", "tfacts writes only local files; write to a local path, and upload that")
