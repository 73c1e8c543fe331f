"""How a PIN is stored: as a slow hash that depends on a secret salt, kept in a key file.

Under a salt whose name begins with `COMPARABLE`, the hash is Argon2id with a fixed salt, encrypted
with the secret one. Whoever has two homes' secrets can then tell that two PINs are the same, as a
restore must. Under any other salt, as database 1 had, it is Argon2id with the secret salt itself.
"""

from collections.abc import Mapping

from facelatch.store.keys import stretch

COMPARABLE = "p"

# Part of the stored format.
_PASSES, _KIBIBYTES, _FIXED_SALT = 2, 19 * 1024, b"facelatch PIN, format 2"

#: A PIN's hash under each salt, by the salt's name. The first is the one to store.
PinHashes = dict[str, bytes]


def hash_under(pin: str, salts: Mapping[str, bytes]) -> PinHashes:
    hashes, common = {}, None
    for name, salt in salts.items():
        if is_comparable(name):
            common = common or stretch(pin, _FIXED_SALT, _PASSES, _KIBIBYTES)
            hashes[name] = _aes(salt, common, encrypt=True)
        else:
            hashes[name] = stretch(pin, salt, _PASSES, _KIBIBYTES)
    return hashes


def translate(name: str, digest: bytes, salts: Mapping[str, bytes]) -> PinHashes:
    """A hash under the salt `name`, and under each of the other salts that it can be put under."""
    hashes = {name: digest}
    others = [other for other in salts if other != name and is_comparable(other)]
    if others and is_comparable(name):
        common = _aes(salts[name], digest, encrypt=False)
        hashes |= {other: _aes(salts[other], common, encrypt=True) for other in others}
    return hashes


def is_comparable(name: str) -> bool:
    return name.startswith(COMPARABLE)


def _aes(key: bytes, digest: bytes, encrypt: bool) -> bytes:
    from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

    # Equal PINs must give equal hashes, and a digest has no pattern for this mode to show.
    cipher = Cipher(algorithms.AES(key), modes.ECB())
    return (cipher.encryptor() if encrypt else cipher.decryptor()).update(digest)
