import json
import sys
from collections.abc import Iterable
from datetime import tzinfo

import click

from facelatch.api import Entry, Facelatch, LogFilter
from facelatch.cli.group import EXIT_REFUSED
from facelatch.cli.options import pass_api
from facelatch.cli.output import json_line, json_option, note, say, table
from facelatch.store.log_filter import KINDS, Kind
from facelatch.store.moments import format_moment, iso_moment, parse_moment
from facelatch.system.plurals import counted

_SHOWN = 50


@click.command("log")
@click.option("--search", default="", metavar="TEXT", help='Words in the entries, or "entry 37".')
@click.option("--person", metavar="NAME")
@click.option("--kind", type=click.Choice(list(KINDS)))
@click.option("--door", metavar="NAME", help="At a site's office, only this door's entries.")
@click.option("--event", "events", multiple=True, metavar="CODE", help="Such as denied.")
@click.option("--reason", "reasons", multiple=True, metavar="CODE", help="Such as too_dark.")
@click.option("--since", metavar="WHEN", help="As in 2027-03-01, today or 12h.")
@click.option("--until", metavar="WHEN")
@click.option(
    "--limit",
    type=click.IntRange(1),
    help=f"Only the latest so many.  [default: {_SHOWN}; all for --json and --csv]",
)
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV for a spreadsheet.")
@click.option("--verify", is_flag=True, help="Check that the log has not been altered.")
@click.option("--mark", help="Also check for the entry that an earlier --verify marked.")
@json_option
@pass_api
def command(
    api: Facelatch,
    search: str,
    person: str | None,
    kind: Kind | None,
    door: str | None,
    events: tuple[str, ...],
    reasons: tuple[str, ...],
    since: str | None,
    until: str | None,
    limit: int | None,
    as_csv: bool,
    verify: bool,
    mark: str | None,
    as_json: bool,
) -> None:
    """Show decisions and admin actions, oldest first."""
    if as_csv and as_json:
        raise click.UsageError("Choose --csv or --json, not both")
    if verify or mark:
        _verify(api, mark, as_json)
        return
    zone = api.display_zone()
    wanted = LogFilter(
        search,
        None if person is None else api.person(person).id,
        events,
        reasons,
        None if since is None else parse_moment(since, zone, past=True),
        None if until is None else parse_moment(until, zone, end=True, past=True),
        kind,
        door,
    )
    if not (as_csv or as_json):
        _show(api.log(wanted, (limit or _SHOWN) + 1), limit or _SHOWN, zone)
        return
    entries = reversed(api.log(wanted, limit)) if limit else api.log_entries(wanted)
    if as_csv:
        from facelatch.lists.spreadsheet import log_csv

        sys.stdout.buffer.writelines(log_csv(entries, zone))
    else:
        sys.stdout.writelines(_json_lines(entries, zone))
    sys.stdout.flush()


def _show(newest_first: list[Entry], limit: int, zone: tzinfo | None) -> None:
    rows = [
        (
            str(entry.id),
            format_moment(entry.time, zone, seconds=True),
            entry.door or "",
            entry.title,
            entry.person or "",
            entry.actor or "",
            "; ".join(part for part in (entry.explained and entry.text, entry.detail) if part),
        )
        for entry in reversed(newest_first[:limit])
    ]
    header = ("Entry", "Time", "Door", "Event", "Person", "By", "Details")
    table(header, rows, "There are no such entries")
    if len(newest_first) > limit:
        note(f"These are the latest {limit:,}; --limit shows more")


def _json_lines(entries: Iterable[Entry], zone: tzinfo | None) -> Iterable[str]:
    return (json.dumps({**e._asdict(), "time": iso_moment(e.time, zone)}) + "\n" for e in entries)


def _verify(api: Facelatch, mark: str | None, as_json: bool) -> None:
    check = api.verify_log(mark)
    if as_json:
        json_line(**check._asdict())
    elif check.fault:
        say(f"The log is not whole. {check.fault}")
    else:
        say(f"The log is whole: {counted(check.entries, 'entry', 'entries')}")
        if check.mark:
            say(f"Keep this elsewhere, to check later with --mark: {check.mark}")
    if check.fault:
        sys.exit(EXIT_REFUSED)
