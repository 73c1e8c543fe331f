"""The words for log entries. The commands, the pages and the search all use these."""

from facelatch.reasons import Reason

#: The titles that are not simply the event's name with spaces.
_TITLES = {
    "denied": "Refused",
    "alarm_cleared": "Alarm over",
    "held_shut": "Held shut for a test",
    "hold_ended": "The test ended",
    "log_gap": "Entries were lost",
    "log_was_altered": "The log was altered",
    "barred_here": "Barred at this door",
    "bar_lifted": "Bar at this door lifted",
    "suspended_by_list": "Suspended by the list",
    "resumed_by_list": "Resumed by the list",
    "looks_forgotten": "Learnt looks deleted",
    "database_lost": "The database was lost",
    "loss_accepted": "Loss of the database accepted",
    "rules_changed": "Door rules changed",
    "list_synced": "Member list synced",
    "roster_conflict": "Check after the restore",
    "started": "Door started",
    "ready": "Camera ready",
    "reloaded": "Settings changed",
}
_SPELLINGS = {"pin": "PIN", "mqtt": "MQTT"}

#: What is true once each alarm is over.
ALARM_ENDS: dict[str, str] = {
    Reason.HELD_OPEN: "The door is shut again",
    Reason.FORCED_OPEN: "The forced door is shut again",
    Reason.TAMPER: "The enclosure is closed again",
    Reason.CAMERA_FAULT: "Face entry works again",
    Reason.STORAGE_FAULT: "The log is being saved again",
    Reason.WIRING_FAULT: "The wiring works again",
    Reason.READER_FAULT: "The reader works again",
    Reason.REPEATING: "The reader has stopped repeating itself",
    Reason.READER_TAMPER: "The reader is back on the wall",
    Reason.SECOND_CAMERA_FAULT: "Both cameras work again",
    Reason.POOR_CAMERA: "The camera's pictures are good again",
    Reason.ROSTER_STALE: "The office has been heard from again",
    Reason.ROSTER_EXPIRED: "The door is in touch with its office again",
    Reason.SETTINGS_FAULT: "The saved settings are in use again",
}
REASON_TEXTS: dict[str, str] = {reason.value: reason.text for reason in Reason}
#: Reasons that say no more than the title of their event does.
OBVIOUS_REASONS = {
    Reason.ADMIN_ACTION, Reason.DOORBELL, Reason.REMOTE, Reason.SENSOR, Reason.STARTED,
    Reason.WATCHING,
}  # fmt: skip


def title(event: str) -> str:
    """What happened, in a word or two."""
    words = " ".join(_SPELLINGS.get(word, word) for word in event.split("_"))
    return _TITLES.get(event) or words[:1].upper() + words[1:]


def explanation(event: str, reason: str) -> str:
    """Why it happened, as a sentence."""
    if event == "alarm_cleared":
        return ALARM_ENDS.get(reason, "The alarm is over")
    if reason == Reason.ADMIN_ACTION:
        return title(event)
    return REASON_TEXTS.get(reason, reason)
