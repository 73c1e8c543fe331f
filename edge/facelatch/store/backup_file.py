"""The backup's container: a plain header, then frames that are each encrypted and numbered.

No frame can be changed, moved or dropped unnoticed, and the last one is empty, so a file that
was cut off is noticed too. Frames keep memory small however large the backup is.
"""

import os
import struct
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count
from typing import BinaryIO

from facelatch.errors import FacelatchError
from facelatch.store.keys import Cipher, KeyLost, stretch

FORMAT_VERSION = 2
SHORTEST_PASSPHRASE = 12

_MAGIC = b"facelatch backup\n"
#: The format, Argon2id's passes and kibibytes, and its salt.
_HEADER = struct.Struct(">HHI16s")
_LENGTH = struct.Struct(">I")
_PASSES, _KIBIBYTES = 3, 128 * 1024
_MOST_PASSES, _MOST_KIBIBYTES, _LARGEST_FRAME = 16, 512 * 1024, 2**28 + 2**20


class BackupError(FacelatchError):
    """A backup that cannot be opened."""


def check_passphrase(passphrase: str) -> None:
    plain = _normal(passphrase)
    if len(plain) < SHORTEST_PASSPHRASE or len(set(plain)) < 5:
        raise FacelatchError(
            f"A passphrase needs at least {SHORTEST_PASSPHRASE} varied characters; "
            "four unrelated words make a good one"
        )


def seal(frames: Iterable[bytes], passphrase: str) -> Iterator[bytes]:
    """The file, a piece at a time. No frame may be empty."""
    salt = os.urandom(16)
    header = _HEADER.pack(FORMAT_VERSION, _PASSES, _KIBIBYTES, salt)
    cipher = Cipher(stretch(_normal(passphrase), salt, _PASSES, _KIBIBYTES))
    yield _MAGIC + header
    for index, frame in enumerate(chain(frames, [b""])):
        yield pack([cipher.seal(frame, f"{header.hex()} {index}")])


class BackupReader:
    def __init__(self, file: BinaryIO, passphrase: str) -> None:
        self._file = file
        file.seek(0)
        if file.read(len(_MAGIC)) != _MAGIC:
            raise BackupError("That file is not a facelatch backup")
        self._header = self._read(_HEADER.size)
        version, passes, kibibytes, salt = _HEADER.unpack(self._header)
        self.format: int = version
        if version > FORMAT_VERSION:
            raise BackupError(
                f"The backup has format {version}, and this facelatch reads up to "
                f"{FORMAT_VERSION}; upgrade facelatch"
            )
        if not (0 < passes <= _MOST_PASSES and 8 <= kibibytes <= _MOST_KIBIBYTES):
            raise _damaged()
        self._cipher = Cipher(stretch(_normal(passphrase), salt, passes, kibibytes))

    def frames(self) -> Iterator[bytes]:
        """From the start. Only running out of them proves that the file is whole."""
        self._file.seek(len(_MAGIC) + _HEADER.size)
        for index in count():
            [length] = _LENGTH.unpack(self._read(_LENGTH.size))
            try:
                frame = self._cipher.open(self._read(length), f"{self._header.hex()} {index}")
            except KeyLost:
                wrong = BackupError("The passphrase is wrong, or the backup is damaged")
                raise (_damaged() if index else wrong) from None
            if not frame:
                return
            yield frame

    def _read(self, size: int) -> bytes:
        if size > _LARGEST_FRAME or len(data := self._file.read(size)) != size:
            raise _damaged()
        return data


def pack(parts: Sequence[bytes]) -> bytes:
    return b"".join(piece for part in parts for piece in (_LENGTH.pack(len(part)), part))


def unpack(data: bytes) -> list[bytes]:
    parts, end = [], 0
    while end < len(data):
        start = end + _LENGTH.size
        end = start + _LENGTH.unpack_from(data, end)[0]
        parts.append(data[start:end])
    return parts


def _normal(passphrase: str) -> str:
    # Keyboards differ in how they encode accents, and phones add a space after the last word.
    return unicodedata.normalize("NFKC", passphrase).strip()


def _damaged() -> BackupError:
    return BackupError("The backup is cut off or damaged; copy it again")
