"""Setup's questions about what hangs on which pin or port."""

from collections.abc import Callable, Mapping
from typing import Any, get_args

import click
from pydantic import TypeAdapter, ValidationError

from facelatch.errors import FacelatchError
from facelatch.home import Home
from facelatch.settings.model import Settings
from facelatch.settings.reader import ReaderSettings
from facelatch.settings.relay import SAFE_PINS, Active, Relay, unsafe_pin
from facelatch.settings.wiring import IoSettings, LockSettings, Pin

#: Where GPIO 2 to 27 lie on the 40-pin header. People mix up the two numberings.
_HEADER_POSITIONS = "3 5 7 29 31 26 24 21 19 23 32 33 8 10 36 11 12 35 38 40 15 16 18 22 37 13"
_ON_HEADER = dict(enumerate(_HEADER_POSITIONS.split(), start=2))

_WIEGAND = {"wiegand_d0": "the reader's D0", "wiegand_d1": "the reader's D1"}
#: Each optional part, with the settings that name its pins.
_PARTS = {
    "left and right LEDs, to show visitors where to turn": {
        "led_left": "the LED on the visitor's left",
        "led_right": "the LED on the visitor's right",
    },
    "a buzzer": {"buzzer": "the buzzer"},
    "green and red LEDs": {"led_green": "the green LED", "led_red": "the red LED"},
    "an exit button": {"exit_button": "the exit button"},
    "a door sensor": {"door_sensor": "the door sensor"},
    "a tamper switch": {"tamper": "the tamper switch"},
    "a doorbell": {"doorbell": "the doorbell"},
    "a fill light": {"fill_light": "the fill light"},
}


def ask_relay(current: LockSettings, io: IoSettings) -> Relay:
    active: Active = click.prompt(
        "Does the relay switch on when its input is high, or low? Its label or jumper says",
        type=click.Choice(list(SAFE_PINS), case_sensitive=False),
        default=current.active,
    )
    offered = current.pin if active == current.active else SAFE_PINS[active][0]
    taken = {pin: f"io.{name}" for name, pin in io.pins.items()}
    return Relay(_ask_pin("the relay", offered, taken, lambda pin: unsafe_pin(pin, active)), active)


def ask_reader(home: Home, current: Settings) -> tuple[str, dict[str, Any]]:
    """The kind of reader, and the changes to [reader]. An OSDP reader is given its key."""
    earlier = "osdp" if current.reader.osdp_port else "wiegand" if current.io.wiegand_d0 else "none"
    click.echo("An OSDP reader encrypts its wires. A Wiegand reader's can be tapped from outside.")
    kind = click.prompt(
        "Which kind of card reader or keypad?",
        type=click.Choice(["osdp", "wiegand", "none"], case_sensitive=False),
        default=earlier,
    )
    if kind != "osdp":
        return kind, {"osdp_port": None}
    answers = _ask_osdp(current.reader)
    reader = current.reader.model_copy(update=answers)
    paired = reader.model_dump() == current.reader.model_dump() and home.reader_key.exists()
    if paired and not click.confirm("  Is it a new reader, which needs this door's key?"):
        return kind, answers
    return (kind, answers) if _give_key(home, reader) else ask_reader(home, current)


def _ask_osdp(current: ReaderSettings) -> dict[str, Any]:
    speeds = get_args(ReaderSettings.model_fields["osdp_baud"].annotation)
    port = click.prompt("  Its serial port", default=current.osdp_port or "/dev/ttyUSB0")
    return {
        "osdp_port": port.strip().strip("\"'"),
        "osdp_address": click.prompt(
            "  Its address", type=click.IntRange(0, 126), default=current.osdp_address
        ),
        "osdp_baud": click.prompt(
            "  Its speed", type=click.Choice(speeds), default=current.osdp_baud
        ),
    }


def _give_key(home: Home, reader: ReaderSettings) -> bool:
    from facelatch.hardware.readers.osdp import pair_reader

    click.echo("  The key crosses the wires once, so be sure that nobody else is on them.")
    click.prompt(
        "  Put the reader in install mode, as its manual says, and press Enter",
        default="",
        show_default=False,
    )
    try:
        pair_reader(home, reader)
    except FacelatchError as error:
        click.echo(f"  {error}.")
        return False
    click.echo("  The reader has this door's own key.")
    return True


def ask_parts(current: IoSettings, relay: Relay, wiegand: bool) -> dict[str, int | None]:
    """The new [io] section."""
    pins: dict[str, int | None] = dict.fromkeys(IoSettings.model_fields)
    taken = {relay.pin: "the relay"}

    def ask_pins(lines: Mapping[str, str]) -> None:
        for name, label in lines.items():
            usual = (IoSettings.model_fields[name].examples or [])[0]
            pins[name] = pin = _ask_pin(label, current.pins.get(name, usual), taken)
            taken[pin] = label

    if wiegand:
        ask_pins(_WIEGAND)
    for part, lines in _PARTS.items():
        fitted = any(name in current.pins for name in lines)
        if click.confirm(f"Does the door have {part}?", default=fitted):
            ask_pins(lines)
    return pins


def ask_forced_alarm(current: bool | None, lock_kind: str) -> bool:
    """To the door sensor, leaving by the handle looks just like force."""
    return not click.confirm(
        "Do people leave by the inside handle, with no button? Then no forced-door alarm can sound",
        default=lock_kind == "strike" if current is None else not current,
    )


def _ask_pin(
    label: str,
    offered: int | None,
    taken: Mapping[int, str],
    objection: Callable[[int], str | None] = lambda pin: None,
) -> int:
    def checked(answer: object) -> int:
        number = str(answer).upper().strip().removeprefix("GPIO").removeprefix("BCM")
        try:
            pin: int = TypeAdapter(Pin).validate_python(number)
        except ValidationError:
            raise click.UsageError("give a GPIO (BCM) number from 2 to 27") from None
        if problem := objection(pin):
            raise click.UsageError(problem)
        if pin in taken:
            raise click.UsageError(f"GPIO {pin} is already used for {taken[pin]}")
        return pin

    default = None if offered in taken else offered
    pin: int = click.prompt(f"  GPIO number of {label}", default=default, value_proc=checked)
    click.echo(f"  GPIO {pin} is pin {_ON_HEADER[pin]} of the header.")
    return pin
