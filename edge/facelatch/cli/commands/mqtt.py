import logging
import signal
import threading

import click

from facelatch.errors import FacelatchError
from facelatch.home import Home


@click.command("mqtt")
@click.option("--check", is_flag=True, help="Only try the broker, and say what is wrong.")
@click.pass_obj
def command(home: Home, check: bool) -> None:
    """Show the door in Home Assistant, through an MQTT broker.

    Runs until stopped, and stays off the network until the settings name a broker.
    """
    from facelatch.mqtt.bridge import run_bridge
    from facelatch.mqtt.broker import check_broker
    from facelatch.settings import load_settings

    if check:
        settings = load_settings(home).mqtt
        if not settings.host:
            raise FacelatchError(
                f"No broker is set; write its host under [mqtt] in {home.settings}"
            )
        check_broker(settings)
        click.echo(f"{settings.host} accepts the door.")
        return
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        # From a thread, since the handler may interrupt one who holds the event's lock.
        signal.signal(number, lambda *_: threading.Thread(target=stop.set).start())
    run_bridge(home, stop)
