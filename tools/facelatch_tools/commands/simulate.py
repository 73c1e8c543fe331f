"""facelatch-tools simulate"""

import json
from collections.abc import Callable
from pathlib import Path

import click

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
_PARTS = ("members", "photos", "spoofs", "screens", "loops", "turn", "pairs", "pair-attacks")


@click.command()
@click.argument("people", nargs=-1, type=_FOLDER)
@click.option("--bundle", required=True, type=_FILE, help="The bundle to test.")
@click.option("--heads", type=_FOLDER, help="Real heads, photographed in steps of 15 degrees.")
@click.option(
    "--second-camera", type=_FOLDER, help="The first PEOPLE folder through another camera."
)
@click.option("--spoofs", multiple=True, type=_FOLDER, help="Prints and screens of those people.")
@click.option("--turn", type=_FILE, help="A clip of a real head turn, to check the renderer on.")
@click.option("--groups", type=_FILE, help="A CSV file with name, and sex, ethnicity or group.")
@click.option("--only", multiple=True, type=click.Choice(_PARTS), help="Run just these parts.")
@click.option(
    "--visits", default=200, show_default=True, type=click.IntRange(1, 10**6), help="For each part."
)
@click.option("--seed", default=0, show_default=True, help="The same seed gives the same visits.")
@click.option(
    "--rate",
    default=30,
    show_default=True,
    type=click.IntRange(1, 60),
    help="Frames a second, for --heads.",
)
@click.option("--json", "as_json", is_flag=True, help="With --heads, print a line for each visit.")
def command(
    people: tuple[Path, ...],
    bundle: Path,
    heads: Path | None,
    second_camera: Path | None,
    spoofs: tuple[Path, ...],
    turn: Path | None,
    groups: Path | None,
    only: tuple[str, ...],
    visits: int,
    seed: int,
    rate: int,
    as_json: bool,
) -> None:
    """Send simulated members and attackers through the door loop.

    In each PEOPLE folder a subfolder, photo or clip is one person, and all are enrolled. Spoofs
    are laid out alike, under their victims' names. Prints Markdown tables.

    With --heads instead, real heads answer the one-camera challenge, or with "--only pairs" stand
    before two cameras. Each has a subfolder of photos named like series1_tilt+0_pan-15.jpg, and
    is enrolled from one series to visit in the other.
    """
    if bool(people) == bool(heads):
        raise click.UsageError("Give either PEOPLE folders or --heads")
    if heads:
        if set(only) - {"pairs"}:
            raise click.UsageError("The only part that goes with --heads is pairs")
        _heads(bundle, heads, visits, seed, bool(only), rate, as_json)
        return
    if as_json:
        raise click.UsageError("--json needs --heads")
    lacking = {"spoofs": not spoofs, "screens": not spoofs, "turn": not turn}
    if any(lacking.get(part) for part in only):
        raise click.UsageError("The parts spoofs and screens need --spoofs, and turn needs --turn")

    from facelatch_tools.simulation.report import Simulation

    simulation = Simulation(bundle, people, visits, seed)
    tables: dict[str, Callable[[], str | None]] = {
        "members": lambda: simulation.members(groups),
        "photos": simulation.photos,
        "spoofs": lambda: simulation.spoofs(spoofs),
        "screens": lambda: simulation.screens(spoofs),
        "loops": simulation.loops,
        "turn": lambda: simulation.turn(turn) if turn else None,
        "pairs": lambda: simulation.pairs(second_camera),
        "pair-attacks": lambda: simulation.pair_attacks(spoofs),
    }
    for part in only or _PARTS:
        if not lacking.get(part):
            click.echo(tables[part]())


def _heads(
    bundle: Path, folder: Path, visits: int, seed: int, paired: bool, rate: int, as_json: bool
) -> None:
    from facelatch_tools.simulation.heads import visit_heads
    from facelatch_tools.simulation.report import heads_table

    played = visit_heads(bundle, folder, visits, seed, paired, rate)
    if as_json:
        for visit in played:
            click.echo(json.dumps(visit._asdict()))
    else:
        click.echo(heads_table(list(played)))
