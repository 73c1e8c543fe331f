"""`facelatch-tools study`."""

from pathlib import Path

import click

TABLES = (
    "decisions", "groups", "false-matches", "rosters", "embedding", "ablation", "rates", "aims",
    "kisku", "published", "claims", "covered",
)  # fmt: skip
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.argument("faces", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--bundle", required=True, type=_FILE, help="A bundle of the door profile.")
@click.option(
    "--lbph", type=_FILE, metavar="PYTHON", help="A Python with opencv-contrib, for LBPH."
)
@click.option("--only", multiple=True, type=click.Choice(TABLES), help="Just this table.")
@click.option("--update", type=_FILE, metavar="PAGE", help="Also put the tables into this page.")
def command(
    faces: Path, bundle: Path, lbph: Path | None, only: tuple[str, ...], update: Path | None
) -> None:
    """Print the tables of docs/accuracy.md.

    FACES holds the folders orl, yale_b, nuaa, london, muct, lfw and lfw_singles, and the file
    london_info.csv.
    """
    from facelatch_tools.evaluation.table import paste
    from facelatch_tools.study import door, papers, published
    from facelatch_tools.study.sets import Study

    makers = {
        "decisions": door.decisions,
        "groups": door.groups,
        "false-matches": door.false_matches,
        "rosters": door.rosters,
        "embedding": door.beside_embedding,
        "ablation": door.without_each_source,
        "rates": lambda study: papers.error_rates(study, lbph),
        "aims": papers.aims,
        "kisku": papers.beside_kisku,
        "published": published.beside_ours,
        "claims": papers.claims,
        "covered": papers.covered,
    }
    with Study(faces, bundle) as study:
        for name in only or TABLES:
            table = makers[name](study)
            click.echo(table.markdown() + "\n")
            if update:
                paste(update, name, table.markdown())
