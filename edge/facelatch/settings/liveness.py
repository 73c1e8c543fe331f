"""The [liveness] section. No setting here switches a check off."""

from pydantic import Field

from facelatch.settings.section import Section


class LivenessSettings(Section):
    answer_seconds: float = Field(
        default=1.4,
        ge=1.2,
        le=4,
        description="How long a visitor has to start turning after a prompt. The random pauses "
        "grow with it, so a longer time makes entry slower but no easier for a recording.",
    )
    steps: int = Field(
        default=4,
        ge=4,
        le=7,
        description="The length of a one-camera challenge. Each extra step takes about a second, "
        "and cuts a recording's chance of fitting to a third.",
    )
