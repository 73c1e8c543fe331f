"""facelatch-tools condition"""

from pathlib import Path

import click

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command("condition")
@click.argument("folders", nargs=-1, required=True, type=_FOLDER)
@click.option("--door", multiple=True, type=_FOLDER, help="As in train.")
@click.option("--bundle", required=True, type=Path, help="A bundle that has an embedding.")
@click.option("--out", required=True, type=click.Path(dir_okay=False, path_type=Path))
def command(folders: tuple[Path, ...], door: tuple[Path, ...], bundle: Path, out: Path) -> None:
    """Rebuild the network that refuses inverted, covered and ruined faces.

    The result replaces edge/facelatch/face/condition.npz.
    """
    from facelatch.system.files import write_atomically
    from facelatch_tools.training import split
    from facelatch_tools.training.condition import examples, fit_condition
    from facelatch_tools.training.train import read_samples
    from facelatch_tools.weights import pack_arrays

    roles = read_samples(folders, split.TRAINING, 0, click.echo)
    samples = roles[split.Role.FITTING] + roles[split.Role.COHORT]
    if door:
        samples += read_samples(door, split.HALF_AT_DOOR, 0, click.echo)[split.Role.DOOR]
    made = examples(samples, bundle, seed=0)
    write_atomically(out, pack_arrays(fit_condition(made, seed=0)), mode=0o644)
    click.echo(f"Wrote {out} from {len(made):,} pictures")
