"""The door's rules: those of its settings that the pages can change."""

import threading

from fastapi import APIRouter, Response
from pydantic import Field

from facelatch.admin.routes.forms import Body, IfMatch, Text, check_version, version_of
from facelatch.admin.state import Api
from facelatch.admin.wording import ways
from facelatch.core.rights import Way, ways_in
from facelatch.door.feed import status_of
from facelatch.errors import FacelatchError
from facelatch.home import Home
from facelatch.settings import load_settings, update_settings

router = APIRouter(tags=["door"])

_saving = threading.Lock()


class Rules(Body):
    entry: list[Way]
    unlock_seconds: float
    dry_run: bool
    ring_picture: bool = Field(False, description="Left out, it stays as it is.")
    unlocked_schedule: Text | None = Field(None, description="Left out, it stays as it is.")


def current_rules(home: Home) -> Rules:
    settings, status = load_settings(home), status_of(home)
    door = settings.door
    return Rules(
        entry=list(settings.ways(simulated=bool(status and status.simulated))),
        unlock_seconds=door.unlock_seconds,
        dry_run=door.dry_run,
        ring_picture=door.ring_picture,
        unlocked_schedule=door.unlocked_schedule or None,
    )


@router.get("/rules")
def get_rules(api: Api, response: Response) -> Rules:
    """The `ETag` header holds their version."""
    rules = current_rules(api.home)
    response.headers["ETag"] = f'"{version_of(rules)}"'
    return rules


@router.put("/rules", status_code=204)
def set_rules(rules: Rules, api: Api, if_match: IfMatch = None) -> None:
    """The running door takes them up within a second."""
    if not rules.entry:
        raise FacelatchError("Choose at least one way in")
    changes = rules.model_dump(exclude_unset=True)
    with _saving:
        old = current_rules(api.home)
        check_version(if_match, version_of(old))
        if ways_in(rules.entry, None) == ways_in(old.entry, None):
            # Else the simulated lock's default, a face alone, would be saved for a real lock.
            del changes["entry"]
        else:
            api.check_ways(rules.entry)
        update_settings(api.home, {"door": changes})
    api.record("rules_changed", detail=_describe(old.model_copy(update=changes)))


def _describe(rules: Rules) -> str:
    parts = [
        ways(rules.entry),
        f"{rules.unlock_seconds:g} s",
        rules.dry_run and "dry run",
        rules.ring_picture and "picture at a ring",
        rules.unlocked_schedule and f"held unlocked during {rules.unlocked_schedule}",
    ]
    return "; ".join(part for part in parts if part)
