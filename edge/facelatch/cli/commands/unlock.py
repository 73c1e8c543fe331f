import click

from facelatch.door.client import DoorClient
from facelatch.errors import Refusal
from facelatch.home import Home, current_user
from facelatch.reasons import Reason


@click.command("unlock")
@click.option("--for", "duration", metavar="TIME", help='Hold it unlocked, as in 3h or "90 min".')
@click.pass_obj
def command(home: Home, duration: str | None) -> None:
    """Unlock the running door for the usual time.

    --for needs continuous_duty = true under [lock]. "facelatch lock" ends it early.
    """
    seconds = None
    if duration is not None:
        from facelatch.store.moments import parse_duration

        seconds = parse_duration(duration)
    if not DoorClient(home).unlock(current_user(), seconds):
        raise Refusal(Reason.REMOTE, "The door stays locked in a dry run or a test")
    click.echo("Unlocked" if duration is None else f"Held unlocked for {duration}")
