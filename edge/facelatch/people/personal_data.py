"""All that is held on one person, as a zip file to hand to them."""

import io
import json
import zipfile
from typing import Any

from facelatch.store import Store
from facelatch.store.hours import format_hours
from facelatch.store.log import LogFilter
from facelatch.store.moments import iso_moment
from facelatch.store.person import Person

_AS_THEY_ARE = (
    "name", "member_id", "guest", "entry", "any_time", "doors", "schedule", "groups", "uses_left",
    "suspended_by", "pin_alone", "skip_challenge", "keyholder", "unlock_seconds", "answer_seconds",
    "has_pin", "cards", "listed",
)  # fmt: skip
_README = """\
This is all that the door holds on one person.

person.json  Their details and access. A PIN is stored only as a hash, so it cannot be shown.
log.json     Each log entry about them, oldest first.
pictures     The stored views of their face: those enrolled, and those learnt from their visits.
templates    The numbers that were computed from each enrolled view, for comparing faces.
"""
#: A stored crop is ten 32-bit coordinates, and then a JPEG.
_COORDINATE_BYTES = 40


def picture_of(crop: bytes) -> bytes:
    """The JPEG in a stored crop."""
    return crop[_COORDINATE_BYTES:]


def personal_data(store: Store, person: Person) -> bytes:
    """Raises `KeyLost` if their face cannot be decrypted, rather than leave it out."""
    entries = [
        {"time": iso_moment(entry.time), "text": entry.text}
        | {key: getattr(entry, key) for key in ("event", "reason", "actor", "detail")}
        for entry in store.log.entries(LogFilter(person_id=person.id))
    ]
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("README.txt", _README)
        for name, value in (("person", _details(person)), ("log", entries)):
            archive.writestr(f"{name}.json", json.dumps(value, ensure_ascii=False, indent=2))
        for number, look in enumerate(store.faces.looks(person.id), 1):
            archive.writestr(f"pictures/enrolled-{number}.jpg", picture_of(look.crop))
            archive.writestr(f"templates/enrolled-{number}.bin", look.template)
        for number, learnt in enumerate(store.faces.learnt(person.id), 1):
            day = iso_moment(learnt.time)[:10]
            archive.writestr(f"pictures/learnt-{number}-{day}.jpg", picture_of(learnt.crop))
    return file.getvalue()


def _details(person: Person) -> dict[str, Any]:
    details = {key: getattr(person, key) for key in _AS_THEY_ARE}
    for key in ("created", "valid_from", "valid_until"):
        moment = getattr(person, key)
        details[key] = None if moment is None else iso_moment(moment)
    details["hours"] = "any time" if person.hours is None else format_hours(person.hours) or "none"
    consent = person.consent
    details["consent"] = consent and consent._asdict() | {"time": iso_moment(consent.time)}
    return details
