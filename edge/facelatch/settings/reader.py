"""The [reader] section. A Wiegand reader's pins are under [io]."""

from typing import Literal

from pydantic import Field

from facelatch.settings.section import Section


class ReaderSettings(Section):
    osdp_port: str = Field(
        default="",
        description='The serial port of an OSDP reader, such as "/dev/ttyUSB0". "facelatch setup" '
        "gives the reader its key.",
    )
    osdp_address: int = Field(default=0, ge=0, le=126, description="That reader's address.")
    osdp_baud: Literal[9600, 19200, 38400, 57600, 115200, 230400] = Field(
        default=9600, description="Its speed."
    )
    pin_bits: Literal[26, 32, 34, 37] | None = Field(
        default=None,
        examples=[34],
        description="For a keypad that sends a whole PIN as one frame: that frame's length. "
        "Frames of this length are then PINs, and never cards.",
    )
