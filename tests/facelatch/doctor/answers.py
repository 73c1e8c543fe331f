"""What an owner types at setup's questions."""

from click.testing import CliRunner

from facelatch.cli.main import main

ENTER = ""
STRIKE = ["strike", ENTER, "high", ENTER]
RELAY_WORKS = ["y", "y", ENTER, "y"]
NO_OTHER_PARTS = [*"nnnnnnnn"]
READER_ONLY = ["wiegand", ENTER, ENTER, *NO_OTHER_PARTS]
PI_CAMERA = [ENTER, ENTER, ENTER]
USUAL_RULES = [ENTER, ENTER, ENTER, ENTER]
UP_TO_THE_CAMERA = [*STRIKE, *RELAY_WORKS, *READER_ONLY]
AFTER_THE_RELAY = [*READER_ONLY, *PI_CAMERA, *USUAL_RULES]


def answer(home, *answers):
    typed = "".join(f"{line}\n" for line in answers)
    return CliRunner().invoke(main, ["--home", str(home.path), "setup"], input=typed)
