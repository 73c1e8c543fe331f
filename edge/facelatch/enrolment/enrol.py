"""Enrols one person."""

from collections.abc import Sequence

from facelatch.enrolment.choose import MOST_LOOKS, Choice, choose
from facelatch.enrolment.examine import Examined, examine, unfold
from facelatch.enrolment.neighbours import Neighbours, roster_warnings
from facelatch.enrolment.results import Candidate, Enrolment, Mode
from facelatch.enrolment.verifier import Verifier
from facelatch.errors import FacelatchError
from facelatch.people.management import Management
from facelatch.store.person import Consent, Person
from facelatch.system.parallel import in_parallel
from facelatch.vision.installed import Models


def enrol(api: Management, verifier: Verifier, candidate: Candidate, mode: Mode) -> Enrolment:
    models = verifier.models()
    person = api.enrolling(candidate.name, mode, **candidate.access)
    results = in_parallel(examine, unfold(candidate.photos), models, "Reading photos")
    examined = [item for result in results for item in result]
    choice = choose_for(api, models, examined, person if mode == "add" else None)
    warnings = Neighbours(api.store, verifier, models).check(choice, person, candidate.twin)
    with api.store.transaction():
        saved = save_details(api, candidate, person)
        if mode == "replace":
            api.store.faces.erase(saved.id)
        save_face(api, models, candidate, saved, choice)
        saved = api.person(saved.id)
    warnings += roster_warnings(models.recogniser.calibration, api.store.faces.count())
    return Enrolment(saved, choice.reports, warnings)


def choose_for(
    api: Management, models: Models, examined: Sequence[Examined], adding_to: Person | None
) -> Choice:
    known = api.store.faces.looks(adding_to.id) if adding_to else []
    if len(known) >= MOST_LOOKS:
        raise FacelatchError(f"{MOST_LOOKS} looks are stored, which is the most; replace them")
    with models.lock:
        return choose(models.recogniser, examined, known)


def save_details(api: Management, candidate: Candidate, person: Person | None) -> Person:
    """All but the face and the PIN. Call it inside a transaction."""
    if person is None:
        return api.add_person(candidate.name, cards=candidate.cards, **candidate.access)
    if candidate.access:
        api.set_access(person.id, **candidate.access)
    for card in candidate.cards:
        api.add_card(person.id, card)
    return api.person(person.id)


def save_face(
    api: Management, models: Models, candidate: Candidate, person: Person, choice: Choice
) -> None:
    """Call it inside a transaction."""
    consent = Consent.now(api.actor, candidate.consent)
    if person.consent and not candidate.consent:
        consent = person.consent
    api.store.faces.add(person.id, choice.looks, models.installed.id, consent)
    api.store.log.record("face_enrolled", api.actor, person.id, f"Looks: {len(choice.looks)}")
