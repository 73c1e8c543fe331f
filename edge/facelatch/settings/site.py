"""The [site] section: how this home reaches a site's server, and how long it may be cut off."""

import re

from pydantic import Field, field_validator

from facelatch.settings.section import Section

_ADDRESS = re.compile(r"([\w.-]{1,253}|\[[0-9a-fA-F:]{2,45}\]):([0-9]{1,5})", re.ASCII)


class SiteSettings(Section):
    stale_minutes: float = Field(
        15.0,
        gt=0,
        le=525_600,
        description="A door raises an alarm after this long without word from its office.",
    )
    max_offline_hours: float = Field(
        0.0,
        ge=0,
        le=87_600,
        description="A door lets nobody in after this long without word from its office. 0 means "
        "no limit.",
    )
    listen: str = Field(
        "",
        description='At the office, where its server listens, as "HOST:PORT". Empty means the '
        'address that "facelatch site create" was given.',
    )
    servers: list[str] = Field(
        [],
        max_length=9,
        description='At the office, NATS servers of your own, such as ["nats.example.org:4222"]; '
        "empty means that the office runs one. At a door, a new address for the site's server.",
    )
    ca_certificate: str = Field(
        "",
        description="The path of the PEM certificate that signed your own servers'. Empty means "
        "the system's authorities.",
    )

    @field_validator("listen")
    @classmethod
    def _address(cls, listen: str) -> str:
        return listen and parse_address(listen)

    @field_validator("servers")
    @classmethod
    def _addresses(cls, servers: list[str]) -> list[str]:
        return [parse_address(server) for server in servers]


def parse_address(text: str) -> str:
    """A server's address as "HOST:PORT", without any scheme before it. Raises `ValueError`."""
    address = re.sub(r"^(tls|nats)://", "", text.strip())
    if not (match := _ADDRESS.fullmatch(address)) or not 0 < int(match[2]) < 2**16:
        raise ValueError('write an address as HOST:PORT, such as "office.local:4222"')
    return address
