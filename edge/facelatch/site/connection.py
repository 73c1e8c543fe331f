"""One TLS connection to the site's server, and requests over it.

A connection is never mended. When anything fails its owner starts afresh, so a restart, a
partition and a server that lost its store all take the same path.
"""

import asyncio
import logging
import os
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterable
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any, TypeVar

from facelatch.errors import FacelatchError, Refusal
from facelatch.site import subjects
from facelatch.site.code import Servers
from facelatch.site.crypto import TLS_NAME, Channel, NotAuthentic
from facelatch.site.link_client import result_of

try:
    import nats.errors
    import nats.js.errors
    from nats.aio.client import Client
    from nats.aio.msg import Msg
except ModuleNotFoundError:
    raise FacelatchError("A site needs nats-py; install facelatch[site]") from None

REQUEST_SECONDS = 5.0
_PING_SECONDS = 10
_CLOSE_SECONDS = 1.0

Item = TypeVar("Item")
Result = TypeVar("Result")

logger = logging.getLogger(__name__)
# Failures reach the log once, in our words, from whoever owns the connection.
logging.getLogger("nats").setLevel(logging.CRITICAL)
# asyncio says this, harmlessly, at the end of each connection that nats-py has upgraded to TLS.
logging.getLogger("asyncio").addFilter(lambda record: "eof_received" not in record.getMessage())


class Unreachable(FacelatchError):
    """The server, the office or a door does not answer."""


class NoAccount(Unreachable):
    """The server does not know the user."""


class Connection:
    def __init__(self, client: Client, closed: asyncio.Event) -> None:
        self.client = client
        self.jetstream = client.jetstream(timeout=REQUEST_SECONDS)
        self._closed = closed
        self._answering: set[asyncio.Task[None]] = set()

    async def run(self, *jobs: Coroutine[Any, Any, Any]) -> None:
        """Run the jobs until one ends or the connection closes. Raises whatever went wrong."""
        tasks = [asyncio.create_task(job) for job in (*jobs, self._fail_when_closed())]
        try:
            ended, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            ended.pop().result()
        finally:
            for task in [*tasks, *self._answering]:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def get(self, subject: str) -> bytes | None:
        """A value from the bucket; None if the server does not have it now."""
        with suppress(nats.js.errors.NotFoundError, nats.errors.NoRespondersError):
            found = await self.jetstream.get_last_msg(subjects.BUCKET_STREAM, subject, direct=True)
            return found.data
        return None

    async def ask(
        self, subject: str, channel: Channel, body: object, seconds: float = REQUEST_SECONDS
    ) -> Any:
        """Send a request and return its result. Only an answer to this very request opens."""
        request_id = os.urandom(12).hex()
        sealed = channel.seal(_purpose(subject), [request_id, body])
        try:
            message = await self.client.request(subject, sealed, seconds)
        except nats.errors.MaxPayloadError:
            raise FacelatchError("The server's max_payload is too low; set it to 8MB") from None
        except nats.errors.Error:
            raise Unreachable("There is no answer") from None
        return result_of(channel.open(f"answer {request_id}", message.data))

    async def answer(
        self,
        subject: str,
        channel_for: Callable[[str], Channel | None],
        handle: Callable[[str, Any], Awaitable[object]],
    ) -> None:
        """Serve `ask`. Both callbacks get the door's id, which is the subject's last word."""

        async def serve(message: Msg) -> None:
            door_id = message.subject.rpartition(".")[2]
            # Else a door could have the office write an answer into the bucket.
            inboxes = (f"{subjects.inbox(door_id)}.", f"{subjects.inbox('office')}.")
            if not message.reply.startswith(inboxes) or not (channel := channel_for(door_id)):
                return
            try:
                request_id, body = channel.open(_purpose(subject), message.data)
            except NotAuthentic as error:
                logger.warning("%s", error)
                return
            answer = await outcome_of(handle(door_id, body))
            with suppress(nats.errors.Error):
                await self.client.publish(
                    message.reply, channel.seal(f"answer {request_id}", answer)
                )

        async def start(message: Msg) -> None:
            # Each in a task, so that a lockdown never waits behind an enrolment.
            task = asyncio.create_task(serve(message))
            self._answering.add(task)
            task.add_done_callback(self._answering.discard)

        await self.client.subscribe(subject, cb=start)

    async def _fail_when_closed(self) -> None:
        await self._closed.wait()
        raise Unreachable("The connection to the server was lost")


