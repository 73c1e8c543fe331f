"""Asks this home's running link, over its local socket."""

import time
from typing import Any

from facelatch.errors import FacelatchError, Refusal
from facelatch.home import Home
from facelatch.ipc import sockets
from facelatch.ipc.framing import Channel, Message
from facelatch.reasons import Reason

_LONGEST_ANSWER = 2**24


class LinkRequest(Message, frozen=True):
    """The name "doors" asks how the doors are doing. Any other is a command for `door_id`."""

    name: str
    #: By the monotonic clock.
    sent: float
    door_id: str
    details: dict[str, Any]


class LinkAnswer(Message, frozen=True):
    outcome: dict[str, Any]


class LinkUnavailable(FacelatchError):
    """The link is not running, or does not answer."""


def ask_link(home: Home, name: str, seconds: float, door_id: str = "", **details: object) -> Any:
    try:
        connection = sockets.connect(home.site_socket, seconds)
        with Channel[LinkAnswer](connection, LinkAnswer, _LONGEST_ANSWER) as channel:
            channel.send(LinkRequest(name, time.monotonic(), door_id, details))
            if not (answer := channel.receive(seconds)):
                raise TimeoutError
    except OSError:
        raise LinkUnavailable(
            'The site\'s link is not running here; start "facelatch site run"'
        ) from None
    return result_of(answer.outcome)


def result_of(answer: dict[str, Any]) -> Any:
    """An answer's result. Raises the error that it carries instead, if it does."""
    if "refused" in answer:
        raise Refusal(Reason(answer["refused"]), answer["error"])
    if "error" in answer:
        raise FacelatchError(answer["error"])
    return answer["result"]
