"""One connection to the broker, and plain words for why there is none."""

import ssl
import time
from collections.abc import Iterator
from contextlib import contextmanager

from paho.mqtt.client import Client, MQTTv5
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from facelatch.errors import FacelatchError
from facelatch.settings.mqtt import MqttSettings

KEEPALIVE_SECONDS = 10
ANSWER_SECONDS = 10.0


class BrokerError(FacelatchError):
    """The broker cannot be reached, or will not have us."""


@contextmanager
def connected(settings: MqttSettings, will: tuple[str, str] | None = None) -> Iterator[Client]:
    """A client that the broker has accepted. It does not reconnect; `loop_start` is up to you.

    Its id is the broker's choice and its session ends with it, so no queued message reaches it.
    """
    client = Client(CallbackAPIVersion.VERSION2, protocol=MQTTv5, reconnect_on_failure=False)
    if settings.username:
        client.username_pw_set(settings.username, settings.password.get_secret_value() or None)
    if settings.tls:
        client.tls_set_context(_trust(settings.ca_certificate))
    if will:
        client.will_set(*will, retain=True)
    try:
        _connect(client, settings)
        yield client
    finally:
        client.disconnect()
        client.loop_stop()


def check_broker(settings: MqttSettings) -> None:
    """Raises `BrokerError` unless these settings connect. Publishes nothing."""
    with connected(settings):
        pass


def _trust(ca_certificate: str) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=ca_certificate or None)
    except (OSError, ValueError):
        raise BrokerError(f"{ca_certificate} is not a readable PEM certificate") from None
    # Python 3.13 otherwise refuses the home-made authorities that most brokers have.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context


def _connect(client: Client, settings: MqttSettings) -> None:
    where = f"{settings.host}, port {settings.broker_port}"
    answers: list[ReasonCode] = []
    client.on_connect = lambda _client, _data, _flags, code, _properties: answers.append(code)
    try:
        client.connect(settings.host, settings.broker_port, KEEPALIVE_SECONDS, clean_start=True)
    except ssl.SSLCertVerificationError as error:
        raise BrokerError(
            f"The certificate of {where} is not trusted ({error.verify_message}); use the name "
            "that is on it, and give the certificate that signed it"
        ) from None
    except (ssl.SSLError, ConnectionResetError):
        raise BrokerError(f"{where} does not speak TLS; check the port") from None
    except OSError as error:
        raise BrokerError(f"Cannot reach {where}: {error.strerror or error}") from None
    deadline = time.monotonic() + ANSWER_SECONDS
    while not answers and time.monotonic() < deadline:
        if client.loop(0.1):
            break
    if not answers:
        raise BrokerError(f"{where} does not answer in MQTT 5; check the port, and TLS")
    if answers[0].is_failure:
        raise BrokerError(f"{where} refused ({answers[0]}); check the username and password")
