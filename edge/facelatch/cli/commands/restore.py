import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from facelatch.api import Facelatch
from facelatch.cli.options import existing, passphrase_from, passphrase_option
from facelatch.cli.output import note, say, warn
from facelatch.home import Home
from facelatch.store.moments import format_moment
from facelatch.store.names import folded, not_found
from facelatch.system.plurals import counted

if TYPE_CHECKING:
    from facelatch.store.restore import RestorePlan


@click.command("restore")
@click.argument("file", required=False, type=Path)
@passphrase_option
@click.option(
    "--bring-back",
    multiple=True,
    metavar="NAME",
    help="Restore this removed person, and ask about no others; may be repeated.",
)
@click.option("--leave-removed", is_flag=True, help="Bring back nobody who was removed.")
@click.option("--preview", is_flag=True, help="Show what would happen, and change nothing.")
@click.option(
    "--accept-loss",
    is_flag=True,
    help="Restore nothing, but end the alarm about a database that lost changes.",
)
@click.pass_obj
def command(
    home: Home,
    file: Path | None,
    passphrase_file: Path | None,
    bring_back: tuple[str, ...],
    leave_removed: bool,
    preview: bool,
    accept_loss: bool,
) -> None:
    """Add what a backup has and this door lacks, on a new Pi too.

    Whoever is enrolled here stays as they are. It asks before bringing back anyone since removed.
    """
    if bring_back and leave_removed:
        raise click.UsageError("Choose --bring-back or --leave-removed, not both")
    if (file is None) != accept_loss:
        raise click.UsageError("Give a backup FILE, or --accept-loss to go on without one")
    if file is None:
        with Facelatch(home) as api:
            say("The alarm has ended" if api.accept_loss() else "No loss was waiting for that")
        return
    with existing(file).open("rb") as backup:
        passphrase = passphrase_from(passphrase_file)
        with Facelatch(home, create=True) as api:
            plan = api.plan_restore(backup, passphrase)
            note(f"The backup was made on {format_moment(plan.made, api.display_zone())}")
            if preview:
                _show(plan)
                return
            chosen = set(_named(plan, bring_back) if bring_back or leave_removed else _ask(plan))
            restored = api.restore(backup, passphrase, chosen)
    warn(restored.notes)
    say(f"Restored {counted(len(restored.people), 'person', 'people')}")
    if plan.present:
        say(f"Already here, and left as they are: {len(plan.present):,}")
    if left := [name for uid, name in plan.removed if uid not in chosen]:
        say(f"Still removed: {', '.join(left)}. To change that, use --bring-back NAME")


def _show(plan: "RestorePlan") -> None:
    kinds = {"To be added": plan.new, "Already here": plan.present, "Removed since": plan.removed}
    for heading, people in kinds.items():
        say(f"{heading}: {', '.join(person.name for person in people) or 'nobody'}")
    for clash in plan.clashes:
        say(clash)


def _named(plan: "RestorePlan", names: tuple[str, ...]) -> Iterator[str]:
    uids = {folded(name): uid for uid, name in (*plan.new, *plan.present, *plan.removed)}
    for name in names:
        if folded(name) not in uids:
            raise not_found("removed person", name, (person.name for person in plan.removed))
        yield uids[folded(name)]


def _ask(plan: "RestorePlan") -> Iterator[str]:
    for uid, name in plan.removed:
        click.echo(f"{name} has been removed since. Bring them back? [y/N] ", nl=False, err=True)
        answer = sys.stdin.readline()
        if not (answer and sys.stdin.isatty()):
            note("")
        if not answer:
            return
        if answer.strip().lower() in ("y", "yes"):
            yield uid
