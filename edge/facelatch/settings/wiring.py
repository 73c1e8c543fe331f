"""The [lock] and [io] sections: what hangs on which pin. Pins have their BCM numbers."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from facelatch.settings.relay import Active, Relay, unsafe_pin
from facelatch.settings.section import Section


def _on_header(pin: int) -> int:
    if not 2 <= pin <= 27:
        raise ValueError("use the pin's BCM number, from 2 to 27, not its place on the header")
    return pin


Pin = Annotated[int, AfterValidator(_on_header)]


class LockSettings(Section):
    kind: Literal["strike", "magnet"] = Field(
        "strike",
        description='"strike" hangs on the relay\'s normally open contact, and "magnet" on its '
        "normally closed one. Either way an idle relay means locked.",
    )
    pin: Pin | None = Field(None, examples=[17], description="The pin that drives the relay.")
    active: Active | None = Field(
        None,
        examples=["high"],
        description='The level that switches the relay on: "high" or "low". There is no default, '
        "because the wrong one holds the door open.",
    )
    continuous_duty: bool = Field(
        False,
        description="True if the lock's label says that it may stay unlocked for hours. Other "
        "strikes overheat. The door can be held unlocked only with this.",
    )

    @model_validator(mode="after")
    def _safe(self) -> Self:
        if (self.pin is None) != (self.active is None):
            raise ValueError('pin and active go together; set both, or run "facelatch setup"')
        if self.pin and self.active and (problem := unsafe_pin(self.pin, self.active)):
            raise ValueError(problem)
        return self

    @property
    def relay(self) -> Relay | None:
        return Relay(self.pin, self.active) if self.pin and self.active else None


def _pin(example: int, description: str) -> Pin | None:
    return Field(None, examples=[example], description=description)


class IoSettings(Section):
    exit_button: Pin | None = _pin(23, "A button to ground that unlocks from inside.")
    door_sensor: Pin | None = _pin(24, "A contact to ground that is closed while the door is shut.")
    tamper: Pin | None = _pin(25, "A contact to ground that is closed while the box is shut.")
    doorbell: Pin | None = _pin(16, "A button to ground.")
    wiegand_d0: Pin | None = _pin(20, "The reader's D0 line, shifted to 3.3 V.")
    wiegand_d1: Pin | None = _pin(21, "The reader's D1 line, shifted to 3.3 V.")
    led_left: Pin | None = _pin(12, "The LED on the visitor's left. Outputs are on when high.")
    led_right: Pin | None = _pin(13, "The LED on the visitor's right.")
    led_green: Pin | None = _pin(19, "Lit while the door is unlocked.")
    led_red: Pin | None = _pin(26, "Flashes for a refusal.")
    buzzer: Pin | None = _pin(18, "An active buzzer: one beep for left, two for right.")
    fill_light: Pin | None = _pin(22, "The driver of a lamp for faces in the dark.")

    @model_validator(mode="after")
    def _whole_reader(self) -> Self:
        if (self.wiegand_d0 is None) != (self.wiegand_d1 is None):
            raise ValueError("wiegand_d0 and wiegand_d1 go together; set both")
        return self

    @property
    def pins(self) -> dict[str, int]:
        return {name: pin for name, pin in self if pin is not None}
