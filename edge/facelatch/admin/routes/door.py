"""The door: its state, its events, unlocking and lockdown."""

from dataclasses import asdict, replace
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from facelatch.admin.accounts import Role
from facelatch.admin.permissions import sees_unknown_cards
from facelatch.admin.routes.forms import Body
from facelatch.admin.routes.log import Happening
from facelatch.admin.state import Actor, CurrentCaller, Shared
from facelatch.door.client import DoorClient, DoorUnavailable
from facelatch.door.remote import force_locked, set_lockdown
from facelatch.ipc.status import Status

TEST_SECONDS = 600

router = APIRouter(tags=["door"])


class Unlocked(BaseModel):
    unlocked: bool = Field(description="False in a dry run, or while the lock is held shut.")
    message: str

    @classmethod
    def of(cls, moved: bool) -> "Unlocked":
        held = "Logged, but a dry run or a test is holding the lock shut"
        return cls(unlocked=moved, message="Unlocked" if moved else held)


class Events(BaseModel):
    events: list[Happening]
    next: int = Field(description="The `after` of the next request.")


class Switch(Body):
    on: bool


class Hold(Body):
    seconds: float = Field(gt=0)


@router.get("/door")
def get_door(shared: Shared, caller: CurrentCaller) -> Status:
    """The lock, the door sensor, alarms, pauses and the camera. 503 if the door is stopped."""
    status = DoorClient(shared.home).status()
    return status if sees_unknown_cards(caller) else replace(status, unknown_cards=[])


@router.post("/door/unlock")
def unlock(shared: Shared, actor: Actor) -> Unlocked:
    """Unlock for the usual few seconds. Refused in lockdown."""
    return Unlocked.of(DoorClient(shared.home).unlock(actor))


@router.post("/door/hold")
def hold_unlocked(hold: Hold, shared: Shared, actor: Actor) -> Unlocked:
    """Keep the door unlocked, if the lock is rated for it. `/door/lock` ends that."""
    return Unlocked.of(DoorClient(shared.home).unlock(actor, hold.seconds))


@router.post("/door/lock", status_code=204)
def lock(shared: Shared, actor: Actor) -> None:
    """Lock at once, even if the door program has stopped."""
    force_locked(shared.home, actor)


@router.delete("/door/pauses", status_code=204)
def end_pauses(shared: Shared, actor: Actor) -> None:
    """End every pause that wrong PINs or failed visits have begun."""
    DoorClient(shared.home).end_pauses(actor)


@router.put("/door/lockdown", status_code=204)
def lockdown(switch: Switch, shared: Shared, actor: Actor) -> None:
    """Let nobody in. The exit button still works, and a restart does not end it."""
    if not set_lockdown(shared.home, switch.on, actor):
        raise DoorUnavailable(
            "The lockdown is set, but the lock could not be reached; check the door"
        )


@router.put("/door/test", status_code=204)
def hold_shut(switch: Switch, shared: Shared, actor: Actor) -> None:
    """For ten minutes, report `would_unlock` in place of unlocking."""
    DoorClient(shared.home).hold_shut(TEST_SECONDS if switch.on else 0, actor)


@router.get("/events")
async def wait_for_events(
    shared: Shared,
    caller: CurrentCaller,
    after: int | None = None,
    wait: Annotated[float, Query(ge=0, le=60)] = 0,
) -> Events:
    """Events as they happen. Ask once without `after`, then with each answer's `next`."""
    events, latest = await shared.events.after(
        shared.events.latest if after is None else after, wait
    )
    if caller.admin.role is Role.KEEPER:  # Their page needs to know only that something happened.
        events = []
    told = [Happening(**asdict(event), explanation=event.reason.text) for event in events]
    return Events(events=told, next=latest)
