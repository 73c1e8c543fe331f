"""Which log entries are due to be deleted, for their age or for their number."""

from collections.abc import Sequence

from facelatch.store.database import Database

DAY_SECONDS = 86_400

#: Entries that agree in these columns are of one sort, when the log is over its size.
_SORT = "event, reason, person, door"


def too_old(database: Database, cutoff: float, now: float) -> list[int]:
    """The ids of the entries from before `cutoff`, allowing for clocks that were wrong.

    An entry dated too early waits until its home's entries from before it have expired. One
    dated in the future goes as soon as a later entry of its home does.
    """
    future = now + DAY_SECONDS
    # With min(), SQLite takes the other columns from the row that has the minimum.
    query = "SELECT door, id, min(time) FROM log WHERE time BETWEEN ? AND ? GROUP BY door"
    oldest_kept = {door: number for door, number, _ in database.rows(query, (cutoff, future))}
    due: list[int] = []
    newest_due: dict[str | None, int] = {}
    with database.reading() as connection:
        query = "SELECT id, door, time FROM log WHERE time NOT BETWEEN ? AND ? ORDER BY id DESC"
        for number, door, moment in connection.execute(query, (cutoff, future)):
            in_future = not isinstance(moment, float) or moment > future
            if door in newest_due if in_future else number < oldest_kept.get(door, number + 1):
                newest_due.setdefault(door, number)
                due.append(number)
    return due[::-1]


def too_many(database: Database, most: int) -> list[int]:
    """The ids to delete so that `most` remain: the oldest of whichever sorts are commonest.

    A flood of one sort, such as garbage from a reader, then pushes out only itself.
    """
    if database.value("SELECT count(*) FROM log") <= most:
        return []
    sizes = [size for (size,) in database.rows(f"SELECT count(*) FROM log GROUP BY {_SORT}")]
    newest_first = f"row_number() OVER (PARTITION BY {_SORT} ORDER BY id DESC)"
    query = f"""
        SELECT id FROM (SELECT id, {newest_first} AS place FROM log) WHERE place > ?
        ORDER BY place DESC, id LIMIT ?
    """
    with database.reading() as connection:
        rows = connection.execute(query, (_share(sizes, most), sum(sizes) - most))
        return sorted(number for (number,) in rows)


def _share(sizes: Sequence[int], most: int) -> int:
    """The most entries that each sort can keep, with the total within `most`."""
    for done, size in enumerate(sorted(sizes)):
        if size > (share := most // (len(sizes) - done)):
            return share
        most -= size
    return max(sizes)
