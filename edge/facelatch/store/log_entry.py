"""An entry of the log, in the forms in which it is written, read and sent."""

from typing import NamedTuple, Protocol

from facelatch.store import log_wording


class Loggable(Protocol):
    """What `Log.append` takes. The door's `Event` is one."""

    @property
    def time(self) -> float: ...
    @property
    def event(self) -> str: ...
    @property
    def reason(self) -> str: ...
    @property
    def person_id(self) -> int | None: ...
    @property
    def actor(self) -> str | None: ...
    @property
    def detail(self) -> str | None: ...


class Entry(NamedTuple):
    id: int
    time: float
    event: str
    #: A `Reason` code.
    reason: str
    person_id: int | None = None
    actor: str | None = None
    detail: str | None = None
    #: Their present name, or "Removed person 12".
    person: str | None = None
    #: The name of the door at which it happened; None outside a site.
    door: str | None = None

    @property
    def title(self) -> str:
        """What happened, such as "Refused"."""
        return log_wording.title(self.event)

    @property
    def text(self) -> str:
        """The reason in plain words."""
        return log_wording.explanation(self.event, self.reason)

    @property
    def explained(self) -> bool:
        """Whether `text` says more than `title` does."""
        return self.reason not in log_wording.OBVIOUS_REASONS


class DoorEntry(NamedTuple):
    """An entry on its way from a door to the office. Each home numbers people in its own way."""

    id: int
    time: float
    event: str
    reason: str
    person_uid: str | None
    actor: str | None
    detail: str | None
