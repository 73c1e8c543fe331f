"""Secret keys, one to a file, so that each can be destroyed by itself.

A key reaches the disk before the rows that need it, and is destroyed after they are gone, so a
crash never leaves a row without its key.
"""

import os
import re
from collections.abc import Set
from contextlib import suppress
from pathlib import Path

from facelatch.home import Home
from facelatch.store.database import Database, StoreError

KEY_BYTES = 32
_NONCE_BYTES = 12
_NAME = re.compile("[a-z]?[0-9a-f]{24}")


class KeyLost(StoreError):
    """A key is missing, or does not open what it should."""


class Keys:
    def __init__(self, home: Home, database: Database) -> None:
        self._home = home
        self._database = database

    def create(self, key: bytes | None = None, prefix: str = "") -> str:
        """Save a key, random unless given, and return its name. Call it inside a transaction."""
        name = prefix + os.urandom(12).hex()
        self.adopt(name, key or os.urandom(KEY_BYTES))
        return name

    def adopt(self, name: str, key: bytes) -> None:
        """Save a key from elsewhere under the name that it has there, mending a damaged copy."""
        if not _NAME.fullmatch(name):
            raise StoreError(f"{name[:40]!r} is not the name of a key")
        if self.find(name) != key:
            if not self._path(name).exists():
                self._database.after_rollback(lambda: self._shred(name))
            self._home.write(self._path(name), key)

    def find(self, name: str) -> bytes | None:
        """None if it is missing or damaged."""
        with suppress(KeyLost):
            return self.read(name)
        return None

    def read(self, name: str) -> bytes:
        with suppress(FileNotFoundError):
            key = self._path(name).read_bytes()
            if len(key) == KEY_BYTES and any(key):
                return key
        raise KeyLost(f"The key {self._path(name)} is missing or damaged; restore a backup")

    def destroy(self, name: str) -> None:
        """Destroy a key as soon as the present transaction is saved."""
        self._database.change("INSERT OR IGNORE INTO doomed_keys VALUES (?)", (name,))
        self._database.once_in_force(lambda: self._shred(name))
        self._database.after_commit(self.finish_destroying)

    def destroy_all_but(self, needed: Set[str]) -> None:
        """Call it inside a transaction, so that no key is being made meanwhile."""
        for path in self._home.keys.glob("*.key"):
            if _NAME.fullmatch(path.stem) and path.stem not in needed:
                self.destroy(path.stem)

    def finish_destroying(self) -> None:
        """Destroy the keys that are due, which includes those of a removal that was cut short."""
        names = [row[0] for row in self._database.rows("SELECT name FROM doomed_keys")]
        if not names:
            return
        # A full or busy disk must not keep the door from starting; the next opening retries.
        with suppress(StoreError, OSError):
            for name in names:
                self._shred(name)
            with self._database.writing() as connection:
                statement = "DELETE FROM doomed_keys WHERE name = ?"
                connection.executemany(statement, zip(names))
        self._database.scrub()

    def _shred(self, name: str) -> None:
        with suppress(FileNotFoundError), self._path(name).open("r+b", buffering=0) as file:
            file.write(bytes(KEY_BYTES))
            os.fsync(file.fileno())
            self._path(name).unlink()

    def _path(self, name: str) -> Path:
        return self._home.keys / f"{name}.key"


class Cipher:
    """ChaCha20-Poly1305, since a Pi 4 has no AES instructions. `purpose` is checked on opening."""

    def __init__(self, key: bytes) -> None:
        from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305

        self._cipher = ChaCha20Poly1305(key)

    def seal(self, data: bytes, purpose: str) -> bytes:
        nonce = os.urandom(_NONCE_BYTES)
        return nonce + self._cipher.encrypt(nonce, data, purpose.encode())

    def open(self, sealed: bytes, purpose: str) -> bytes:
        from cryptography.exceptions import InvalidTag

        view = memoryview(sealed)
        try:
            return self._cipher.decrypt(view[:_NONCE_BYTES], view[_NONCE_BYTES:], purpose.encode())
        except (InvalidTag, ValueError) as error:
            raise KeyLost("Stored data does not match its key; restore a backup") from error


def stretch(secret: str, salt: bytes, passes: int, kibibytes: int) -> bytes:
    """A key from something that people can remember, by Argon2id."""
    from argon2.low_level import Type, hash_secret_raw

    data = secret.encode(errors="surrogateescape")
    return hash_secret_raw(data, salt, passes, kibibytes, 1, KEY_BYTES, Type.ID)
