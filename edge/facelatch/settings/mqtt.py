"""The [mqtt] section: the broker through which Home Assistant sees the door."""

import ipaddress
import re
from typing import Self

from pydantic import Field, SecretStr, field_validator, model_validator

from facelatch.settings.section import Section


class MqttSettings(Section):
    host: str = Field("", description="The broker's name or address. Empty means no MQTT.")
    port: int | None = Field(
        None, ge=1, le=65535, examples=[8883], description="Unless set: 8883, or 1883 without TLS."
    )
    username: str = Field("", max_length=200, description="The door's account at the broker.")
    password: SecretStr = Field(SecretStr(""), max_length=1000, description="Its password.")
    tls: bool = Field(True, description="Encrypt, and check the broker's certificate.")
    ca_certificate: str = Field(
        "",
        description="The path of the PEM certificate that signed the broker's. Empty means the "
        "system's authorities.",
    )
    name: str = Field(
        "Front door", min_length=1, max_length=60, description="The door's name in Home Assistant."
    )
    id: str = Field("door", description="Topics start facelatch/ID/. Give each door its own.")
    discovery_prefix: str = Field("homeassistant", description="As set in Home Assistant.")
    remote_unlock: bool = Field(
        False,
        description="Let Home Assistant unlock the door, and start or end a lockdown. So can "
        "anyone else whom the broker lets use the door's topics.",
    )

    @field_validator("host")
    @classmethod
    def _bare_host(cls, host: str) -> str:
        if host and not re.fullmatch(r"[\w-]{1,63}(\.[\w-]{1,63})*\.?", host, re.ASCII):
            try:
                ipaddress.ip_address(host)
            except ValueError:
                raise ValueError('write only the name, such as "homeassistant.local"') from None
        return host

    @field_validator("id", "discovery_prefix")
    @classmethod
    def _topic_word(cls, word: str) -> str:
        if not re.fullmatch(r"[A-Za-z0-9_-]{1,60}", word):
            raise ValueError("use only letters, digits, - and _")
        return word

    @model_validator(mode="after")
    def _whole_account(self) -> Self:
        if self.password.get_secret_value() and not self.username:
            raise ValueError("a password needs a username; set both")
        if self.remote_unlock and not self.username:
            raise ValueError("remote_unlock needs a broker with accounts; set a username")
        return self

    @property
    def broker_port(self) -> int:
        return self.port or (8883 if self.tls else 1883)
