"""`python -m facelatch.vision FD`, as the controller runs it."""

import os
import sys
from contextlib import suppress

from facelatch.errors import FacelatchError
from facelatch.ipc.messages import ControllerLink, Fault


def main(descriptor: int) -> int:
    link = ControllerLink(descriptor)
    try:
        # Imported here, so that a broken library is reported like any other fault.
        from facelatch.vision.process import Process

        Process(link).run()
    except FacelatchError as error:
        link.send(Fault(text=_one_line(str(error))))
    except Exception as error:
        link.send(Fault(text=_one_line(f'Vision failed with {error!r}; run "facelatch doctor"')))
    else:
        return 0
    return 2


def _one_line(text: str) -> str:
    """A file's name in it may hold line breaks, or bytes that are not text."""
    return " ".join(text.encode(errors="replace").decode().split())


if __name__ == "__main__":
    # Before NumPy loads: its idle workers would spin between frames.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    with suppress(ConnectionError):
        sys.exit(main(int(sys.argv[1])))
