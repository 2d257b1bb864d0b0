"""Opens a tar or zip archive, wherever it lies. Its content says which kind it is."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from tfacts.formats.detection import refuse_other_formats
from tfacts.formats.storage.gzip_stream import GZIP_MAGIC, GzipStream
from tfacts.formats.storage.members import Archive
from tfacts.formats.storage.ranges import FIRST_BLOCK, Fetch, RangeFile
from tfacts.formats.storage.tar_files import is_tar_header, scan_tar
from tfacts.formats.storage.zip_files import ZIP_MAGICS, scan_zip
from tfacts.support.diagnostics import InputError
from tfacts.support.files import trying_to
from tfacts.support.progress import step

_HEAD_BYTES = 4096


def open_local_archive(path: Path) -> Archive:
    with trying_to("read", path):
        size = path.stat().st_size
    return open_archive(str(path), size, partial(_read_range, str(path), path.absolute()), path.absolute())


def _read_range(place: str, path: Path, offset: int, size: int) -> bytes:
    """The file is opened for each block, so that a loaded model holds no descriptor."""
    with trying_to("read", place), path.open("rb") as file:
        file.seek(offset)
        data = file.read(size)
    if len(data) != size:
        raise InputError(place, "cannot read: this archive has changed since it was opened")
    return data


@step("Scanning the archive")
def open_archive(name: str, size: int, fetch: Fetch, local_file: Path | None = None) -> Archive:
    archive, file = Archive(name, size, local_file), RangeFile(size, fetch, first_block=_HEAD_BYTES)
    head = file.read(_HEAD_BYTES)
    file.seek(0)
    with archive.reading():
        if head.startswith(ZIP_MAGICS):
            scan_zip(archive, file)
        elif is_tar_header(head):
            scan_tar(archive, file)
        elif head.startswith(GZIP_MAGIC):
            file.first_block = FIRST_BLOCK
            scan_tar(archive, GzipStream(file))
        else:
            refuse_other_formats(name, head)
            raise InputError(name, "this is no tar, gzipped tar or zip archive, or it is truncated; pack it again")
    return archive
