import sys
from collections import Counter
from collections.abc import Sequence
from datetime import tzinfo
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from facelatch.api import Access, Candidate, Facelatch, Outcome
from facelatch.cli.group import EXIT_REFUSED
from facelatch.cli.options import access_from, access_options, existing, pass_api
from facelatch.cli.output import (
    json_line,
    json_option,
    note,
    note_refused,
    photos_json,
    say,
    warn,
)
from facelatch.errors import FacelatchError
from facelatch.store.moments import format_limit, iso_moment
from facelatch.store.names import folded
from facelatch.system.plurals import counted

if TYPE_CHECKING:
    from facelatch.lists.changes import Change
    from facelatch.lists.columns import Question
    from facelatch.lists.sheet import Sheet
    from facelatch.lists.sync import SyncPlan


@click.command("import")
@click.argument("source", metavar="FOLDER|FILE", type=Path)
@click.option("--preview", is_flag=True, help="Show what would happen, and save nothing.")
@click.option("--add", is_flag=True, help="Add to those who are enrolled already, too.")
@click.option("--sync", is_flag=True, help="Make the list's people match the list.")
@click.option("--yes", is_flag=True, help="Save a sync without asking.")
@click.option(
    "--shut-out",
    type=click.IntRange(0),
    default=0,
    metavar="N",
    help="Let a sync shut out up to N people, though that is over a fifth of the members.",
)
@click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="HEADING=MEANING",
    help='What a column means, as in "Dues=active" or "Locker=ignore". It is remembered.',
)
@click.option("--consent", metavar="TEXT", help="How they all agreed to their faces being stored.")
@access_options
@json_option
@pass_api
def command(
    api: Facelatch,
    source: Path,
    preview: bool,
    add: bool,
    sync: bool,
    yes: bool,
    shut_out: int,
    columns: tuple[str, ...],
    consent: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Enrol many people, from a subfolder of photos or a spreadsheet row (CSV or .xlsx) each.

    Enrols those it can, and lists the rest with reasons. Options fill in what rows leave blank.
    With --sync, it also suspends those who have left the list, and saves all or nothing.
    """
    access = access_from(api, **options)
    is_folder = existing(source).is_dir()
    if sync and (add or is_folder):
        raise FacelatchError("--sync takes a spreadsheet, and no --add; import photos afterwards")
    sheet = None if is_folder else _read(api, source, columns, with_photos=not sync)
    if sheet and sync:
        _sync(api, sheet, access, preview, yes, shut_out, as_json)
        return
    found = sheet.candidates if sheet else api.read_folder(source)
    candidates = [candidate.filled(access, consent) for candidate in found]
    # All before any is printed, since the progress bar takes over standard output.
    outcomes = list(api.import_people(candidates, preview=preview, add=add))
    if sheet and not preview:
        api.remember_answers(sheet)
    zone = api.display_zone()
    for candidate, outcome in zip(candidates, outcomes, strict=True):
        if as_json:
            _print_json(candidate, outcome, zone)
        else:
            _show(candidate, outcome, zone, with_details=preview and outcome.effect == "added")
    if faces := sum(any(photo.kept for photo in o.photos) for o in outcomes if o.enrolled):
        warn(api.roster_warnings(more=faces * preview))
    (note if as_json else say)(_summary(outcomes, preview))
    if not all(outcome.enrolled for outcome in outcomes):
        sys.exit(EXIT_REFUSED)


def _read(api: Facelatch, source: Path, columns: Sequence[str], with_photos: bool) -> "Sheet":
    from facelatch.lists.spreadsheet import MAX_BYTES

    with source.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    answers = dict(map(_answer, columns))
    photos = source.parent if with_photos else None
    sheet = api.read_sheet(data, photos, answers)
    # An answer can raise further questions, about the words in that column.
    while sheet.questions and sys.stdin.isatty():
        answers |= {question.key: _ask(question) for question in sheet.questions}
        sheet = api.read_sheet(data, photos, answers)
    for question in sheet.questions:
        note(f'{question.text} Answer with --column "{question.key}=ANSWER"')
    for choices in dict.fromkeys(", ".join(question.choices) for question in sheet.questions):
        note(f"Answers: {choices}")
    if any(question.blocking for question in sheet.questions):
        note("Nothing was saved, since a column is not understood; say what it means")
        sys.exit(EXIT_REFUSED)
    unused = set(map(folded, answers)).difference(map(folded, sheet.answers))
    warn(f'The list has nothing called "{key}"' for key in sorted(unused))
    warn(sheet.warnings)
    warn(f'The column "{heading}" is not read' for heading in sheet.ignored)
    return sheet


def _answer(text: str) -> tuple[str, str]:
    key, _, answer = text.rpartition("=")
    if not key.strip():
        raise FacelatchError(f'Cannot read --column {text[:40]!r}; write it like "Dues=active"')
    return key, answer.strip().lower().replace(" ", "_")


def _ask(question: "Question") -> str:
    note(question.text)
    for answer, words in question.choices.items():
        note(f"  {answer:<12} {words}")
    choice = click.Choice(list(question.choices), case_sensitive=False)
    return str(click.prompt("Answer", type=choice, show_choices=False, err=True))


def _sync(
    api: Facelatch,
    sheet: "Sheet",
    access: Access,
    preview: bool,
    yes: bool,
    shut_out: int,
    as_json: bool,
) -> None:
    from facelatch.lists.sync import SyncRefused

    tell = note if as_json else say
    try:
        plan = api.sync(sheet, access, preview=preview or not yes, shut_out=shut_out)
    except SyncRefused as refusal:
        _show_plan(refusal.plan, as_json)
        raise
    _show_plan(plan, as_json)
    if plan.problems:
        tell("Nothing was saved; mend those rows")
        sys.exit(EXIT_REFUSED)
    if not (plan.saved or preview):
        agreed = not plan.changes or _confirm("Save these changes?")
        if agreed and plan.needs_confirmation and plan.shut_out > shut_out:
            agreed = _confirm(f"{plan.caution}. Go on?")
        if not agreed:
            tell("Nothing was saved; answer yes, or use --yes")
            sys.exit(EXIT_REFUSED)
        plan = api.sync(sheet, access, shut_out=plan.shut_out, expected=plan.digest)
    elif preview and plan.needs_confirmation:
        warn([plan.caution])
    tell("Saved" if plan.saved else "Nothing was saved")


def _confirm(question: str) -> bool:
    click.echo(f"{question} [y/N] ", nl=False, err=True)
    return sys.stdin.readline(100).strip().lower() in ("y", "yes")


def _show_plan(plan: "SyncPlan", as_json: bool) -> None:
    for problem in plan.problems:
        if as_json:
            json_line(**problem._asdict(), change="problem")
        else:
            say(f"{_who(problem.name, problem.row)}: {problem.message}")
    heading = ""
    for change in plan.changes:
        if as_json:
            fields = change._asdict() | {"differences": [d._asdict() for d in change.differences]}
            json_line(**fields)
            continue
        if heading != (wanted := "Gives access:" if change.gives_access else "Gives no access:"):
            say(heading := wanted)
        say(f"  {_who(change.name, change.row)}: {_phrase(change)}")
    warn(plan.warnings)
    (note if as_json else say)(plan.summary)


def _phrase(change: "Change") -> str:
    return "; ".join([change.change, *(difference.text for difference in change.differences)])


def _summary(outcomes: Sequence[Outcome], preview: bool) -> str:
    effects = Counter(outcome.effect for outcome in outcomes)
    verb = "Nothing was saved. Would enrol" if preview else "Enrolled"
    parts = [f"{verb} {effects['added']:,} of {counted(len(outcomes), 'person', 'people')}"]
    if updated := effects["updated"]:
        parts.append(f"{updated:,} {'would be ' if preview else ''}updated")
    if unchanged := effects["unchanged"]:
        parts.append(f"{unchanged:,} unchanged")
    return "; ".join(parts)


def _details(candidate: Candidate) -> dict[str, object]:
    details = {
        "member_id": candidate.member_id,
        "has_pin": candidate.pin is not None,
        "cards": candidate.cards,
        **candidate.access,
    }
    return {key: value for key, value in details.items() if value}


def _print_json(candidate: Candidate, outcome: Outcome, zone: tzinfo | None) -> None:
    details = {
        key: iso_moment(value, zone) if isinstance(value, float) else value
        for key, value in _details(candidate).items()
    }
    json_line(
        name=outcome.name,
        row=outcome.row,
        reason=outcome.reason,
        effect=outcome.effect,
        message=outcome.message,
        photos=photos_json(outcome.photos),
        warnings=outcome.warnings,
        **details,
    )


def _show(candidate: Candidate, outcome: Outcome, zone: tzinfo | None, with_details: bool) -> None:
    def phrase(key: str, value: object) -> str:
        if isinstance(value, float):
            value = format_limit(value, zone, end=key == "valid_until")
        text = ", ".join(value) if isinstance(value, list | tuple) else value
        label = key.replace("_", " ").replace("pin", "PIN")
        return label if value is True else f"{label} {text}"

    if len(outcome.photos) > 1 or outcome.enrolled:
        note_refused(outcome.photos)
    details = _details(candidate).items() if with_details else ()
    extras = [*(phrase(*detail) for detail in details), *outcome.changes]
    say("; ".join([f"{_who(outcome.name, outcome.row)}: {outcome.message}", *extras]))
    warn(f"{outcome.name}: {warning}" for warning in outcome.warnings)


def _who(name: str, row: int | None) -> str:
    return (f"Row {row}, " if row else "") + (name or "no name")