async def outcome_of(work: Awaitable[object]) -> dict[str, object]:
    """A result, or the error in its place, as JSON."""
    try:
        return {"result": await work}
    except Refusal as refusal:
        return {"refused": refusal.reason, "error": str(refusal)}
    except (FacelatchError, OSError) as error:
        return {"error": str(error)}


async def in_batches(
    work: Callable[[Item], Awaitable[Result]], items: Iterable[Item], at_once: int = 32
) -> list[Result]:
    """The work's result for each item, with a bounded number in flight."""
    waiting, results = list(items), []
    for start in range(0, len(waiting), at_once):
        batch = map(work, waiting[start : start + at_once])
        for result in await asyncio.gather(*batch, return_exceptions=True):
            if isinstance(result, BaseException):
                raise result
            results.append(result)
    return results


async def wait_for_event(event: asyncio.Event, seconds: float) -> None:
    """Until the event is set or the time is up. Clears the event."""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    event.clear()


@asynccontextmanager
async def connect(
    servers: Servers, user: str, password: str, inbox: str
) -> AsyncIterator[Connection]:
    """To the first of the servers that answers. Raises `Unreachable`."""
    closed = asyncio.Event()
    faults: list[tuple[str, Exception]] = []

    async def on_closed() -> None:
        closed.set()

    for address in servers.addresses:
        client = Client()
        try:
            await client.connect(
                f"tls://{address}",
                user=user,
                password=password,
                tls=_tls_context(servers),
                tls_hostname=TLS_NAME if servers.run_by_office else _host_of(address),
                inbox_prefix=inbox,
                allow_reconnect=False,
                max_reconnect_attempts=1,
                reconnect_time_wait=0,
                connect_timeout=4,
                ping_interval=_PING_SECONDS,
                closed_cb=on_closed,
                error_cb=partial(_note, faults, address),
            )
            break
        except (OSError, nats.errors.Error) as error:
            if not isinstance(error, nats.errors.NoServersError):
                await _note(faults, address, error)
            await _close(client)
            closed.clear()
    else:
        raise _failure(faults)
    try:
        yield Connection(client, closed)
    except nats.errors.Error as error:
        raise Unreachable(f"The server failed a request ({error})") from error
    finally:
        await _close(client)


async def _note(faults: list[tuple[str, Exception]], address: str, error: Exception) -> None:
    faults[:] = [*faults[-20:], (address, error)]


async def _close(client: Client) -> None:
    with suppress(Exception):  # A connection that is already broken may fail in any way.
        await asyncio.wait_for(client.close(), _CLOSE_SECONDS)


def _failure(faults: list[tuple[str, Exception]]) -> Unreachable:
    for address, error in faults:
        if "authorization violation" in str(error).lower():
            return NoAccount(
                f"The server at {address} has no such account; the code has expired or been used, "
                "the door was removed, or your own server needs the new accounts.conf"
            )
        if isinstance(error, ssl.SSLError | nats.errors.SecureConnWantedError):
            return Unreachable(
                f"The server at {address} lacks the expected TLS certificate; check the address"
            )
    addresses = " or ".join(dict.fromkeys(address for address, _ in faults))
    return Unreachable(
        f'No server answers at {addresses}; check the network, and "facelatch site run" there'
    )


def _tls_context(servers: Servers) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if servers.certificates:
        context.load_verify_locations(cadata=servers.certificates)
    else:
        context.load_default_certs()
    return context


def _host_of(address: str) -> str:
    return address.rpartition(":")[0].strip("[]")


def _purpose(subject: str) -> str:
    return subject.partition(".")[0]
