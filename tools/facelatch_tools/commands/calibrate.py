"""facelatch-tools calibrate"""

from pathlib import Path

import click

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command("calibrate")
@click.argument("folders", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--out", required=True, type=_FILE, help="The weights file to write.")
@click.option("--weights", type=_FILE, help="By default, those that come with facelatch.")
@click.option("--embedding", type=_FILE, help="A TOML description of your own ONNX embedding.")
@click.option("--seed", default=0, type=click.IntRange(0), help="Decides each person's role.")
def command(
    folders: tuple[Path, ...], out: Path, weights: Path | None, embedding: Path | None, seed: int
) -> None:
    """Refit the thresholds and the cohort on your own faces, and keep the projections.

    Each of FOLDERS has one subfolder of photos per person, best taken by the door's camera.
    """
    from facelatch.system.files import check_folder_of
    from facelatch_tools.training.train import recalibrate
    from facelatch_tools.weights import Weights

    check_folder_of(out)
    fitted = recalibrate(
        Weights.load(weights), folders, embedding, seed, lambda line: click.echo(line, err=True)
    )
    fitted.save(out)
    own = f" --embedding {embedding}" if embedding else ""
    click.echo(f"Wrote {out}. Next: facelatch-tools export --weights {out}{own} --out door.bundle")
    click.echo(fitted.roster_sentence())
