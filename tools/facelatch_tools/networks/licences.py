"""Credits the makers of the pretrained networks in a bundle, and says what was changed."""

from collections.abc import Sequence
from importlib.resources import files

_FINDER = """\
BlazeFace (short and full range) and Face Mesh
    By Google, from MediaPipe 0.10.18: https://github.com/google-ai-edge/mediapipe
    Unchanged.
"""


def licence_text(notices: Sequence[str]) -> str:
    """The text that travels in a bundle. `notices` are of its networks besides the face finder."""
    return "\n".join(
        [
            "This bundle, made by facelatch, and the pretrained networks in it are under the\n"
            "Apache License 2.0, whose terms follow the list of those networks, unless an\n"
            "entry in that list says otherwise.\n",
            _FINDER,
            *notices,
            (files(__package__) / "apache-2.0.txt").read_text(encoding="utf-8"),
        ]
    )
