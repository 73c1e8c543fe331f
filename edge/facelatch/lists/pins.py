"""Hashes a list's PINs on every core, before any transaction has to wait for them."""

import hashlib
import os
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor

from facelatch.store.credentials import Credentials, generate_pin
from facelatch.store.pin_hashes import PinHashes, hash_under


def hash_pins(
    credentials: Credentials, pins: Sequence[str | None], preview: bool
) -> Generator[PinHashes | None, None, None]:
    """In order, with None for None. Closing the iterator stops the work."""
    if not any(pins):
        yield from (None for _ in pins)
        return
    if not credentials.salts():
        if preview:  # No PIN has ever been stored, so these need only be told from each other.
            key = os.urandom(32)
            for pin in pins:
                yield {"": hashlib.blake2b(pin.encode(), key=key).digest()} if pin else None
            return
        credentials.hash_pin(generate_pin())  # Makes the home's salt.
    salts = credentials.salts()
    pool = ThreadPoolExecutor(os.cpu_count())
    try:
        yield from pool.map(lambda pin: hash_under(pin, salts) if pin else None, pins)
    finally:
        pool.shutdown(cancel_futures=True)
