import time
from pathlib import Path

import click

from facelatch.api import Facelatch
from facelatch.cli.options import pass_api, passphrase_from, passphrase_option
from facelatch.cli.output import say, warn
from facelatch.errors import FacelatchError
from facelatch.system.files import write_atomically
from facelatch.system.plurals import counted


@click.command("backup")
@click.argument("file", required=False, type=Path)
@passphrase_option
@click.option("--force", is_flag=True, help="Replace FILE if it exists.")
@pass_api
def command(api: Facelatch, file: Path | None, passphrase_file: Path | None, force: bool) -> None:
    """Save the people, log, settings and bundle in one encrypted file.

    Given a folder or nothing, it names the file by the date and time.
    """
    file = file or Path()
    if file.is_dir():
        file /= time.strftime("facelatch-%Y-%m-%d-%H%M%S.backup")
    if file.exists() and not (force and file.is_file()):
        raise FacelatchError(f"{file} exists; choose another name, or replace a file with --force")
    write_atomically(file, api.backup(passphrase_from(passphrase_file, twice=True)))
    warn(f"Not in the backup: {damage}" for damage in api.damage())
    people = counted(len(api.people()), "person", "people")
    say(f"Saved {people} in {file} ({file.stat().st_size / 1e6:.1f} MB); keep the passphrase safe")
