"""The Python interface for a door: joining a site with a code, and leaving it."""

from __future__ import annotations

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any, NamedTuple

from facelatch.api import Facelatch
from facelatch.errors import FacelatchError
from facelatch.settings import load_settings
from facelatch.site import subjects
from facelatch.site.code import JoinCode
from facelatch.site.crypto import KeyExchange, invitation_channel, password_from, to_bytes, to_text
from facelatch.site.faces import Face
from facelatch.site.merging import JoiningPerson
from facelatch.site.server import invitation_user, servers_at_door
from facelatch.site.state import Membership, SiteState
from facelatch.store import Store
from facelatch.store.names import folded
from facelatch.store.office import Office

#: The office's link may only just have been started, or not yet have seen the invitation.
PATIENCE_SECONDS = 8.0
_STEP_SECONDS = 120.0
#: Of faces in one message, which grows by half again for each of its two encodings.
_BATCH_BYTES = 2 * 2**20

_Step = Callable[[dict[str, Any]], Awaitable[Any]]


class JoinPlan(NamedTuple):
    #: The name that the office has given this door.
    door: str
    people: list[JoiningPerson]


def preview_join(api: Facelatch, code: str, merge: bool = True) -> JoinPlan:
    """What `join_site` would do with the people here. It changes nothing, and keeps the code."""

    async def preview() -> Any:
        async with _steps(api.store, code) as step:
            return await step({"name": "preview", "roster": _roster(api.store), "merge": merge})

    plan = _run(preview())
    people = [JoiningPerson(*person) for person in plan["people"].values()]
    return JoinPlan(plan["door"], sorted(people, key=lambda person: folded(person.name)))


def join_site(api: Facelatch, code: str, merge: bool = True) -> str:
    """Follow an office from now on, and return this door's name.

    Without `merge`, the people whom the office does not know are erased.
    """
    store = api.store

    async def join() -> Any:
        async with _steps(store, code) as step:
            request = {"roster": _roster(store), "merge": merge, "actor": api.actor}
            plan = await step({"name": "preview", **request})
            for faces in _batches_of_faces(store, plan["faces"]):
                await step({"name": "faces", "faces": faces})
            return await step({"name": "finish", **request})

    welcome = _run(join())
    with store.transaction():
        _adopt_office_uids(store, welcome["known"], welcome["barred"])
        state = SiteState(store)
        state.set_membership(Membership(*welcome["membership"]))
        store.log.record("site_joined", api.actor, detail=welcome["door"])
        state.records.set("log_at_joining", store.log.newest())
        store.office.set(Office(welcome["door"], follows=True, where=welcome["office"]))
    return str(welcome["door"])


def leave_site(api: Facelatch) -> str:
    """Stop following the office, and keep the people. Returns the name that this door had."""
    store, state = api.store, SiteState(api.store)
    with store.transaction():
        if state.role() != "door":
            raise FacelatchError("This home follows no office, so there is no site to leave")
        # The name stays, since the groups give their doors by name.
        name = store.office.get().door or ""
        store.office.set(Office(name))
        state.forget_membership()
        store.log.record("site_left", api.actor, detail=name)
    return name


def _run(work: Coroutine[Any, Any, Any]) -> Any:
    """In a thread, since the caller's may have an event loop already."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(asyncio.run, work).result()


@asynccontextmanager
async def _steps(store: Store, text: str) -> AsyncIterator[_Step]:
    """Reach the office, and give a function that sends it one step of the join."""
    if role := SiteState(store).role():
        fix = "use the code at the door" if role == "office" else 'run "facelatch site leave" first'
        raise FacelatchError(f"This home is in a site already; {fix}")
    door_id, secret, servers = JoinCode.parse(text)
    from facelatch.site.connection import Unreachable, connect

    servers = servers_at_door(servers, load_settings(store.home).site)
    account = (invitation_user(door_id), password_from(secret), subjects.inbox(door_id))
    subject, outer, exchange = (
        subjects.join(door_id),
        invitation_channel(door_id, secret),
        KeyExchange(),
    )
    give_up = time.monotonic() + PATIENCE_SECONDS
    async with AsyncExitStack() as stack:
        while True:
            connection = None
            try:
                connection = await stack.enter_async_context(connect(servers, *account))
                office_key = await connection.ask(subject, outer, {"public_key": exchange.public})
                break
            except Unreachable:
                await stack.aclose()
                if time.monotonic() < give_up:
                    await asyncio.sleep(0.3)
                elif connection:
                    raise Unreachable(
                        'The office does not answer; check the code, and "facelatch site run" there'
                    ) from None
                else:
                    raise
        inner = exchange.channel(door_id, office_key)

        async def step(body: dict[str, Any]) -> Any:
            sealed = {"sealed": to_text(inner.seal("step", body))}
            try:
                result = await connection.ask(subject, outer, sealed, _STEP_SECONDS)
            except Unreachable:
                raise Unreachable("The office stopped answering; try again") from None
            return inner.open("result", to_bytes(result))

        yield step


def _roster(store: Store) -> dict[str, Any]:
    with store.snapshot():
        roster = store.roster.export()
        for person in store.faces.unreadable():
            roster["people"][store.rows.uid(person)]["consent"] = None
        return {**roster, "door": store.office.get().door}


def _batches_of_faces(store: Store, uids: Sequence[str]) -> Iterator[dict[str, str]]:
    batch: dict[str, str] = {}
    for uid in uids:
        if face := Face.stored(store, uid):
            batch[uid] = face.to_text()
        if sum(map(len, batch.values())) >= _BATCH_BYTES:
            yield batch
            batch = {}
    if batch:
        yield batch


def _adopt_office_uids(store: Store, known: dict[str, str], barred: list[str]) -> None:
    """Those whom the office knows keep their names in this log, and any suspension made here."""
    for own_uid, office_uid in known.items():
        if not (person := store.rows.present(own_uid)):
            continue
        statement = "UPDATE OR IGNORE identities SET uid = ? WHERE id = ?"
        store.database.change(statement, (office_uid, person))
        if office_uid in barred:
            store.people.set_barred(person, True)
