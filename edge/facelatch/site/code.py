"""The join code: where the server is, how to recognise it, and a secret that works once."""

import base64
import re
import zlib
from typing import NamedTuple

from facelatch.errors import FacelatchError
from facelatch.site.crypto import INVITATION_SECRET_BYTES

DOOR_ID_BYTES = 6
_PREFIX = "fl1"
_LONGEST = 20_000
_CHECK_BYTES = 4


class Servers(NamedTuple):
    #: Each as HOST:PORT.
    addresses: list[str]
    #: The certificates to trust, as DER. Empty means the system's authorities.
    certificates: bytes
    #: Whether the office runs the server. Its certificate then holds at any address.
    run_by_office: bool


class JoinCode(NamedTuple):
    door_id: str
    secret: bytes
    servers: Servers

    def __str__(self) -> str:
        addresses, certificates, run_by_office = self.servers
        head = bytes.fromhex(self.door_id) + self.secret + bytes([run_by_office])
        data = head + ",".join(addresses).encode() + b"\n" + certificates
        return _PREFIX + base64.urlsafe_b64encode(data + _checksum(data)).decode().rstrip("=")

    @classmethod
    def parse(cls, text: str) -> "JoinCode":
        """Spaces, line breaks and quotes that came with the pasting are dropped."""
        letters = re.sub(r"[^A-Za-z0-9_-]", "", text[:_LONGEST])
        try:
            whole = base64.urlsafe_b64decode(letters.removeprefix(_PREFIX) + "==")
        except ValueError:
            whole = b""
        data, check = whole[:-_CHECK_BYTES], whole[-_CHECK_BYTES:]
        flag_at = DOOR_ID_BYTES + INVITATION_SECRET_BYTES
        if len(data) <= flag_at or check != _checksum(data):
            raise FacelatchError(
                f'That is not a whole join code; copy all of it, from "{_PREFIX}" to its end'
            )
        addresses, _, certificates = data[flag_at + 1 :].partition(b"\n")
        servers = Servers(
            addresses.decode(errors="replace").split(","), certificates, bool(data[flag_at])
        )
        return cls(data[:DOOR_ID_BYTES].hex(), data[DOOR_ID_BYTES:flag_at], servers)


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(_CHECK_BYTES)
