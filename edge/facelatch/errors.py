"""The errors that reach users. Each message is one line: the cause, then the fix."""

from facelatch.reasons import Reason


class FacelatchError(Exception):
    """Something could not be done. Commands exit with 2."""


class Refusal(FacelatchError):
    """The input was understood and turned down, for a fixed reason. Commands exit with 1."""

    def __init__(self, reason: Reason, message: str | None = None) -> None:
        super().__init__(message or reason.text)
        self.reason = reason

    def __reduce__(self) -> tuple[type["Refusal"], tuple[Reason, str]]:
        return type(self), (self.reason, str(self))


class PhotoError(Refusal):
    """A file that cannot be read as a photo. Commands exit with 2."""


class PinBusy(FacelatchError):
    """Another program holds a GPIO line."""
