"""Keeps the broker in step with the door, and passes on the commands that may be obeyed."""

import logging
import queue
import threading
from contextlib import suppress

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.subscribeoptions import SubscribeOptions

from facelatch.core.events import Event
from facelatch.door.client import DoorClient
from facelatch.door.feed import following, status_of
from facelatch.errors import FacelatchError
from facelatch.home import Home
from facelatch.mqtt.broker import BrokerError, connected
from facelatch.mqtt.tickets import Tickets
from facelatch.mqtt.topics import Topics
from facelatch.settings import SettingsError, load_settings
from facelatch.settings.mqtt import MqttSettings

ACTOR = "MQTT"
TICK_SECONDS = 0.5
LONGEST_RETRY_SECONDS = 10.0
MOST_WAITING = 1000

logger = logging.getLogger(__name__)


def run_bridge(home: Home, stop: threading.Event) -> None:
    """Connect, and reconnect for ever, following changes to the settings, until `stop` is set."""
    said, delay = "", TICK_SECONDS
    while not stop.is_set():
        try:
            settings = load_settings(home).mqtt
            if not settings.host:
                raise SettingsError("No broker is set; name one in the web pages or under [mqtt]")
            topics = Topics(settings)
            with connected(settings, will=(topics.availability, "offline")) as client:
                logger.info("Connected to %s", settings.host)
                said, delay = "", TICK_SECONDS
                Session(home, settings, client).run(stop)
        except (BrokerError, SettingsError) as error:
            if str(error) != said:
                logger.warning(said := str(error))
            stop.wait(delay if isinstance(error, BrokerError) else 2 * TICK_SECONDS)
            delay = min(2 * delay, LONGEST_RETRY_SECONDS)


class Session:
    """One connection. Nothing outlives it: no ticket, no waiting command and no unsent event."""

    def __init__(self, home: Home, settings: MqttSettings, client: Client) -> None:
        self._home = home
        self._settings = settings
        self._client = client
        self._topics = Topics(settings)
        self._tickets = Tickets()
        self._held: dict[str, str] = {}
        self._inbox: queue.Queue[Event | MQTTMessage] = queue.Queue(MOST_WAITING)

    def run(self, stop: threading.Event) -> None:
        """Returns on `stop` or when the settings change; raises if the broker goes."""
        self._client.on_message = lambda _client, _data, message: self._post(message)
        # Old retained messages are not sent, and those retained from now on arrive marked.
        live = SubscribeOptions(
            retainAsPublished=True, retainHandling=SubscribeOptions.RETAIN_DO_NOT_SEND
        )
        self._client.subscribe(self._topics.home_assistant_status, options=live)
        if self._settings.remote_unlock:
            self._client.subscribe(self._topics.command, options=live)
        self._client.loop_start()
        try:
            with following(self._home, self._post):
                while not stop.is_set() and self._step():
                    pass
        finally:
            # A goodbye cancels the last will. A topic that was removed stays so.
            if self._held.get(self._topics.availability) != "":
                self._publish({self._topics.availability: "offline"})

    def _step(self) -> bool:
        if not self._client.is_connected():
            raise BrokerError(f"Lost {self._settings.host}; reconnecting")
        self._publish(self._topics.retained(status_of(self._home), self._tickets.current()))
        waiting = []
        with suppress(queue.Empty):
            waiting.append(self._inbox.get(timeout=TICK_SECONDS))
            waiting += [self._inbox.get_nowait() for _ in range(self._inbox.qsize())]
        # Read just before obeying, so that switching remote unlock off takes effect at once.
        try:
            settings = load_settings(self._home).mqtt
        except SettingsError:
            # The edit that broke the file may have been meant to do so.
            settings = self._settings
            waiting = [item for item in waiting if not self._is_command(item)]
        if settings != self._settings:
            if _place(settings) != _place(self._settings):
                self._publish(self._topics.removal())
            return False
        for item in waiting:
            self._handle(item)
        return True

    def _post(self, item: Event | MQTTMessage) -> None:
        with suppress(queue.Full):
            self._inbox.put_nowait(item)

    def _is_command(self, item: Event | MQTTMessage) -> bool:
        return isinstance(item, MQTTMessage) and item.topic == self._topics.command

    def _handle(self, item: Event | MQTTMessage) -> None:
        if isinstance(item, Event):
            if news := self._topics.news(item):
                self._client.publish(*news)
        elif self._is_command(item):
            self._obey(item)
        elif item.payload == b"online":
            self._held.clear()

    def _obey(self, command: MQTTMessage) -> None:
        door = DoorClient(self._home)
        try:
            # Redeemed even when retained, since the broker now holds a copy for anyone to resend.
            fresh = self._tickets.redeem(bytes(command.payload))
            if command.retain:
                logger.warning("Ignored a retained command")
            elif fresh:
                door.unlock(ACTOR)
            elif command.payload == b"LOCK":
                door.lock(ACTOR)
            else:
                logger.warning("Ignored a command that is not the lock's current payload_unlock")
        except FacelatchError as error:
            logger.warning("Could not obey a command: %s", error)

    def _publish(self, wanted: dict[str, str]) -> None:
        for topic, payload in wanted.items():
            if self._held.get(topic) != payload:
                self._client.publish(topic, payload, retain=True)
                self._held[topic] = payload


def _place(settings: MqttSettings) -> tuple[str, str, str]:
    """Where the door's entities live. When that changes, the old ones are removed."""
    return settings.host, settings.id, settings.discovery_prefix
