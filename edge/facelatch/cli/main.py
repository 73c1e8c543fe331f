"""The `facelatch` command."""

import os
from pathlib import Path

import click

from facelatch.cli.group import CommandPackage
from facelatch.home import Home


@click.group("facelatch", cls=CommandPackage, package="facelatch.cli.commands")
@click.option(
    "--home",
    type=click.Path(file_okay=False, path_type=Path),
    envvar="FACELATCH_HOME",
    help="The folder that holds the people, the log and the settings.",
)
@click.version_option(package_name="facelatch")
@click.pass_context
def main(context: click.Context, home: Path | None) -> None:
    """A face-verification door lock."""
    # Before NumPy loads: its workers would start by spinning, here and in every child process.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    context.obj = Home.locate(home)
