"""facelatch-tools export"""

from pathlib import Path

import click

from facelatch_tools.profiles import PROFILES

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command("export")
@click.option("--out", required=True, type=_FILE, help="The bundle to write.")
@click.option(
    "--weights",
    type=_FILE,
    help="From train or calibrate. By default, facelatch's own.",
)
@click.option(
    "--profile",
    type=click.Choice(list(PROFILES)),
    default="door",
    show_default=True,
    help="classic leaves out the neural embedding, and always needs a card or PIN too.",
)
@click.option("--embedding", type=_FILE, help="A TOML description of your own ONNX embedding.")
def command(out: Path, weights: Path | None, profile: str, embedding: Path | None) -> None:
    """Write the one file that a door needs."""
    from facelatch_tools.export import export

    bundle = export(
        out, profile, weights, lambda line: click.echo(f"Warning: {line}", err=True), embedding
    )
    click.echo(f"Wrote {out}: {profile} profile, {out.stat().st_size / 1e6:.1f} MB, id {bundle.id}")
