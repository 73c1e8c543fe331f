"""The door: its state, its rules, its events, unlocking and lockdown."""

from dataclasses import asdict
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from facelatch.admin.routes.forms import Body
from facelatch.admin.routes.log import Happening
from facelatch.admin.state import Actor, Shared
from facelatch.admin.wording import ways
from facelatch.core.events import Status
from facelatch.core.rights import Way
from facelatch.door.client import DoorClient
from facelatch.door.remote import set_lockdown
from facelatch.errors import FacelatchError
from facelatch.settings import load_settings, update_settings

TEST_SECONDS = 600

router = APIRouter(tags=["door"])


class Unlocked(BaseModel):
    unlocked: bool = Field(description="False in a dry run, or while the lock is held shut.")
    message: str


class Events(BaseModel):
    events: list[Happening]
    next: int = Field(description="The `after` of the next request.")


class Switch(Body):
    on: bool


class Rules(Body):
    entry: list[Way]
    unlock_seconds: float
    dry_run: bool


@router.get("/door")
def get_door(shared: Shared) -> Status:
    """The lock, the door sensor, alarms and the camera's health. 503 if the door is stopped."""
    return DoorClient(shared.home).status()


@router.post("/door/unlock")
def unlock(shared: Shared, actor: Actor) -> Unlocked:
    """Unlock for the usual few seconds. Refused in lockdown."""
    moved = DoorClient(shared.home).unlock(actor)
    held = "Logged, but a dry run or a test is holding the lock shut"
    return Unlocked(unlocked=moved, message="Unlocked" if moved else held)


@router.post("/door/lock", status_code=204)
def lock(shared: Shared, actor: Actor) -> None:
    DoorClient(shared.home).lock(actor)


@router.put("/door/lockdown", status_code=204)
def lockdown(switch: Switch, shared: Shared, actor: Actor) -> None:
    """Let nobody in. The exit button still works, and a restart does not end it."""
    set_lockdown(shared.home, switch.on, actor)


@router.put("/door/test", status_code=204)
def hold_shut(switch: Switch, shared: Shared, actor: Actor) -> None:
    """For ten minutes, report `would_unlock` in place of unlocking."""
    DoorClient(shared.home).hold_shut(TEST_SECONDS if switch.on else 0, actor)


@router.get("/rules")
def get_rules(shared: Shared) -> Rules:
    return Rules.model_validate(load_settings(shared.home).door, from_attributes=True)


@router.put("/rules", status_code=204)
def set_rules(rules: Rules, shared: Shared, actor: Actor) -> None:
    """The running door takes them up within a second."""
    if not rules.entry:
        raise FacelatchError("Choose at least one way in")
    update_settings(shared.home, {"door": rules.model_dump()})
    detail = f"{ways(rules.entry)}; {rules.unlock_seconds:g} s" + "; dry run" * rules.dry_run
    shared.record("rules_changed", actor, detail)


@router.get("/events")
async def wait_for_events(
    shared: Shared, after: int | None = None, wait: Annotated[float, Query(ge=0, le=60)] = 0
) -> Events:
    """Events as they happen. Ask once without `after`, then with each answer's `next`."""
    events, latest = await shared.events.after(
        shared.events.latest if after is None else after, wait
    )
    told = [Happening(**asdict(event), explanation=event.reason.text) for event in events]
    return Events(events=told, next=latest)
