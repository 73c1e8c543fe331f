"""Takes timings, and sets them out as Markdown."""

import math
import time
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeVar

from facelatch_tools.evaluation.table import Table

Item = TypeVar("Item")


class Row(NamedTuple):
    measure: str
    ours: str
    peer: str = ""
    target: str = ""
    met: bool | None = None


def race(
    works: Sequence[Callable[[Item], object]], items: Sequence[Item], rounds: int = 5
) -> list[float]:
    """Each work's mean CPU milliseconds over the items, in its best round.

    They take turns, so that a change in the machine's load touches all alike.
    """
    best = [math.inf] * len(works)
    for _ in range(rounds):
        for place, work in enumerate(works):
            work(items[0])  # Warms the caches.
            start = time.process_time()
            for item in items:
                work(item)
            best[place] = min(best[place], 1000 * (time.process_time() - start) / len(items))
    return best


def amount(value: float, unit: str) -> str:
    """About three significant figures, and never an exponent."""
    places = 2 if value < 10 else 1 if value < 100 else 0
    return f"{value:,.{places}f} {unit}".replace(" %", "%")


def at_most(measure: str, value: float, unit: str, limit: float) -> Row:
    return Row(
        measure,
        amount(value, unit),
        "",
        f"at most {limit:g} {unit}".replace(" %", "%"),
        value <= limit,
    )


def beside(measure: str, ours: float, peer: str, theirs: float, times: float | None = None) -> Row:
    """Two costs in milliseconds. The target, if any, is to cost `times` less."""
    ratio = theirs / ours
    words = f"**{ratio:.1f} times less**" if ratio >= 1 else f"**{1 / ratio:.1f} times more**"
    row = Row(measure, amount(ours, "ms"), f"{words} than {peer} ({amount(theirs, 'ms')})")
    if times is None:
        return row
    target = f"{times:g} times less" if times > 1 else f"within {1 / times:g} times"
    return row._replace(target="no more" if times == 1 else target, met=ratio >= times)


def targets_table(rows: Iterable[Row]) -> str:
    verdicts = {True: "yes", False: "**no**", None: ""}
    cells = ((*row[:4], verdicts[row.met]) for row in rows)
    return table(("Measure", "facelatch", "Beside", "Target", "Met"), cells)


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return Table("", headings, list(rows)).markdown()
