"""The names on the server, and what each account may do with them."""

BUCKET_STREAM = "KV_roster"
LOG_STREAM = "log"
BUCKET = "$KV.roster"
#: A door may answer each command once, in the time that an enrolment can take.
_ONE_ANSWER = {"max": 1, "expires": "90s"}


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
        "allow_responses": _ONE_ANSWER,
    }


def returning_permissions() -> dict[str, object]:
    """Enough for any door to report, and to hand its roster back."""
    return {
        "publish": {"allow": [report("*")]},
        "subscribe": {"allow": [command("*"), f"{inbox('*')}.>"], "deny": [f"{inbox('office')}.>"]},
        "allow_responses": _ONE_ANSWER,
    }


def invitation_permissions(door_id: str) -> dict[str, object]:
    return {
        "publish": {"allow": [join(door_id)]},
        "subscribe": {"allow": [f"{inbox(door_id)}.>"]},
    }
