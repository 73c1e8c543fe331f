"""Puts a fresh table into a Markdown page, between its `<!-- NAME -->` and `<!-- end -->` lines."""

import re
from pathlib import Path

from facelatch.errors import FacelatchError
from facelatch.system.files import write_atomically
from facelatch_tools.evaluation.table import Table


def update(page: Path, name: str, table: Table) -> None:
    text = page.read_text("utf-8")
    place = re.search(rf"<!-- {name} -->\n(.*?)<!-- end -->", text, re.DOTALL)
    if place is None:
        raise FacelatchError(f"{page} has no lines <!-- {name} --> and <!-- end -->")
    text = f"{text[: place.start(1)]}\n{table.markdown()}\n\n{text[place.end(1) :]}"
    write_atomically(page, text.encode(), mode=0o644)
