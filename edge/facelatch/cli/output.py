"""How commands print: results on standard output, and everything else on standard error."""

import json
import unicodedata
from collections.abc import Iterable, Sequence

import click

from facelatch.enrolment.results import PhotoReport
from facelatch.store.names import printable

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON Lines.")


def say(text: str) -> None:
    click.echo(printable(text))


def note(text: str) -> None:
    click.echo(printable(text), err=True)


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        note(f"Warning: {warning}")


def json_line(**fields: object) -> None:
    click.echo(json.dumps(fields))


def table(header: Sequence[str], rows: Sequence[Sequence[str]], empty: str) -> None:
    """Aligned columns, without those that are blank throughout; `empty` if there are no rows."""
    if not rows:
        note(empty)
        return
    used = [column for column in zip(header, *rows, strict=True) if any(column[1:])]
    widths = [max(map(_width, column)) for column in used]
    for cells in zip(*used, strict=True):
        padded = (cell + " " * (w - _width(cell)) for cell, w in zip(cells, widths, strict=True))
        say("  ".join(padded).rstrip())


def photos_json(photos: Sequence[PhotoReport]) -> list[dict[str, object]]:
    return [{"file": photo.name, "reason": photo.reason, "kept": photo.kept} for photo in photos]


def note_refused(photos: Sequence[PhotoReport]) -> None:
    for name, message in dict.fromkeys((p.name, p.message) for p in photos if p.reason):
        note(f"Skipped {name}: {message}")


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    visible = (letter for letter in text if unicodedata.category(letter) not in ("Mn", "Me", "Cf"))
    return sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in visible)
