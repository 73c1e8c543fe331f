"""Setup's questions about what hangs on which pin, and its test of the relay."""

import signal
import time
from collections.abc import Callable, Mapping
from contextlib import closing

import click
from pydantic import TypeAdapter, ValidationError

from facelatch.errors import FacelatchError
from facelatch.hardware.relay import GpioLock
from facelatch.settings.relay import SAFE_PINS, Active, Relay, unsafe_pin
from facelatch.settings.wiring import IoSettings, LockSettings, Pin

TEST_SECONDS = 2.0

#: Where GPIO 2 to 27 lie on the 40-pin header. People mix up the two numberings.
_HEADER_POSITIONS = "3 5 7 29 31 26 24 21 19 23 32 33 8 10 36 11 12 35 38 40 15 16 18 22 37 13"
_ON_HEADER = dict(enumerate(_HEADER_POSITIONS.split(), start=2))

#: Each optional part, with the settings that name its pins.
_PARTS = {
    "a card reader or keypad (Wiegand)": {"wiegand_d0": "D0", "wiegand_d1": "D1"},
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


class SetupStopped(FacelatchError):
    def __init__(self, advice: str) -> None:
        super().__init__(f"{advice}, then run setup again. Nothing was saved")


def ask_lock_kind(current: LockSettings) -> str:
    kind: str = click.prompt(
        "Is the lock an electric strike or a magnet?",
        type=click.Choice(["strike", "magnet"], case_sensitive=False),
        default=current.kind,
    )
    if kind == "magnet" and not click.confirm(
        "Do an exit button and an emergency switch cut the magnet's supply without the Pi?"
    ):
        raise SetupStopped("Leaving must never depend on software; wire them as in docs/install.md")
    return kind


def ask_relay(current: LockSettings, io: IoSettings) -> Relay:
    active: Active = click.prompt(
        "Does the relay switch on when its input is high, or low? Its label or jumper says",
        type=click.Choice(list(SAFE_PINS), case_sensitive=False),
        default=current.active,
    )
    offered = current.pin if active == current.active else SAFE_PINS[active][0]
    taken = {pin: f"io.{name}" for name, pin in io.pins.items()}
    return Relay(_ask_pin("the relay", offered, taken, lambda pin: unsafe_pin(pin, active)), active)


def ask_parts(current: IoSettings, relay: Relay) -> dict[str, int | None]:
    """The new [io] section."""
    pins: dict[str, int | None] = {}
    taken = {relay.pin: "the relay"}
    for part, lines in _PARTS.items():
        present = click.confirm(
            f"Does the door have {part}?", default=any(n in current.pins for n in lines)
        )
        for name, label in lines.items():
            pins[name] = None
            if present:
                offered = (
                    current.pins.get(name) or (IoSettings.model_fields[name].examples or [])[0]
                )
                pins[name] = pin = _ask_pin(label, offered, taken)
                taken[pin] = label
    return pins


def try_relay(relay: Relay, kind: str) -> None:
    """Raises `SetupStopped` unless the owner saw the door stay locked, unlock and lock again."""
    with closing(GpioLock(relay)) as lock:
        if click.confirm("Is the relay off now, with its own light dark?", default=None):
            _try_unlocking(lock, kind)
            return
    # The pin keeps its level, and that level has just been seen to switch the relay on.
    other: Active = "low" if relay.active == "high" else "high"
    GpioLock(Relay(relay.pin, other)).close()
    raise SetupStopped(
        f"That relay is active-{other}. Switch the Pi off, and either set its jumper to "
        f"{relay.active} or move it to GPIO {SAFE_PINS[other][0]} with its resistor pulling the "
        "other way"
    )


def _try_unlocking(lock: GpioLock, kind: str) -> None:
    if not click.confirm("Is the door locked?", default=None):
        contact = "NO" if kind == "strike" else "NC"
        raise SetupStopped(
            f"Check that the {kind} has power, through the relay's COM and {contact}"
        )
    click.prompt(f"Press Enter to unlock it for {TEST_SECONDS:g} s", default="", show_default=False)
    # Neither Ctrl-Z nor a dropped connection may leave it unlocked.
    held_back = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    try:
        lock.drive(True)
        time.sleep(TEST_SECONDS)
    finally:
        lock.drive(False)
        signal.pthread_sigmask(signal.SIG_SETMASK, held_back)
    if not click.confirm("Did it unlock, and then lock again?", default=None):
        raise SetupStopped("Check the relay's IN wire, its supply, and that 3.3 V can switch it")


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
