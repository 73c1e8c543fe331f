"""Checks of what the home holds: the bundle, the people and the log."""

from facelatch.api import Facelatch
from facelatch.bundle import FORMAT_VERSION, Bundle
from facelatch.doctor.door_checks import has_reader
from facelatch.doctor.finding import Finding, fault, fault_from, ok, skipped, warning
from facelatch.doctor.libraries import run_models
from facelatch.doctor.service import REINSTALL
from facelatch.doctor.trial import TrialFailed, in_subprocess
from facelatch.errors import FacelatchError
from facelatch.matching.calibration import Calibration
from facelatch.settings.model import Settings

_NAMES_SHOWN = 5


def check_bundle(api: Facelatch) -> Finding:
    installed = api.installed_bundle()
    bundle = Bundle(installed.path)
    bundle.check()
    try:
        outcome = in_subprocess(run_models, str(installed.path), installed.variant or "")
    except TrialFailed as error:
        return fault(f"the bundle is whole, but its models do not run: {error}", REINSTALL)
    state = f"{bundle.id}, {bundle.profile} profile, is whole and {outcome}"
    if bundle.format < FORMAT_VERSION:
        return warning(
            f"{state}, but it is from an earlier release, whose thresholds suit a door less well",
            "make one with facelatch-tools export, then: facelatch models install FILE",
        )
    return ok(state)


def check_database(api: Facelatch) -> list[Finding]:
    faults = [fault_from(text, "move it aside, then restore a backup") for text in api.damage()]
    return faults or [ok("whole, and every face and PIN can be read")]


def check_log(api: Facelatch) -> Finding:
    result = api.verify_log()
    if result.fault and "database has lost" in result.fault:
        return fault(result.fault, "repeat the latest changes; if it recurs, replace the SD card")
    if result.fault:
        return fault(result.fault, "find out who could write to the card, and change every PIN")
    return ok(f"none of its {result.entries:,} entries is altered")


def check_people(api: Facelatch, settings: Settings) -> Finding:
    people = api.people()
    if not people:
        return warning("nobody is enrolled", "facelatch enroll NAME")
    stuck = [
        person.name
        for person, standing in zip(people, api.standings(people), strict=True)
        if not (standing.ways if has_reader(settings) else "face" in standing.ways)
    ]
    if stuck and settings.lock.pin:
        names = ", ".join(stuck[:_NAMES_SHOWN]) + (" and more" if stuck[_NAMES_SHOWN:] else "")
        return warning(
            f"{len(stuck)} of {len(people)} lack what this door asks for: {names}",
            "give them a card or PIN: facelatch card add NAME, facelatch pin set NAME",
        )
    return ok(f"{len(people)} enrolled, {api.face_count()} with a face")


def check_strangers(api: Facelatch) -> Finding:
    faces = api.face_count()
    if not faces or (calibration := _calibration(api)) is None:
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


def _calibration(api: Facelatch) -> Calibration | None:
    try:
        installed = api.installed_bundle()
    except FacelatchError:  # The check of the bundle says so.
        return None
    return Calibration.of(Bundle(installed.path))
