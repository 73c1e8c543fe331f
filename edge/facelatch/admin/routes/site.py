"""A site of many doors: making or joining one, and the office's view of its doors."""

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from facelatch.admin.routes.door import Switch, Unlocked
from facelatch.admin.routes.enrolment import Enrolled, Photo, Sitting
from facelatch.admin.routes.forms import Body, Text
from facelatch.admin.routes.people import member
from facelatch.admin.state import Api, check_still_waiting
from facelatch.errors import FacelatchError
from facelatch.site.office import DoorState, Site
from facelatch.site.state import Role

router = APIRouter(tags=["site"])


class SiteView(BaseModel):
    role: Role | None = Field(description="Null for a home that is in no site.")
    name: str | None = Field(description="This home's name as a door.")
    doors: list[DoorState]


class NewSite(Body):
    name: Text = Field("office", description="This home's name as a door.")
    listen: Text | None = Field(None, description="The server's address, as HOST:PORT.")


class OneDoor(Body):
    door: Text


class Invited(BaseModel):
    door: str
    code: str
    expires: float


class Joining(Body):
    code: str = Field(max_length=20_000)
    discard: bool = Field(False, description="Erase whoever the office does not know.")


class MergedPerson(BaseModel):
    name: str
    outcome: str = Field(description="added, known or erased.")
    message: str


class JoinPreview(BaseModel):
    door: str
    people: list[MergedPerson]


class SiteLockdown(Switch):
    door: Text | None = Field(None, description="Null means every door.")


class DoorSitting(Sitting):
    door: Text
    name: Text = Field(description="Of a person who is on the list already.")


class ErasureView(BaseModel):
    time: float
    people: list[str]
    confirmed: list[str]
    waiting: list[str]


@router.get("/site")
def get_site(api: Api) -> SiteView:
    """Every door as it last reported. A door that follows an office lists only itself."""
    site = Site(api)
    return SiteView(role=site.role, name=site.name, doors=site.doors() if site.role else [])


@router.post("/site/create", status_code=204)
def create_site(new: NewSite, api: Api) -> None:
    """Make this home the office of a new site."""
    Site(api).create(new.listen, new.name)


@router.post("/site/invite")
def invite_door(asked: OneDoor, api: Api) -> Invited:
    """A code with which that door can join, once."""
    return Invited(**Site(api).invite(asked.door)._asdict())


@router.post("/site/remove", status_code=204)
def remove_door(asked: OneDoor, api: Api) -> None:
    """Shut a door out of all that follows."""
    Site(api).remove(asked.door)


@router.post("/site/preview")
def preview_joining(joining: Joining, api: Api) -> JoinPreview:
    """What joining would do with the people here. It does not use up the code."""
    from facelatch.site.joining import preview_join

    plan = preview_join(api, joining.code, merge=not joining.discard)
    people = [MergedPerson(**person._asdict()) for person in plan.people]
    return JoinPreview(door=plan.door, people=people)


@router.post("/site/join", status_code=204)
def join(joining: Joining, api: Api) -> None:
    from facelatch.site.joining import join_site

    join_site(api, joining.code, merge=not joining.discard)


@router.post("/site/leave", status_code=204)
def leave(api: Api) -> None:
    """Stop following the office. The people stay, and can be edited here."""
    from facelatch.site.joining import leave_site

    leave_site(api)


@router.post("/site/unlock")
def unlock_a_door(asked: OneDoor, api: Api) -> Unlocked:
    return Unlocked.of(Site(api).unlock(asked.door))


@router.put("/site/lockdown", status_code=204)
def lock_down_doors(asked: SiteLockdown, api: Api) -> None:
    """Every door is tried. The error names those at which it failed."""
    faults = Site(api).lockdown(asked.on, asked.door)
    if failed := [f"{name}: {fault}" for name, fault in faults.items() if fault]:
        raise FacelatchError(f"It failed at {len(failed)} of {len(faults)}. {'. '.join(failed)}")


@router.post("/site/camera")
def enrol_at_any_door(sitting: DoorSitting, api: Api, request: Request) -> Enrolled:
    """Takes up to 30 seconds, during which the door's `prompt` in `/site` is to be passed on."""
    api.enrolling(sitting.name, sitting.mode)
    views = Site(api).capture_face(sitting.door)
    check_still_waiting(request)
    done = api.enrol(
        sitting.name, views, mode=sitting.mode, consent=sitting.consent, twin=sitting.twin
    )
    photos = [Photo.of(report) for report in done.photos]
    return Enrolled(person=member(done.person, api), photos=photos, warnings=done.warnings)


@router.get("/site/erasures")
def list_erasures(api: Api) -> list[ErasureView]:
    """Which doors have confirmed each erasure, newest first."""
    return [ErasureView(**erasure._asdict()) for erasure in Site(api).erasures()]
