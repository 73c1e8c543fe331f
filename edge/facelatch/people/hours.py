"""The part of `facelatch.api.Facelatch` that keeps schedules and groups."""

from collections.abc import Sequence

from facelatch.errors import FacelatchError, Refusal
from facelatch.people.changes import KEEP, Changes, Keep
from facelatch.reasons import Reason
from facelatch.store.database import Stale
from facelatch.store.dated_hours import format_exceptions, parse_country, parse_exceptions
from facelatch.store.groups import Group, Schedule
from facelatch.store.hours import format_hours, parse_hours
from facelatch.store.names import clean_name, folded


class GroupsAndSchedules(Changes):
    """With `new`, a name that is taken is refused. With `version`, so is a stale save."""

    def schedules(self) -> list[Schedule]:
        return self.store.schedules.all()

    def find_schedule(self, name: str) -> Schedule | None:
        return next((one for one in self.schedules() if folded(one.name) == folded(name)), None)

    def set_schedule(
        self,
        name: str,
        hours: str | Keep = KEEP,
        *,
        exceptions: str | Keep | None = KEEP,
        holidays: str | Keep | None = KEEP,
        new: bool = False,
        version: int | None = None,
    ) -> Schedule:
        """Make or change a schedule. What is left out stays.

        `hours` is text such as "Mon-Fri 08:00-18:00; Sat 22:00-02:00", `exceptions` such as
        "2027-12-24 09:00-12:00; 2027-12-25 closed", and `holidays` a country such as "DE-BY".
        """
        with self._editing():
            old = self.find_schedule(name)
            _check_save("schedule", name, old, new, version)
            if hours is not KEEP:
                windows = parse_hours(hours)
            elif old:
                windows = old.windows
            else:
                raise FacelatchError('A new schedule needs hours, such as "Mon-Fri 08:00-18:00"')
            dated, country = (old.exceptions, old.holidays) if old else ({}, None)
            if exceptions is not KEEP:
                dated = parse_exceptions(exceptions or "")
            if holidays is not KEEP:
                country = parse_country(holidays) if holidays else None
            self.store.schedules.set(name, windows, dated, country)
            parts = [format_hours(windows), format_exceptions(dated)]
            parts.append(f"closed on the holidays of {country}" if country else "")
            self._log(
                "schedule_set", detail=f"{clean_name(name)}: {'; '.join(filter(None, parts))}"
            )
            return next(one for one in self.schedules() if folded(one.name) == folded(name))

    def remove_schedule(self, name: str) -> None:
        with self._editing():
            self.store.schedules.remove(name)
            self._log("schedule_removed", detail=name)

    def groups(self) -> list[Group]:
        return self.store.groups.all()

    def find_group(self, name: str) -> Group | None:
        return next((one for one in self.groups() if folded(one.name) == folded(name)), None)

    def set_group(
        self,
        name: str,
        schedule: str | Keep | None = KEEP,
        *,
        doors: Sequence[str] | Keep | None = KEEP,
        any_time: bool | Keep = KEEP,
        new: bool = False,
        version: int | None = None,
    ) -> Group:
        """Make or change a group. What is left out stays, and `doors=None` is every door.

        A label that is given doors and no schedule opens them at any time. A group whose schedule
        is taken away gives no hours, unless `any_time` grants them.
        """
        with self._editing():
            old = self.find_group(name)
            _check_save("group", name, old, new, version)
            old = old or Group(0, name, None, 0, None, False, 0)
            if schedule is KEEP:
                schedule = None if any_time is True else old.schedule
            if doors is KEEP:
                doors = old.doors
            if any_time is KEEP:
                was_label = old.doors is None and old.schedule is None
                any_time = old.any_time or (was_label and bool(doors))
            self.store.people.set_group(name, schedule, doors, any_time)
            hours = schedule or ("any time" if any_time else "no schedule")
            where = "" if doors is None else f"; doors: {', '.join(doors) or 'none'}"
            self._log("group_set", detail=f"{clean_name(name)}: {hours}{where}")
            return next(one for one in self.groups() if folded(one.name) == folded(name))

    def remove_group(self, name: str) -> None:
        with self._editing():
            self.store.groups.remove(name)
            self._log("group_removed", detail=name)


def _check_save(
    kind: str, name: str, old: Group | Schedule | None, new: bool, version: int | None
) -> None:
    if new and old:
        raise Refusal(Reason.NAME_TAKEN, f'There is a {kind} named "{old.name}" already')
    if version is not None and (old is None or old.version != version):
        raise Stale(f"The {kind} {clean_name(name)}")
