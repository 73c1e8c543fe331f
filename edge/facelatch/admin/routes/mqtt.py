"""Setting up Home Assistant's broker."""

import tempfile
from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel, Field

from facelatch.admin.routes.forms import Body, IfMatch, Text, check_version, version_of
from facelatch.admin.state import Api
from facelatch.mqtt.broker import BrokerError, check_broker
from facelatch.mqtt.link_state import link_state
from facelatch.settings import Settings, SettingsError, load_settings, update_settings
from facelatch.settings.mqtt import MqttSettings

router = APIRouter(tags=["mqtt"])


class Broker(Body):
    host: Text
    port: int | None = None
    name: Text | None = None
    username: Text | None = None
    password: Text | None = Field(None, description="Null keeps it, if it goes where it did.")
    tls: bool = True
    certificate: str | None = Field(None, description="The PEM text of the broker's authority.")
    remote_unlock: bool = False


class Link(BaseModel):
    connected: bool
    message: str


@router.get("/mqtt")
def get_link(api: Api) -> Link:
    """Whether the bridge is connected to the broker now, and if not, why."""
    state = link_state(api.home)
    return Link(connected=state.connected, message=state.words)


@router.put("/mqtt", status_code=204)
def set_broker(broker: Broker, api: Api, if_match: IfMatch = None) -> None:
    """Try the broker, and save these settings only if it accepts them."""
    old = load_settings(api.home).mqtt
    check_version(if_match, version_of(old))
    keys = broker.model_dump(exclude={"certificate"})
    keys |= {"host": broker.host.strip(), "password": broker.password or ""}
    new = _changed(old, keys)
    if broker.password is None and _destination(new) == _destination(old):
        del keys["password"]
        new = _changed(old, keys)
    elif broker.password is None and new.username and old.password.get_secret_value():
        raise BrokerError("Type the password again, since where it goes has changed")
    if broker.certificate:
        pem = broker.certificate.encode("ascii", errors="ignore")
        _check_with_certificate(new, pem)
        api.home.write(api.home.broker_certificate, pem)
        keys["ca_certificate"] = str(api.home.broker_certificate)
    elif new != old.model_copy(update={"remote_unlock": False}):
        # Switching remote unlock off must not depend on the broker.
        check_broker(new)
    update_settings(api.home, {"mqtt": keys})
    remote = "on" if broker.remote_unlock else "off"
    api.record("mqtt_changed", f"{new.host}, remote unlock {remote}")


@router.delete("/mqtt", status_code=204)
def forget_broker(api: Api) -> None:
    """Remove the door from Home Assistant, and leave the network."""
    # Emptied, since a key that goes back to its default stays in the file as a comment.
    emptied = dict.fromkeys(["host", "username", "password", "ca_certificate"], "")
    update_settings(api.home, {"mqtt": {**emptied, "remote_unlock": False}})
    api.home.broker_certificate.unlink(missing_ok=True)
    api.record("mqtt_changed", "disconnected")


def _changed(old: MqttSettings, keys: dict[str, Any]) -> MqttSettings:
    values = {key: value for key, value in (dict(old) | keys).items() if value is not None}
    try:
        new = Settings.checked({"mqtt": values}).mqtt
    except SettingsError as error:
        words = str(error).removeprefix("mqtt: ").replace("mqtt.", "").replace("_", " ")
        raise BrokerError(words[:1].upper() + words[1:]) from None
    if not new.host:
        raise BrokerError("Give the broker's name or address")
    return new


def _destination(settings: MqttSettings) -> tuple[object, ...]:
    return settings.host, settings.broker_port, settings.tls, settings.username


def _check_with_certificate(settings: MqttSettings, pem: bytes) -> None:
    if b"-----BEGIN CERTIFICATE-----" not in pem:
        raise BrokerError("Paste the whole certificate, from its BEGIN line to its END line")
    with tempfile.NamedTemporaryFile(suffix=".pem") as trial:
        trial.write(pem)
        trial.flush()
        check_broker(settings.model_copy(update={"ca_certificate": trial.name}))
