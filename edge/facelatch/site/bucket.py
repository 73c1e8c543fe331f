"""Keeps the server's key-value bucket equal to the office's newest edition of the roster."""

import asyncio
import time
from contextlib import suppress
from itertools import islice

import nats.js.errors
from nats.js.api import RetentionPolicy, StorageType, StreamConfig

from facelatch.site import subjects
from facelatch.site.code import Servers
from facelatch.site.connection import Connection, Unreachable, in_batches
from facelatch.site.crypto import OfficeKeys, Piece, piece_name
from facelatch.site.publisher import Edition, Publisher

#: How long a replaced piece stays, for a door that is still reading the index before.
_GRACE_SECONDS = 1.0
#: Slow work is done in small steps, so that a suspension never waits long behind it.
_STEP = 16
_CLUSTER_REPLICAS = 3
_LOG_BATCHES_KEPT_PER_DOOR = 100
_LOG_KEPT_SECONDS = 24 * 3600


async def create_streams(connection: Connection, servers: Servers) -> None:
    """The office's own server keeps them in memory, which spares the card and outlasts a full one.

    It loses nothing by that: it stops only with the office's link, which sends all again.
    """
    storage = StorageType.MEMORY if servers.run_by_office else StorageType.FILE
    replicas = _CLUSTER_REPLICAS if len(servers.addresses) >= _CLUSTER_REPLICAS else 1
    bucket = StreamConfig(
        name=subjects.BUCKET_STREAM,
        subjects=[f"{subjects.BUCKET}.>"],
        max_msgs_per_subject=1,
        allow_direct=True,
        storage=storage,
        num_replicas=replicas,
    )
    log = StreamConfig(
        name=subjects.LOG_STREAM,
        subjects=[subjects.log("*")],
        retention=RetentionPolicy.WORK_QUEUE,
        max_msgs_per_subject=_LOG_BATCHES_KEPT_PER_DOOR,
        max_age=_LOG_KEPT_SECONDS,
        storage=storage,
        num_replicas=replicas,
    )
    for stream in (bucket, log):
        try:
            await connection.jetstream.stream_info(str(stream.name))
        except nats.js.errors.NotFoundError:
            await connection.jetstream.add_stream(stream)


class Bucket:
    """Use it from one task, after `load`."""

    def __init__(self, connection: Connection, keys: OfficeKeys, publisher: Publisher) -> None:
        self._jetstream = connection.jetstream
        self._keys = keys
        self._publisher = publisher
        self.edition: Edition | None = None
        #: The subjects that the server holds, and the number of its last message.
        self._held: set[str] = set()
        self._last_sequence = 0
        #: The uid of each face that is still to be sent, by key.
        self._faces_to_send: dict[str, str] = {}
        #: When each subject that is no longer wanted may be deleted.
        self._to_delete: dict[str, float] = {}

    @property
    def holds_nothing_old(self) -> bool:
        return self.edition is not None and not self._to_delete

    async def load(self) -> None:
        info = await self._jetstream.stream_info(subjects.BUCKET_STREAM, subjects_filter=">")
        self._held = set(info.state.subjects or ())
        self._last_sequence = info.state.last_seq

    async def check(self) -> None:
        """Raises `Unreachable` if the bucket is not as it was left, so that all is sent again."""
        state = (await self._jetstream.stream_info(subjects.BUCKET_STREAM)).state
        if (state.messages, state.last_seq) != (len(self._held), self._last_sequence):
            raise Unreachable("The server's store has changed; sending the roster again")

    async def publish(self, edition: Edition) -> None:
        """Send the pieces, then the indexes that name them. Faces follow in `work_a_little`."""
        pieces = {_subject_of(key): piece for key, piece in edition.pieces.items()}
        await in_batches(self._put_piece, (pieces[name] for name in pieces.keys() - self._held))

        async def put_index(door_id: str) -> None:
            sealed = self._keys.channel(door_id).seal("index", edition.indexes[door_id]._asdict())
            await self._put(subjects.index(door_id), sealed)

        await in_batches(put_index, edition.indexes, at_once=100)
        faces = {_subject_of(key): key for key in edition.faces}
        unsent = (faces[name] for name in faces.keys() - self._held)
        self._faces_to_send = {key: edition.faces[key] for key in unsent}
        wanted = {*pieces, *faces, *map(subjects.index, edition.indexes)}
        due = time.monotonic() + _GRACE_SECONDS
        self._to_delete = {name: self._to_delete.get(name, due) for name in self._held - wanted}
        self.edition = edition

    async def work_a_little(self) -> bool:
        """Delete some old pieces or send some faces. Returns whether there was work to do."""
        now = time.monotonic()
        due = list(islice((name for name, at in self._to_delete.items() if at <= now), _STEP))
        await in_batches(self._delete, due)
        faces = dict(islice(self._faces_to_send.items(), _STEP))
        if faces:
            pieces = await asyncio.to_thread(self._publisher.face_pieces, faces)
            await in_batches(self._put_piece, pieces)
            for key in faces:
                del self._faces_to_send[key]
        return bool(due or faces)

    async def _put_piece(self, piece: Piece) -> None:
        await self._put(_subject_of(piece.key), piece.sealed())

    async def _put(self, subject: str, data: bytes) -> None:
        receipt = await self._jetstream.publish(subject, data)
        self._held.add(subject)
        self._last_sequence = max(self._last_sequence, receipt.seq)

    async def _delete(self, subject: str) -> None:
        # Deleting a message overwrites it on a server's disk, which a purge does not.
        with suppress(nats.js.errors.NotFoundError):
            message = await self._jetstream.get_last_msg(subjects.BUCKET_STREAM, subject)
            await self._jetstream.delete_msg(subjects.BUCKET_STREAM, message.seq or 0)
        self._held.discard(subject)
        del self._to_delete[subject]


def _subject_of(key: str) -> str:
    return subjects.piece(piece_name(key))
