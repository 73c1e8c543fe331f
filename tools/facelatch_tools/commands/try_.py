"""`facelatch-tools try`."""

from pathlib import Path

import click


@click.command("try")
@click.option("--source", default="/dev/video0", show_default=True, help="A webcam or a clip.")
@click.option("--second-source", help="A second webcam or clip, to try the door without prompts.")
@click.option(
    "--bundle", type=click.Path(path_type=Path), help="Use this bundle instead of exporting one."
)
@click.option(
    "--keep",
    type=click.Path(file_okay=False, path_type=Path),
    help="Keep the home, with the faces enrolled in it, in this new folder.",
)
@click.option("--no-browser", is_flag=True, help="Only print the address of the pages.")
def command(
    source: str, second_source: str | None, bundle: Path | None, keep: Path | None, no_browser: bool
) -> None:
    """Run a simulated door on this computer's webcam, and open its pages.

    Enrol yourself there, watch the door open for you, and then show it your photo. Ctrl-C ends
    it, and erases everything unless you gave --keep. A clip plays over and over.
    """
    from facelatch_tools.demo.trial import run_trial

    run_trial(source, second_source, bundle, keep, open_browser=not no_browser)
