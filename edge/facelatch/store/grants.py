"""Which doors and hours a person has. Each is granted: none follows from the lack of a limit.

A person's `granted` says where their access comes from:

    any_time  every door, at any time
    schedule  every door, in the hours of their own schedule
    groups    their groups' doors, in their own schedule's hours or else in each group's
    nothing   no door

It changes only as `after_change` and `after_group_change` say, and so never because something
was taken away.
"""

from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from facelatch.core.rights import DatedHours, Window
from facelatch.store.dated_hours import combine
from facelatch.store.groups import Record, gives_access, hours_of
from facelatch.store.names import folded

Granted = Literal["any_time", "schedule", "groups", "nothing"]


class Grant(NamedTuple):
    granted: Granted
    #: Uids.
    schedule: str | None
    groups: frozenset[str]


class Hours(NamedTuple):
    #: None is any time.
    weekly: tuple[Window, ...] | None
    dated: DatedHours


_ANY_TIME, _NEVER = Hours(None, {}), Hours((), {})


class Grants:
    """What the groups and schedules of one moment give."""

    def __init__(self, groups: Mapping[str, Record], schedules: Mapping[str, Record]) -> None:
        self.groups = groups
        self.schedules = schedules
        self._known: dict[tuple[Grant, str | None], Hours] = {}

    def hours(self, grant: Grant, door: str | None) -> Hours:
        """`door` is None for a door with no name, which only a grant of every door opens."""
        if (grant, door) not in self._known:
            self._known[grant, door] = self._work_out(grant, door)
        return self._known[grant, door]

    def doors(self, grant: Grant) -> tuple[str, ...] | None:
        """None is every door."""
        if grant.granted != "groups":
            return () if grant.granted == "nothing" else None
        lists = [group["doors"] for group in self._giving(grant.groups)]
        return None if None in lists else tuple(sorted({door for doors in lists for door in doors}))

    def after_change(
        self, old: Grant, new: Grant, any_time: bool | None, group_hours: bool | None
    ) -> Grant:
        """`new` with its `granted` settled. The last two are what was asked for, if anything."""
        if any_time and new.schedule not in (None, old.schedule):
            return new._replace(granted="schedule")  # Asked for both, so the narrower.
        if any_time:
            return new._replace(granted="any_time", schedule=None)
        if group_hours:
            return new._replace(granted="groups")
        joined = self._giving(new.groups - old.groups)
        if new.schedule:
            return new._replace(granted=self._with_own_schedule(old, new, joined))
        by_groups = new._replace(granted="groups")
        if old.schedule and not self.is_within(by_groups, old):
            # Their groups would give them more than the schedule that was taken away.
            return new._replace(granted="groups" if joined else "nothing")
        if joined or old.schedule or (any_time is False and old.granted == "any_time"):
            return by_groups
        return new

    def _with_own_schedule(self, old: Grant, new: Grant, joined: list[Record]) -> Granted:
        if any(group["doors"] is not None for group in joined):
            return "groups"
        if new.schedule == old.schedule:
            return old.granted
        names_doors = any(self.groups.get(uid, {}).get("doors") is not None for uid in new.groups)
        # A schedule says when, and must not add doors for someone whose groups say where.
        if old.granted in ("groups", "nothing") and (names_doors or old.schedule):
            return "groups"
        return "schedule"

    def _work_out(self, grant: Grant, door: str | None) -> Hours:
        if grant.granted == "any_time":
            return _ANY_TIME
        groups = [group for group in self._giving(grant.groups) if _opens(group, door)]
        if grant.granted == "nothing" or (grant.granted == "groups" and not groups):
            return _NEVER
        if grant.schedule or grant.granted == "schedule":
            uids = {grant.schedule}
        elif any(group["any_time"] for group in groups):
            return _ANY_TIME
        else:
            uids = {group["schedule"] for group in groups}
        return Hours(*combine(hours_of(r) for uid, r in self.schedules.items() if uid in uids))

    def _giving(self, uids: Iterable[str]) -> list[Record]:
        groups = (self.groups.get(uid) for uid in uids)
        return [group for group in groups if group and gives_access(group)]

    def is_within(self, grant: Grant, other: Grant) -> bool:
        named = {door for group in self.groups.values() for door in group["doors"] or ()}
        return all(
            _covers(self.hours(other, door), self.hours(grant, door)) for door in (None, *named)
        )


def after_group_change(granted: Granted, old: Record, new: Record) -> Granted:
    """A group that gains its first hours or doors limits its members to what their groups give."""
    if granted == "any_time" and gives_access(new) and not gives_access(old):
        return "groups"
    if granted == "schedule" and old["doors"] is None and new["doors"] is not None:
        return "groups"
    return granted


def _opens(group: Record, door: str | None) -> bool:
    if group["doors"] is None:
        return True
    return door is not None and folded(door) in map(folded, group["doors"])


def _covers(outer: Hours, inner: Hours) -> bool:
    if outer.weekly is None or inner.weekly is None:
        return outer.weekly is None

    def minutes(hours: Hours, day: object, weekday: int) -> set[int]:
        weekly = (window for window in hours.weekly or () if window.day == weekday)
        windows = dict[object, Iterable[Window]](hours.dated.items()).get(day, weekly)
        return {minute for window in windows for minute in range(window.start, window.end)}

    days = [(None, weekday) for weekday in range(7)]
    dates = [(day, day.weekday()) for day in {*outer.dated, *inner.dated}]
    return all(minutes(inner, *day) <= minutes(outer, *day) for day in (*days, *dates))
