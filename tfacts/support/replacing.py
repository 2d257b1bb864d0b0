"""Puts a file or folder in place whole, or not at all."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tfacts.support.diagnostics import InputError
from tfacts.support.files import cannot

EXISTS = "this exists already; use --force to replace it"


@contextmanager
def staged(target: Path, force: bool) -> Iterator[Path]:
    """Gives a hidden path beside `target` to write to, and renames it if all goes well."""
    real = Path(os.path.realpath(target))
    stem = f".{real.name[:100]}.{os.urandom(4).hex()}"
    partial, old = real.with_name(f"{stem}.partial"), real.with_name(f"{stem}.old")
    try:
        real.parent.mkdir(parents=True, exist_ok=True)
        yield partial
        _flush(partial)
        if real.exists() and not force:  # it has appeared in the meantime
            raise InputError(target, EXISTS)
        if real.exists() and (real.is_dir() or partial.is_dir()):  # only a file can be renamed over a file
            real.rename(old)
        partial.replace(real)
    except OSError as error:
        raise cannot(target, "write", error) from None
    finally:
        with suppress(OSError):
            if old.exists() and not real.exists():
                old.rename(real)
            _remove(old)
        with suppress(OSError):
            _remove(partial)


def _flush(path: Path) -> None:
    """Or a power cut could leave the new name on empty files. Some file systems only now report a full disk."""
    for each in (path, *path.rglob("*")):
        if each.is_file() and not each.is_symlink():
            with each.open("ab") as file:
                os.fsync(file.fileno())


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
