"""The names on the server, and what each account may do with them."""

BUCKET_STREAM = "KV_roster"
LOG_STREAM = "log"
BUCKET = "$KV.roster"
#: The longest that a door may take to answer a command, as at an enrolment.
LONGEST_COMMAND_SECONDS = 90


def index(door_id: str) -> str:
    return f"{BUCKET}.door.{door_id}"


def piece(name: str) -> str:
    return f"{BUCKET}.piece.{name}"


def log(door_id: str) -> str:
    return f"log.{door_id}"


def report(door_id: str) -> str:
    return f"report.{door_id}"


def command(door_id: str) -> str:
    return f"command.{door_id}"


def join(door_id: str) -> str:
    return f"join.{door_id}"


def inbox(door_id: str) -> str:
    """Where the answers to a door's requests go."""
    return f"inbox.{door_id}"


def door_permissions(door_id: str) -> dict[str, object]:
    read = f"$JS.API.DIRECT.GET.{BUCKET_STREAM}"
    reads = [f"{read}.{index(door_id)}", f"{read}.{piece('*')}"]
    return {
        "publish": {"allow": [report(door_id), log(door_id), *reads]},
        "subscribe": {"allow": [index(door_id), command(door_id), f"{inbox(door_id)}.>"]},
        "allow_responses": {"max": 1, "expires": f"{LONGEST_COMMAND_SECONDS}s"},
    }


def invitation_permissions(door_id: str) -> dict[str, object]:
    return {
        "publish": {"allow": [join(door_id)]},
        "subscribe": {"allow": [f"{inbox(door_id)}.>"]},
    }
