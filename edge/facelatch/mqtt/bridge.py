"""Keeps the broker in step with the door, and passes on the commands that may be obeyed."""

import logging
import queue
import threading
from contextlib import closing, suppress

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.subscribeoptions import SubscribeOptions

from facelatch.core.events import Event
from facelatch.door.client import DoorClient
from facelatch.door.feed import following, status_of
from facelatch.door.remote import set_lockdown
from facelatch.errors import FacelatchError
from facelatch.home import Home
from facelatch.ipc.status import Status
from facelatch.mqtt.broker import BrokerError, connected
from facelatch.mqtt.link_state import CONNECTED, LinkStateFile
from facelatch.mqtt.tickets import Tickets
from facelatch.mqtt.topics import Offer, Topics
from facelatch.settings import Settings, SettingsError, load_settings
from facelatch.settings.mqtt import MqttSettings
from facelatch.vision.client import preview

ACTOR = "MQTT"
TICK_SECONDS = 0.5
LONGEST_RETRY_SECONDS = 10.0
MOST_WAITING = 1000

logger = logging.getLogger(__name__)


def run_bridge(home: Home, stop: threading.Event) -> None:
    """Connect, and reconnect for ever, following changes to the settings, until `stop` is set."""
    with closing(LinkStateFile(home)) as state:
        _stay_connected(home, stop, state)


def _stay_connected(home: Home, stop: threading.Event, state: LinkStateFile) -> None:
    said, delay = "", TICK_SECONDS
    while not stop.is_set():
        try:
            settings = load_settings(home)
            if not (host := settings.mqtt.host):
                raise SettingsError("No broker is set; name one in the web pages or under [mqtt]")
            will = Topics(settings.mqtt).availability, "offline"
            with connected(settings.mqtt, will) as client:
                logger.info("Connected to %s", host)
                said, delay = "", TICK_SECONDS
                Session(home, settings, client, state).run(stop)
            state.write("Connecting")
        except (BrokerError, SettingsError) as error:
            state.write(str(error))
            if str(error) != said:
                logger.warning(said := str(error))
            stop.wait(delay if isinstance(error, BrokerError) else 2 * TICK_SECONDS)
            delay = min(2 * delay, LONGEST_RETRY_SECONDS)


class Session:
    """One connection. Nothing outlives it: no ticket, no waiting command and no unsent event."""

    def __init__(
        self, home: Home, settings: Settings, client: Client, state: LinkStateFile
    ) -> None:
        self._home = home
        self._settings = settings.mqtt
        self._ring_picture = settings.door.ring_picture
        self._client = client
        self._state = state
        self._topics = Topics(settings.mqtt)
        self._unlock_tickets = Tickets()
        self._lockdown_tickets = Tickets(word="OFF")
        #: What the broker has been given to retain, by topic.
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
            self._client.subscribe(self._topics.lockdown_command, options=live)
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
        self._state.write(CONNECTED + self._settings.host)
        status = status_of(self._home)
        self._publish(self._topics.retained(status, self._offer(status)))
        waiting = []
        with suppress(queue.Empty):
            waiting.append(self._inbox.get(timeout=TICK_SECONDS))
            waiting += [self._inbox.get_nowait() for _ in range(self._inbox.qsize())]
        # Read just before obeying, so that switching remote unlock off takes effect at once.
        try:
            saved, readable = load_settings(self._home), True
            settings, self._ring_picture = saved.mqtt, saved.door.ring_picture
        except SettingsError:
            # The edit that broke the file may have been meant to do so, or to stop pictures.
            settings, readable = self._settings, False
            waiting = [item for item in waiting if not self._is_command(item)]
        if settings != self._settings:
            if _place(settings) != _place(self._settings):
                self._publish(self._topics.removal())
            return False
        for item in waiting:
            if readable and self._ring_picture and _is_ring(item):
                # Before the ring, so that an automation finds this visitor's picture.
                self._client.publish(self._topics.picture, self._picture())
            self._handle(item)
        return True

    def _offer(self, status: Status | None) -> Offer:
        lockdown = bool(status and status.lockdown)
        if not lockdown:
            self._lockdown_tickets.void()
        return Offer(
            door_sensor=bool(status and status.door_open is not None),
            ring_picture=self._ring_picture,
            unlock_command=self._unlock_tickets.current(),
            end_lockdown_command=self._lockdown_tickets.current() if lockdown else "OFF",
        )

    def _post(self, item: Event | MQTTMessage) -> None:
        with suppress(queue.Full):
            self._inbox.put_nowait(item)

    def _is_command(self, item: Event | MQTTMessage) -> bool:
        commands = self._topics.command, self._topics.lockdown_command
        return isinstance(item, MQTTMessage) and item.topic in commands

    def _handle(self, item: Event | MQTTMessage) -> None:
        if isinstance(item, Event):
            self._pass_on(item)
        elif self._is_command(item):
            try:
                self._obey(item)
            except FacelatchError as error:
                logger.warning("Could not obey a command: %s", error)
        elif item.payload == b"online":
            self._held.clear()

    def _pass_on(self, event: Event) -> None:
        if event.event == "lockdown_ended":
            self._lockdown_tickets.void()  # A ticket for one lockdown must not end the next.
        if news := self._topics.news(event):
            self._client.publish(*news)

    def _picture(self) -> bytes:
        """Empty if there is none, so that the last visitor is not shown for this one."""
        try:
            return preview(self._home).jpeg
        except FacelatchError as error:
            logger.warning("A ring has no picture: %s", error)
            return b""

    def _obey(self, command: MQTTMessage) -> None:
        for_lock = command.topic == self._topics.command
        tickets = self._unlock_tickets if for_lock else self._lockdown_tickets
        # Redeemed even when retained, since the broker now holds a copy for anyone to resend.
        fresh = tickets.redeem(bytes(command.payload))
        if command.retain:
            logger.warning("Ignored a retained command")
        elif for_lock and fresh:
            DoorClient(self._home).unlock(ACTOR)
        elif for_lock and command.payload == b"LOCK":
            DoorClient(self._home).lock(ACTOR)
        elif not for_lock and (fresh or command.payload == b"ON"):
            set_lockdown(self._home, not fresh, ACTOR)
        else:
            logger.warning("Ignored a command that lacks the current ticket")

    def _publish(self, wanted: dict[str, str]) -> None:
        for topic, payload in wanted.items():
            if self._held.get(topic) != payload:
                self._client.publish(topic, payload, retain=True)
                self._held[topic] = payload


def _is_ring(item: Event | MQTTMessage) -> bool:
    return isinstance(item, Event) and item.event == "doorbell"


def _place(settings: MqttSettings) -> tuple[str, str, str]:
    """Where the door's entities live. When that changes, the old ones are removed."""
    return settings.host, settings.id, settings.discovery_prefix
