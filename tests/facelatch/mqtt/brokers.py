"""A real mosquitto on loopback, and a client that plays Home Assistant."""

import getpass
import json
import os
import shutil
import socket
import subprocess

from paho.mqtt.client import Client, MQTTv311
from paho.mqtt.enums import CallbackAPIVersion

from facelatch.admin.tls import ensure_certificate
from facelatch.home import Home
from tests.facelatch.door.harness import eventually

USERNAME, PASSWORD = "door", "broker pässword"
PROGRAM = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Broker:
    """Asks for a password, speaks TLS on one port, and remembers through restarts."""

    def __init__(self, folder):
        keys = Home(folder)
        ensure_certificate(keys)
        self.certificate = keys.tls_certificate
        self.port, self.plain_port = free_port(), free_port()
        passwords = folder / "passwords"
        subprocess.run(["mosquitto_passwd", "-b", "-c", passwords, USERNAME, PASSWORD], check=True)
        self._config = folder / "mosquitto.conf"
        self._config.write_text(
            f"user {getpass.getuser()}\nlog_dest none\npassword_file {passwords}\n"
            f"persistence true\npersistence_location {folder}/\n"
            f"listener {self.plain_port} 127.0.0.1\nlistener {self.port} 127.0.0.1\n"
            f"certfile {keys.tls_certificate}\nkeyfile {keys.tls_key}\n"
        )
        self.settings = {
            "host": "127.0.0.1",
            "port": self.port,
            "username": USERNAME,
            "password": PASSWORD,
            "ca_certificate": str(self.certificate),
        }
        self.start()

    def start(self):
        self._process = subprocess.Popen([PROGRAM, "-c", self._config])
        eventually(self._listening)

    def stop(self):
        self._process.terminate()
        self._process.wait()

    def _listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class HomeAssistant:
    """Hears every topic, and like the real one learns the door's from discovery alone."""

    def __init__(self, broker):
        self.heard = []
        self._client = Client(CallbackAPIVersion.VERSION2, protocol=MQTTv311)
        self._client.username_pw_set(USERNAME, PASSWORD)
        self._client.reconnect_delay_set(0.05, 0.05)
        self._client.on_connect = lambda client, *_: client.subscribe("#")
        self._client.on_message = self._hear
        subscribed = []
        self._client.on_subscribe = lambda *_: subscribed.append(True)
        self._client.connect("127.0.0.1", broker.plain_port)
        self._client.loop_start()
        eventually(lambda: subscribed)

    def _hear(self, _client, _data, message):
        self.heard.append((message.topic, message.payload.decode(errors="replace")))

    def close(self):
        self._client.disconnect()
        self._client.loop_stop()

    def publish(self, topic, payload, **options):
        self._client.publish(topic, payload, qos=1, **options).wait_for_publish(30)

    def history(self, topic):
        return [payload for name, payload in self.heard if name == topic]

    def entities(self):
        """Each entity's description, by names such as "lock.lock"."""
        return {
            f"{topic.split('/')[1]}.{topic.split('/')[2].split('_', 2)[2]}": json.loads(payload)
            for topic, payload in dict(self.heard).items()
            if topic.endswith("/config") and payload
        }

    def state(self, name):
        """As Home Assistant would show it; None for an entity that it does not know."""
        if not (entity := self.entities().get(name)):
            return None
        latest = dict(self.heard)
        online = latest.get(entity["availability_topic"]) == "online"
        return latest.get(entity["state_topic"]) if online else "unavailable"

    def events(self, name):
        return [json.loads(text) for text in self.history(self.entities()[name]["state_topic"])]

    def unlock_command(self):
        lock = self.entities()["lock.lock"]
        return lock["command_topic"], lock["payload_unlock"]
