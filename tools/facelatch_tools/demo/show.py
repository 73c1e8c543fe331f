"""Runs the demo, and tells the terminal how it goes."""

import tempfile
from pathlib import Path

from rich.console import Console
from rich.table import Table

from facelatch.api import Facelatch
from facelatch.errors import FacelatchError
from facelatch.system.files import check_folder_of, write_atomically
from facelatch.system.parallel import progress
from facelatch_tools.assets import orl_faces
from facelatch_tools.demo.bundle import export_best
from facelatch_tools.demo.picture import draw_visits
from facelatch_tools.demo.visits import (
    ENROLLED_PHOTOS,
    MEMBERS,
    STRANGERS,
    Visit,
    enrol_members,
    visit_in_turn,
)


def show(picture: Path, bundle: Path | None) -> None:
    """Raises `FacelatchError` if the wrong person gets in, or nobody does."""
    check_folder_of(picture)
    console = Console(markup=False, highlight=False, soft_wrap=True)
    with tempfile.TemporaryDirectory(prefix="facelatch-") as name:
        scratch = Path(name)
        bundle = bundle or export_best(scratch / "demo.bundle", console)
        with Facelatch(scratch / "home", create=True) as api:
            profile = api.install_bundle(bundle).profile
            console.print(f"Enrolling {', '.join(MEMBERS)} from {ENROLLED_PHOTOS} ORL photos each")
            faces = orl_faces()
            enrol_members(api, faces)
            console.print("Playing other photos of them, and of strangers, to the door")
            count = len(MEMBERS) + len(STRANGERS)
            visits = list(progress(visit_in_turn(api, faces, scratch), "Visits", count))
    caption = f"The {profile} profile and a simulated lock. Liveness is off: these are photos."
    console.print(_table(visits), soft_wrap=False)
    console.print(caption)
    write_atomically(picture, draw_visits(visits, caption), mode=0o644)
    console.print(f"The same as a picture: {picture}")
    if any(visit.is_breach for visit in visits):
        raise FacelatchError("The door opened for the wrong person; do not use this bundle")
    if not any(visit.admitted for visit in visits):
        raise FacelatchError("The door opened for nobody; the table gives the reasons")


def _table(visits: list[Visit]) -> Table:
    table = Table("Visitor", "The door", "Why", "Photo's score", box=None, pad_edge=False)
    for visit in visits:
        style = "green" if visit.admitted else None
        table.add_row(visit.who, visit.outcome, visit.reason.text, visit.evidence, style=style)
    return table
