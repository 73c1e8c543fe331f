"""The bundle for a first look: the door profile if its networks can be had."""

from pathlib import Path

from rich.console import Console

from facelatch_tools.assets import AssetUnavailable
from facelatch_tools.export import export


def export_best(path: Path, console: Console) -> Path:
    console.print("Exporting a bundle; the first time, this downloads the pretrained networks")
    try:
        return export(path).path
    except AssetUnavailable as error:
        bundle = export(path, "classic")
        console.print(str(error), style="dim")
        console.print(
            "The door profile's networks are out of reach, so this uses the classic profile. "
            "It is far less accurate, and a real lock would want a card or PIN as well.",
            style="bold yellow",
        )
        return bundle.path
