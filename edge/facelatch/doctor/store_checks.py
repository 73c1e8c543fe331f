"""Checks of what the home holds: the bundle, the people and the log."""

from facelatch.bundle import Bundle
from facelatch.doctor.finding import Finding, fault, fault_from, ok, skipped, warning
from facelatch.doctor.libraries import run_models
from facelatch.doctor.service import REINSTALL
from facelatch.doctor.trial import TrialFailed, in_subprocess
from facelatch.matching.calibration import Calibration
from facelatch.people.standing import usable_ways
from facelatch.settings.model import Settings
from facelatch.store import Store
from facelatch.store.person import Person

_NAMES_SHOWN = 5


def check_bundle(store: Store) -> Finding:
    installed = store.faces.required()
    bundle = Bundle(installed.path)
    bundle.check()
    try:
        outcome = in_subprocess(run_models, str(installed.path), installed.variant or "")
    except TrialFailed as error:
        return fault(f"the bundle is whole, but its models do not run: {error}", REINSTALL)
    return ok(f"{bundle.id}, {bundle.profile} profile, is whole and {outcome}")


def check_database(store: Store) -> list[Finding]:
    faults = [fault_from(text, "move it aside, then restore a backup") for text in store.check()]
    return faults or [ok("whole, and every face and PIN can be read")]


def check_log(store: Store) -> Finding:
    result = store.log.verify()
    if result.fault and "database has lost" in result.fault:
        return fault(result.fault, "repeat the latest changes; if it recurs, replace the SD card")
    if result.fault:
        return fault(result.fault, "find out who could write to the card, and change every PIN")
    return ok(f"{result.entries:,} entries, none altered")


def check_people(store: Store, settings: Settings) -> Finding:
    people = store.people.all()
    if not people:
        return warning("nobody is enrolled", "facelatch enroll NAME")
    calibration = _calibration(store)
    face_alone = calibration is not None and store.faces.count() <= calibration.supported_roster
    stuck = [person.name for person in people if not _has_way_in(person, settings, face_alone)]
    if stuck and settings.lock.pin:
        names = ", ".join(stuck[:_NAMES_SHOWN]) + (" and more" if stuck[_NAMES_SHOWN:] else "")
        return warning(
            f"{len(stuck)} of {len(people)} lack what this door asks for: {names}",
            "give them a card or PIN: facelatch card add NAME, facelatch pin set NAME",
        )
    return ok(f"{len(people)} enrolled, {store.faces.count()} with a face")


def check_strangers(store: Store) -> Finding:
    faces = store.faces.count()
    if not faces or (calibration := _calibration(store)) is None:
        return skipped("no face is enrolled")
    odds = float(f"{1 / calibration.stranger_chance(faces):.2g}")
    chance = (
        f"with {faces} enrolled, a stranger's face matches in about 1 of {odds:,.0f} visits. "
        f"{calibration.basis}"
    )
    if faces <= calibration.supported_roster:
        return ok(chance)
    if calibration.supported_roster:
        limit = f"This bundle lets a face alone in for up to {calibration.supported_roster} people"
        return warning(f"{chance} {limit}.", "give everyone a card or PIN as well")
    return warning(
        f"{chance} The classic profile never lets a face alone open a real lock.",
        "install a bundle of the door profile, or give everyone a card or PIN as well",
    )


def _calibration(store: Store) -> Calibration | None:
    installed = store.faces.installed()
    return Calibration.of(Bundle(installed.path)) if installed else None


def _has_way_in(person: Person, settings: Settings, face_alone: bool) -> bool:
    has_reader = settings.io.wiegand_d0 is not None or bool(settings.reader.osdp_port)
    ways = usable_ways(person, settings.ways())
    return any(face_alone if way == "face" else has_reader for way in ways)
