"""The office's end of joining. Nothing is saved until the last step, which uses up the code."""

import asyncio
import socket
from typing import Any

from facelatch.errors import FacelatchError
from facelatch.settings.site import SiteSettings
from facelatch.site.crypto import Channel, KeyExchange, invitation_channel, to_bytes, to_text
from facelatch.site.faces import Face, for_bundle
from facelatch.site.merging import DoorMerge
from facelatch.site.server import returning_user, servers_of
from facelatch.site.state import DoorRecord, Membership, SiteState
from facelatch.store import Store
from facelatch.store.faces import Installed


class Admission:
    def __init__(self, store: Store, settings: SiteSettings) -> None:
        self._store = store
        self._settings = settings
        self._state = SiteState(store)
        self._keys = self._state.keys()
        #: By door id, this join's channel and the faces that have come over it.
        self._joins: dict[str, tuple[Channel, dict[str, Face]]] = {}

    def channel_of(self, door_id: str) -> Channel | None:
        """None unless that door's code is recent."""
        door = self._state.doors().get(door_id)
        if not door or not door.has_recent_code:
            self._joins.pop(door_id, None)
            return None
        return invitation_channel(door_id, self._keys.invitation_secret(door_id))

    async def handle(self, door_id: str, request: dict[str, Any]) -> object:
        """After the first step, all is sealed again under a key that the code does not give."""
        if "public_key" in request:
            self._invited(door_id)
            exchange = KeyExchange()
            self._joins[door_id] = (exchange.channel(door_id, request["public_key"]), {})
            return exchange.public
        if door_id not in self._joins:
            raise FacelatchError("The office's link was restarted meanwhile; try again")
        channel, faces = self._joins[door_id]
        step = channel.open("step", to_bytes(request["sealed"]))
        result = await asyncio.to_thread(self._take_step, door_id, step, faces)
        return to_text(channel.seal("result", result))

    def _take_step(self, door_id: str, step: dict[str, Any], faces: dict[str, Face]) -> object:
        if step["name"] == "faces":
            sent = [Face.from_text(text) for text in step["faces"].values()]
            faces.update(zip(step["faces"], for_bundle(self._bundle(), sent), strict=True))
            return None
        finishing = step["name"] == "finish"
        with self._store.transaction() if finishing else self._store.snapshot():
            door = self._invited(door_id)
            merge = DoorMerge(self._store, door.name, step["roster"], step["merge"])
            plan = {"door": door.name, "people": merge.people, "faces": merge.faces_needed}
            if merge.faces_needed:
                self._bundle()
            if not finishing:
                return plan
            if not set(merge.faces_needed) <= faces.keys():
                raise FacelatchError("The office's people changed meanwhile; try again")
            actor = f"{step['actor']} at {door.name}"
            merge.save(faces, actor)
            self._state.set_door(door_id, door._replace(state="joined"))
            self._store.log.record("door_joined", actor, detail=door.name)
            welcome = {"membership": self._membership(door_id), "office": socket.gethostname()}
        self._joins.pop(door_id, None)
        return {**plan, **welcome, "known": merge.known, "barred": merge.barred}

    def _invited(self, door_id: str) -> DoorRecord:
        door = self._state.doors().get(door_id)
        if not door or not door.may_join:
            raise FacelatchError("That code has expired or been used; ask for a new one")
        return door

    def _bundle(self) -> Installed:
        if installed := self._store.faces.installed():
            return installed
        raise FacelatchError('The office has no bundle for faces; run "models install" there')

    def _membership(self, door_id: str) -> Membership:
        servers = servers_of(self._state, self._settings, for_doors=True)
        return Membership(
            door_id=door_id,
            key=to_text(self._keys.door_key(door_id)),
            returning_user=returning_user(self._keys),
            returning_password=self._keys.returning_password,
            office_public_key=to_text(self._keys.signer.public_key().public_bytes_raw()),
            addresses=servers.addresses,
            certificates=to_text(servers.certificates),
            run_by_office=servers.run_by_office,
        )
