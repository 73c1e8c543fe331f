"""A table of figures, for the terminal, the manual and the report alike."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from facelatch.errors import FacelatchError
from facelatch.system.files import write_atomically


class Table(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""

    def markdown(self) -> str:
        lines = [self.header, *self.rows]
        widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
        lines.insert(1, ["-" * width for width in widths])
        grid = (f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
        return "\n\n".join(filter(None, [self.title, "\n".join(grid), self.note]))


def check_markers(page: Path, names: Iterable[str]) -> None:
    """Raise unless a Markdown page has a place for each name."""
    text = page.read_text("utf-8")
    for name in names:
        if not _place(name).search(text):
            raise FacelatchError(f"{page} needs the lines <!-- {name} --> and <!-- end -->")


def paste(page: Path, name: str, markdown: str) -> None:
    """Replace what lies between a page's lines `<!-- NAME -->` and `<!-- end -->`."""
    check_markers(page, [name])
    text = _place(name).sub(lambda _: f"\n\n{markdown}\n\n", page.read_text("utf-8"))
    write_atomically(page, text.encode(), mode=0o644)


def _place(name: str) -> re.Pattern[str]:
    """What lies between a name's markers, which never holds another marker."""
    return re.compile(rf"(?<=<!-- {name} -->)(?:(?!<!--).)*(?=<!-- end -->)", re.DOTALL)
