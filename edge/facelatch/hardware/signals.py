"""What the LEDs and the buzzer do for each event."""

import math
from collections.abc import Mapping

from facelatch.core.events import Event
from facelatch.reasons import Reason

#: For each output, the spans in which it is on, in seconds from the event.
Pattern = Mapping[str, tuple[tuple[float, float], ...]]


def _pulses(count: int, on: float, off: float) -> tuple[tuple[float, float], ...]:
    return tuple((i * (on + off), i * (on + off) + on) for i in range(count))


# A prompt goes out by itself if vision never ends it.
_STEADY = ((0.0, 15.0),)
_PROMPTS: dict[Reason, Pattern] = {
    Reason.LOOK_AT_CAMERA: {"led_left": _STEADY, "led_right": _STEADY},
    Reason.TURN_LEFT: {"led_left": _STEADY, "buzzer": _pulses(1, 0.08, 0)},
    Reason.TURN_RIGHT: {"led_right": _STEADY, "buzzer": _pulses(2, 0.08, 0.08)},
    Reason.PROMPT_ENDED: {},
}
_HINT: Pattern = {"led_left": _pulses(15, 0.5, 0.5), "led_right": _pulses(15, 0.5, 0.5)}
_GRANTED: Pattern = {"led_green": ((0.0, math.inf),), "buzzer": _pulses(1, 0.5, 0)}
_WOULD_GRANT: Pattern = {"led_green": _pulses(2, 0.3, 0.2)}
_MORE_NEEDED: Pattern = {"led_green": _pulses(20, 0.1, 0.4)}
_DENIED: Pattern = {"led_red": _pulses(4, 0.25, 0.15), "buzzer": _pulses(4, 0.25, 0.15)}
_SIREN: Pattern = {"led_red": _pulses(90, 1.0, 1.0), "buzzer": _pulses(90, 1.0, 1.0)}
_LOUD_ALARMS = {Reason.HELD_OPEN, Reason.FORCED_OPEN, Reason.TAMPER, Reason.READER_TAMPER}


class Signals:
    """Three patterns play at once: the prompt, the latest outcome and the siren."""

    def __init__(self) -> None:
        self.fill_light = False
        self._playing: dict[str, tuple[float, Pattern]] = {}
        self._loud: set[Reason] = set()

    def show(self, event: Event, now: float) -> None:
        match event.event:
            case "prompt":
                self._playing["prompt"] = now, _PROMPTS.get(event.reason, _HINT)
            case "unlocked":
                self._playing["lock"] = now, _GRANTED
                self._playing.pop("outcome", None)
            case "locked":
                self._playing.pop("lock", None)
            case "would_unlock":
                self._playing["outcome"] = now, _WOULD_GRANT
            case "denied":
                half_way = event.reason in (Reason.SECOND_FACTOR_NEEDED, Reason.NOT_TURNED)
                self._playing["outcome"] = now, _MORE_NEEDED if half_way else _DENIED
            case "alarm" if event.reason in _LOUD_ALARMS:
                self._loud.add(event.reason)
                self._playing["siren"] = now, _SIREN
            case "alarm_cleared":
                self._loud.discard(event.reason)
                if not self._loud:
                    self._playing.pop("siren", None)

    def lit(self, now: float) -> set[str]:
        on = {name for name, start, end in self._spans() if start <= now < end}
        return on | {"fill_light"} if self.fill_light else on

    def next_change(self, now: float) -> float:
        moments = (moment for _, *span in self._spans() for moment in span if moment > now)
        return min(moments, default=math.inf)

    def _spans(self) -> list[tuple[str, float, float]]:
        return [
            (name, began + start, began + end)
            for began, pattern in self._playing.values()
            for name, spans in pattern.items()
            for start, end in spans
        ]
