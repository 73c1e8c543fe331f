"""`facelatch-tools ranges`."""

from pathlib import Path

import click


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--bundle", required=True, type=click.Path(path_type=Path), help="Any bundle, to find faces."
)
@click.option("--out", required=True, type=click.Path(dir_okay=False, path_type=Path))
def command(folder: Path, bundle: Path, out: Path) -> None:
    """Rebuild the ranges of the 8-bit embedding.

    FOLDER holds training faces, one subfolder per person. The result replaces
    models/sface_ranges.npz; train again afterwards, since thresholds depend on it.
    """
    from facelatch.bundle import Bundle
    from facelatch.system.files import write_atomically
    from facelatch_tools.networks.ranges import measure_ranges, sample_crops

    crops = sample_crops(folder, Bundle(bundle))
    write_atomically(out, measure_ranges(crops), mode=0o644)
    click.echo(f"Wrote {out} from {len(crops)} faces")
