"""Files that are written whole or not at all, and listed as people expect."""

import os
import re
import tempfile
from collections.abc import Iterable
from pathlib import Path

from facelatch.errors import FacelatchError


def check_folder_of(path: Path) -> None:
    """Call before long work that ends in writing `path`."""
    if not path.parent.is_dir():
        raise FacelatchError(f"Cannot write {path}: the folder {path.parent} does not exist")


def write_atomically(path: Path, data: bytes | Iterable[bytes], mode: int = 0o600) -> None:
    """Replace `path` with `data`, so that a power cut leaves the old file or the new one."""
    check_folder_of(path)
    descriptor, temporary = tempfile.mkstemp(dir=path.parent, prefix=".partial-")
    try:
        with os.fdopen(descriptor, "wb") as file:
            os.fchmod(descriptor, mode)
            file.writelines([data] if isinstance(data, bytes) else data)
            file.flush()
            os.fsync(descriptor)
        Path(temporary).replace(path)
    finally:
        Path(temporary).unlink(missing_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


def natural_key(name: str | Path) -> list[str | int]:
    """Sort key that puts 2.jpg before 10.jpg."""
    parts = re.split(r"([0-9]+)", str(name).casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def visible_entries(folder: Path) -> list[Path]:
    """A folder's entries in natural order, without what operating systems leave in it."""
    hidden = (".", "__MACOSX", "@eaDir", "$RECYCLE.BIN")
    entries = (entry for entry in folder.iterdir() if not entry.name.startswith(hidden))
    return sorted(entries, key=lambda entry: (natural_key(entry.stem), entry.name))
