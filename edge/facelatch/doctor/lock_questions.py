"""Setup's questions about the lock itself, and its test of the relay."""

from contextlib import closing
from typing import Any

import click

from facelatch.door.relay_test import pulse_relay
from facelatch.door.remote import in_lockdown
from facelatch.errors import FacelatchError
from facelatch.hardware.gpio import header_chip
from facelatch.hardware.relay import GpioLock
from facelatch.home import Home, current_user
from facelatch.settings.relay import SAFE_PINS, Active, Relay
from facelatch.settings.wiring import LockSettings

TEST_SECONDS = 2.0


class SetupStopped(FacelatchError):
    """The wiring is, or may be, unsafe."""

    def __init__(self, advice: str) -> None:
        super().__init__(f"{advice}, then run setup again. Nothing was saved")


def ask_lock(current: LockSettings) -> dict[str, Any]:
    """The [lock] section, but for the relay."""
    kind = click.prompt(
        "Is the lock an electric strike or a magnet?",
        type=click.Choice(["strike", "magnet"], case_sensitive=False),
        default=current.kind,
    )
    if kind == "magnet" and not click.confirm(
        "Do an exit button and an emergency switch cut the magnet's supply without the Pi?"
    ):
        raise SetupStopped("Leaving must never depend on software; wire them as in docs/install.md")
    question = (
        'Does its label say "continuous duty"? Only then can the door be held unlocked for hours'
        if kind == "strike"
        else "May an admin hold the door unlocked for hours? That does a magnet no harm"
    )
    as_before = current.continuous_duty and kind == current.kind
    return {"kind": kind, "continuous_duty": click.confirm(question, default=as_before)}


def confirm_relay(home: Home, relay: Relay, kind: str, current: LockSettings) -> None:
    """Test new wiring, and offer to test old."""
    try:
        header_chip()
    except FacelatchError as error:
        click.echo(f"The relay cannot be tested: {str(error).partition('; ')[0]}.")
        if not click.confirm("A wrong polarity holds the door open. Go on without the test?"):
            raise SetupStopped("Go to the Pi itself and use sudo") from None
        return
    if (current.kind, current.relay) == (kind, relay) and not click.confirm(
        "Test the relay again?"
    ):
        return
    # Asked before the pin is touched: with the wrong polarity, even its idle level unlocks.
    if home.path.exists() and in_lockdown(home):
        raise FacelatchError(
            "The relay cannot be tested in a lockdown; end it with: facelatch lockdown off"
        )
    click.echo("Testing the relay. Stand at the door, with a key in your pocket.")
    _confirm_locked(relay, kind)
    click.prompt(f"Press Enter to unlock it for {TEST_SECONDS:g} s", default="", show_default=False)
    pulse_relay(home, relay, TEST_SECONDS, current_user())
    if not click.confirm("Did it unlock, and then lock again?", default=None):
        raise SetupStopped("Check the relay's IN wire, its supply, and that 3.3 V can switch it")


def _confirm_locked(relay: Relay, kind: str) -> None:
    """Holds the pin at its idle level while the owner looks."""
    with closing(GpioLock(relay)):
        if not click.confirm("Is the relay off now, with its own light dark?", default=None):
            other: Active = "low" if relay.active == "high" else "high"
            raise SetupStopped(
                f"That relay is active-{other}, so the door may be unlocked. Switch the Pi off "
                f"now, and either set the relay's jumper to {relay.active} or move it to GPIO "
                f"{SAFE_PINS[other][0]} with its resistor pulling the other way"
            )
        if not click.confirm("Is the door locked?", default=None):
            contact = "NO" if kind == "strike" else "NC"
            raise SetupStopped(
                f"Check that the {kind} has power, through the relay's COM and {contact}"
            )
