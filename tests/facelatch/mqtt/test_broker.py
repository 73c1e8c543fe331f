import pytest

from facelatch.mqtt.broker import BrokerError, check_broker
from facelatch.mqtt.topics import ALARMS
from facelatch.reasons import Reason
from facelatch.settings import Settings, SettingsError, load_settings
from facelatch.settings.mqtt import MqttSettings
from tests.facelatch.mqtt.brokers import PASSWORD, USERNAME, free_port


def test_each_mistake_is_named(broker):
    check_broker(MqttSettings(**broker.settings))
    mistakes = {
        "check the username and password": {"password": "wrong"},
        "is not trusted": {"ca_certificate": ""},
        "not a readable PEM": {"ca_certificate": __file__},
        "does not speak TLS": {"port": broker.plain_port},
        "check the port, and TLS": {"tls": False},
        "Cannot reach": {"port": free_port()},
    }
    for words, mistake in mistakes.items():
        with pytest.raises(BrokerError, match=words):
            check_broker(MqttSettings(**broker.settings | mistake))


@pytest.mark.parametrize(
    "values",
    [
        {"host": "mqtt://broker"},
        {"host": "broker:1883"},
        {"id": "front/#"},
        {"password": "secret"},
        {"remote_unlock": True},
    ],
)
def test_unusable_settings_are_refused(values):
    with pytest.raises(SettingsError):
        Settings.checked({"mqtt": values})


def test_every_fault_is_an_entity():
    assert {reason for reason in Reason if reason.endswith("_fault")} <= ALARMS.keys()


def test_the_pages_save_a_broker_only_if_it_connects(admin, home, broker):
    form = {"host": "127.0.0.1", "port": broker.port, "username": USERNAME, "password": PASSWORD}
    assert "not trusted" in admin.put("/api/mqtt", json=form).json()["message"]
    assert not load_settings(home).mqtt.host

    pasted = broker.certificate.read_text().replace("\n", "\r\n")
    assert admin.put("/api/mqtt", json=form | {"certificate": pasted}).status_code == 204
    assert PASSWORD not in admin.get("/settings").text
    form["password"] = None
    assert admin.put("/api/mqtt", json=form | {"remote_unlock": True}).status_code == 204
    check_broker(load_settings(home).mqtt)

    elsewhere = form | {"port": broker.plain_port, "tls": False}
    assert "password" in admin.put("/api/mqtt", json=elsewhere).json()["message"]
    broker.stop()
    assert admin.put("/api/mqtt", json=form).status_code == 204
    assert not load_settings(home).mqtt.remote_unlock
    assert admin.delete("/api/mqtt").status_code == 204
    assert PASSWORD not in home.settings.read_text()
