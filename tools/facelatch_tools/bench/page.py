"""Pastes the benchmark's sections into a Markdown page, between their markers."""

import re
from collections.abc import Iterable
from pathlib import Path

from facelatch.errors import FacelatchError
from facelatch.system.files import write_atomically


def check_markers(page: Path, sections: Iterable[str]) -> None:
    text = page.read_text(encoding="utf-8")
    for section in sections:
        if not _place(section).search(text):
            raise FacelatchError(
                f"{page} needs the lines <!-- bench {section} --> and <!-- end -->"
            )


def paste(page: Path, section: str, markdown: str) -> None:
    text = _place(section).sub(lambda _: f"\n{markdown}\n", page.read_text(encoding="utf-8"))
    write_atomically(page, text.encode(), mode=0o644)


def _place(section: str) -> re.Pattern[str]:
    """What lies between a section's markers, which never holds another marker."""
    return re.compile(rf"(?<=<!-- bench {section} -->)(?:(?!<!--).)*(?=<!-- end -->)", re.DOTALL)
