"""Gets fsspec's file system for a store. Credentials and endpoints are left to the libraries' own settings."""

from __future__ import annotations

import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from tfacts.formats.storage.failures import NoConnection, explain_failure
from tfacts.support.diagnostics import InputError

# gcsfs logs each failure with a traceback, which Python would print for want of a handler.
logging.getLogger("gcsfs").addHandler(logging.NullHandler())


async def _connect_twice(request: object, send: Callable[[object], Awaitable[object]]) -> object:
    """A middleware of aiohttp. gcsfs has no setting for its retries, and would try a dead server for half a minute."""
    from aiohttp import ClientConnectorError

    for _ in range(2):
        with suppress(ClientConnectorError):
            return await send(request)
    raise NoConnection


# By each library's argument for its HTTP client: what makes it give up on a dead server after a second try.
_FEW_TRIES: dict[str, tuple[str, dict[str, object]]] = {
    "s3": ("config_kwargs", {"retries": {"total_max_attempts": 2}}),
    "gs": ("session_kwargs", {"middlewares": (_connect_twice,)}),
}


def connect(scheme: str, place: str) -> Any:
    """fsspec keeps the connection for the next use. It must keep no listing, which would go stale."""
    argument, defaults = _FEW_TRIES[scheme]
    try:
        import fsspec

        own = fsspec.config.apply_config(fsspec.get_filesystem_class(scheme), {}).get(argument, {})
        return fsspec.filesystem(scheme, use_listings_cache=False, **{argument: defaults | own})
    except ImportError:
        raise InputError(place, f"to read {scheme}:// URLs, run: pip install 'tfacts[{scheme}]'") from None
    except Exception as error:
        raise explain_failure(place, scheme, error) from None
