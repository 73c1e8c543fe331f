"""The site's keys and sealed messages.

Every key comes from the office's one secret, so a backup of that secret restores them all.
"""

import base64
import hashlib
import hmac
import json
import zlib
from typing import Any, NamedTuple

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey

from facelatch.errors import FacelatchError
from facelatch.store.keys import Cipher, KeyLost

_SIGNATURE_BYTES = 64
_SALT_BYTES = 32
_COMPRESS_OVER_BYTES = 2**16
_LONGEST_BYTES = 2**26
INVITATION_SECRET_BYTES = 16
#: The name in the certificate of a server that the office runs.
TLS_NAME = "facelatch"


class NotAuthentic(FacelatchError):
    """A message that its supposed sender did not write, or wrote for another purpose."""

    def __init__(self, what: str) -> None:
        super().__init__(f"Ignored a message ({what}) that does not match the site's keys")


def to_text(data: bytes) -> str:
    return base64.b64encode(data).decode()


def to_bytes(text: str) -> bytes:
    return base64.b64decode(text)


def to_json(value: object) -> bytes:
    """Equal values give equal bytes."""
    return json.dumps(value, separators=(",", ":"), sort_keys=True).encode()


def derive(secret: bytes, purpose: str) -> bytes:
    return hmac.digest(secret, purpose.encode(), "sha256")


class Channel:
    """Messages between the office and one door, encrypted with that door's key.

    The office signs what it seals, and a door checks that signature on what it opens. A message
    opens only for the `purpose` that it was sealed for.
    """

    def __init__(
        self,
        door_id: str,
        key: bytes,
        signer: Ed25519PrivateKey | None = None,
        verifier: Ed25519PublicKey | None = None,
    ) -> None:
        self.door_id = door_id
        self._cipher = Cipher(key)
        self._signer = signer
        self._verifier = verifier

    def seal(self, purpose: str, value: object) -> bytes:
        data = to_json(value)
        data = zlib.compress(data, 1 if len(data) > _COMPRESS_OVER_BYTES else 0)
        if self._signer:
            data = self._signer.sign(self._signed_part(purpose, data)) + data
        return self._cipher.seal(data, purpose)

    def open(self, purpose: str, sealed: bytes) -> Any:
        try:
            data = self._cipher.open(sealed, purpose)
            if self._verifier:
                signature, data = data[:_SIGNATURE_BYTES], data[_SIGNATURE_BYTES:]
                self._verifier.verify(signature, self._signed_part(purpose, data))
            return json.loads(zlib.decompressobj().decompress(data, _LONGEST_BYTES))
        except (KeyLost, InvalidSignature, ValueError, zlib.error):
            raise NotAuthentic(purpose.split()[0]) from None

    def _signed_part(self, purpose: str, data: bytes) -> bytes:
        return f"{self.door_id} {purpose}\n".encode() + data


class Piece(NamedTuple):
    """A part of the roster, stored once for all doors and encrypted with its own hash.

    The key therefore proves the content too. A door can read only the pieces whose keys the
    office has sent it, and a changed piece has a new key.
    """

    key: str
    #: A secret salt, which stops anyone from testing a guess at the content, then the content.
    body: bytes

    @classmethod
    def of(cls, body: bytes) -> "Piece":
        return cls(to_text(hashlib.sha256(body).digest()), body)

    @classmethod
    def opened(cls, key: str, sealed: bytes) -> "Piece":
        try:
            piece = cls.of(Cipher(to_bytes(key)).open(sealed, "piece"))
        except KeyLost:
            raise NotAuthentic("piece") from None
        if piece.key != key:
            raise NotAuthentic("piece")
        return piece

    @property
    def content(self) -> bytes:
        return self.body[_SALT_BYTES:]

    def sealed(self) -> bytes:
        return Cipher(to_bytes(self.key)).seal(self.body, "piece")


def piece_name(key: str) -> str:
    """What the server calls a piece. It does not give away the key."""
    return hashlib.sha256(key.encode()).hexdigest()[:32]


class OfficeKeys:
    def __init__(self, secret: bytes) -> None:
        self._secret = secret
        self._piece_secret = derive(secret, "pieces")
        self.site_id = derive(secret, "site id")[:6].hex()
        self.password = password_from(secret)
        self.returning_password = password_from(derive(secret, "returning"))
        self.signer = Ed25519PrivateKey.from_private_bytes(derive(secret, "signing"))
        self.tls_key = Ed25519PrivateKey.from_private_bytes(derive(secret, "tls"))

    def door_key(self, door_id: str) -> bytes:
        return derive(self._secret, f"door {door_id}")

    def invitation_secret(self, door_id: str) -> bytes:
        return derive(self._secret, f"invitation {door_id}")[:INVITATION_SECRET_BYTES]

    def channel(self, door_id: str) -> Channel:
        return Channel(door_id, self.door_key(door_id), signer=self.signer)

    def door_view(self, door_id: str) -> Channel:
        """The door's end of its channel, to check what a door says that the office once sent."""
        return Channel(door_id, self.door_key(door_id), verifier=self.signer.public_key())

    def piece(self, content: bytes) -> Piece:
        return Piece.of(hmac.digest(self._piece_secret, content, "sha256") + content)


def invitation_channel(door_id: str, secret: bytes) -> Channel:
    return Channel(door_id, derive(secret, "channel"))


def password_from(secret: bytes) -> str:
    """What the server knows of the office, a door or an invitation. It opens no message."""
    return derive(secret, "password").hex()


class KeyExchange:
    """A key for one join, so that a code which leaks afterwards opens no recorded traffic."""

    def __init__(self) -> None:
        self._private = X25519PrivateKey.generate()
        self.public = to_text(self._private.public_key().public_bytes_raw())

    def channel(self, door_id: str, other_public: str) -> Channel:
        shared = self._private.exchange(X25519PublicKey.from_public_bytes(to_bytes(other_public)))
        return Channel(door_id, derive(shared, "join"))
