"""Checks that compiled libraries load on a Pi 5, whose memory pages are 16 KB: page_size.py FOLDER.

A library that was linked for 4 KB pages runs under emulation and on a Pi 4, and fails only there.
"""

import struct
import sys
from pathlib import Path

PAGE = 16 * 1024
AARCH64, LOADED = 183, 1
#: Type, offset in the file and address in memory, from a 64-bit ELF program header.
SEGMENT = struct.Struct("<I4xQQ")


def segments(path: Path) -> list[tuple[int, int]]:
    """The offset and address of each loaded segment. Empty unless it is an aarch64 ELF file."""
    with path.open("rb") as file:
        header = file.read(64)
        if header[:4] != b"\x7fELF" or struct.unpack_from("<H", header, 18) != (AARCH64,):
            return []
        start, size, count = struct.unpack_from("<Q14xHH", header, 32)
        file.seek(start)
        table = [SEGMENT.unpack_from(file.read(size)) for _ in range(count)]
    return [(offset, address) for kind, offset, address in table if kind == LOADED]


def main(folder: Path) -> None:
    libraries = {path: segments(path) for path in folder.rglob("*.so*") if path.is_file()}
    libraries = {path: loaded for path, loaded in libraries.items() if loaded}
    if not libraries:
        sys.exit(f"There is no aarch64 library in {folder}")
    unfit = [
        str(path.relative_to(folder))
        for path, loaded in libraries.items()
        if any((address - offset) % PAGE for offset, address in loaded)
    ]
    if unfit:
        sys.exit("These would not load with 16 KB pages:\n" + "\n".join(unfit))
    print(f"All {len(libraries)} libraries suit 16 KB pages")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
