import click

from facelatch.door.relock_guard import guard_unless_service
from facelatch.home import Home


@click.command("run")
@click.option("--source", help="picamera2, a USB device, an rtsp:// address or a video file.")
@click.option("--second-source", help="A second camera or file, which makes prompts needless.")
@click.option(
    "--lock",
    type=click.Choice(["gpio", "simulated"]),
    default="gpio",
    help="The relay in the settings (the default), or the file simulated-lock in the home.",
)
@click.option(
    "--liveness",
    type=click.Choice(["on", "off"]),
    default="on",
    help="With off, identity alone decides, and a photo opens the door.",
)
@click.option("--fast", is_flag=True, help="Play a file without waiting, on its own clock.")
@click.option(
    "--keep-going",
    is_flag=True,
    help="Stay up even if the camera cannot start, as a service or a door with a reader does.",
)
@click.option("--json", "as_json", is_flag=True, help="Print each event as a line of JSON.")
@click.pass_obj
def command(
    home: Home,
    source: str | None,
    second_source: str | None,
    lock: str,
    liveness: str,
    fast: bool,
    keep_going: bool,
    as_json: bool,
) -> None:
    """Run the door.

    A video file, --fast and --liveness off all need --lock simulated.
    """
    simulated = lock == "simulated"
    # First, since the guard is a copy of this process and should be a small one.
    with guard_unless_service(home, simulated) as guard:
        from facelatch.door.options import Options
        from facelatch.door.running import run_door

        options = Options(source, simulated, liveness == "on", fast, keep_going, second_source)
        run_door(home, options, as_json, guard)
