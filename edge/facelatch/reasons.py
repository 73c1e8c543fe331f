"""Every reason that facelatch gives: a fixed code for scripts, and plain words for people."""

from enum import StrEnum
from typing import Self


class Reason(StrEnum):
    text: str

    def __new__(cls, code: str, text: str = "") -> Self:
        member = str.__new__(cls, code)
        member._value_ = code
        member.text = text
        return member

    # The file
    UNREADABLE = "unreadable", "The file is not a whole photo"
    TOO_LARGE = "too_large", "The picture is too large"

    # The picture
    NO_FACE = "no_face", "No face was found"
    SEVERAL_FACES = "several_faces", "There are several faces of like size"
    TOO_SMALL = "too_small", "The face is too small; come closer"
    TOO_DARK = "too_dark", "The face is too dark; add light"
    TOO_BRIGHT = "too_bright", "The face is washed out by light"
    BLURRED = "blurred", "The face is blurred; hold still"
    TURNED = "turned", "The face is turned away; look at the camera"
    COVERED = "covered", "Part of the face is covered or out of the picture"
    MASKED = "masked", "The nose and mouth are covered; take off the mask or scarf"
    UPSIDE_DOWN = "upside_down", "The face is upside down or on its side; turn the picture"
    POOR_PICTURE = "poor_picture", "The picture shows too little of the face to tell people apart"

    # Who it is
    MATCH = "match", "The face matched"
    NO_MATCH = "no_match", "The face was not recognised"
    AMBIGUOUS = "ambiguous", "The face is close to more than one person"
    CONFLICT = "conflict", "The matchers disagree about the face"
    NOBODY_ENROLLED = "nobody_enrolled", "Nobody is enrolled"

    # Enrolment
    OTHER_PERSON = "other_person", "The photo seems to show someone else"
    ALREADY_ENROLLED = "already_enrolled", "This face is enrolled under another name"
    NAME_TAKEN = "name_taken", "Someone of that name is already enrolled"
    NO_USABLE_PHOTO = "no_usable_photo", "None of the photos could be used"
    ENROLLED = "enrolled", "The person was enrolled"
    BAD_DETAILS = "bad_details", "The name or another detail cannot be used"
    PIN_TAKEN = "pin_taken", "That PIN cannot be used; choose another"
    CARD_TAKEN = "card_taken", "That card belongs to someone else"
    ADMIN_ACTION = "admin_action", "An admin made a change"

    # Liveness
    NOT_LIVE = "not_live", "The face looked like a photo or a screen"
    CHALLENGE_EARLY = "challenge_early", "The head turned before the prompt"
    CHALLENGE_WRONG = "challenge_wrong", "The head turned the wrong way"
    CHALLENGE_TIMEOUT = "challenge_timeout", "The head did not turn in time"
    CHALLENGE_ABANDONED = "challenge_abandoned", "The visitor left during the prompts"
    FACE_CHANGED = "face_changed", "The face changed during the visit"
    LIVENESS_UNAVAILABLE = "liveness_unavailable", "The liveness check could not run"
    VIEWS_DISAGREE = "views_disagree", "The two cameras did not show the same face"

    # Prompts
    LOOK_AT_CAMERA = "look_at_camera", "Look straight at the camera"
    TURN_LEFT = "turn_left", "Turn your head to your left"
    TURN_RIGHT = "turn_right", "Turn your head to your right"
    PROMPT_ENDED = "prompt_ended", "Nothing more is asked"

    # Why the door opened, besides a face that matched
    CARD = "card", "A valid card was presented"
    PIN = "pin", "A valid PIN was entered"
    FACE_AND_CARD = "face_and_card", "The face matched and the card was valid"
    FACE_AND_PIN = "face_and_pin", "The face matched and the PIN was valid"
    CARD_AND_PIN = "card_and_pin", "The card and the PIN were valid"
    EXIT_BUTTON = "exit_button", "The exit button was pressed"
    SCHEDULE = "schedule", "A keyholder came in during the unlocked hours"
    REMOTE = "remote", "An admin or an integration asked for it"

    # Why it stayed shut
    UNKNOWN_CARD = "unknown_card", "The card is not registered"
    BAD_READ = "bad_read", "The card was not read cleanly; try again"
    UNKNOWN_FORMAT = "unknown_format", "The reader sent something that is neither a card nor a PIN"
    WRONG_PIN = "wrong_pin", "The PIN was wrong"
    PIN_PAUSED = "pin_paused", "PIN entry is paused after wrong PINs"
    FACE_PAUSED = "face_paused", "Face entry is paused after failed visits; use a card or PIN"
    SECOND_FACTOR_NEEDED = "second_factor_needed", "A face, card or PIN is needed as well"
    NOT_TURNED = "not_turned", "The head did not turn, so a card or PIN is needed as well"
    CARD_PAUSED = "card_paused", "Cards of this kind are paused after many unknown numbers"
    REPEATING = "repeating", "The reader keeps sending the same card or PIN"
    NOT_CONTINUOUS = (
        "not_continuous",
        "The lock may overheat if held; if its label allows, set continuous_duty under [lock]",
    )
    NOT_SIMULATED = "not_simulated", "Inputs can be played only to a door with the simulated lock"
    METHOD_NOT_ALLOWED = "method_not_allowed", "This way of entry is not allowed for this person"
    REMOVED = "removed", "The person is no longer enrolled"
    SUSPENDED = "suspended", "The person is suspended"
    OUTSIDE_SCHEDULE = "outside_schedule", "It is outside the person's hours"
    PASS_NOT_STARTED = "pass_not_started", "The pass or membership has not started yet"
    PASS_EXPIRED = "pass_expired", "The pass or membership has expired"
    PASS_USED_UP = "pass_used_up", "The pass has been used up"
    NO_ACCESS = "no_access", "The person has no access to this door"
    CLOCK_UNTRUSTED = "clock_untrusted", "The clock has not been set, so timed access must wait"
    LOCKDOWN = "lockdown", "The door is in lockdown"
    ROSTER_EXPIRED = "roster_expired", "The door has been cut off from its office for too long"
    STALE = "stale", "The evidence was too old or had been used before"

    # Why it locked
    TIME_UP = "time_up", "The unlock time ran out"
    DOOR_USED = "door_used", "Someone went through the door"
    DOOR_DIED = "door_died", "The door program died or froze while the door was unlocked"
    STOPPING = "stopping", "The door program stopped"

    # Alarms
    HELD_OPEN = "held_open", "The door has been open too long"
    FORCED_OPEN = "forced_open", "The door was opened while locked"
    TAMPER = "tamper", "The enclosure was opened"
    CAMERA_FAULT = "camera_fault", "Face entry is not working; cards and PINs still are"
    STORAGE_FAULT = "storage_fault", "The door's storage has a fault"
    WIRING_FAULT = "wiring_fault", "A reader, button, sensor or lamp cannot be used"
    READER_FAULT = "reader_fault", "The reader is faulty or cannot be reached"
    READER_TAMPER = "reader_tamper", "The reader was taken off the wall"
    SECOND_CAMERA_FAULT = "second_camera_fault", "One camera is out, so a face needs a card or PIN"
    POOR_CAMERA = "poor_camera", "The camera's pictures are too poor to judge a face"
    ROSTER_STALE = "roster_stale", "The office has not been heard from, so changes may be missing"
    SETTINGS_FAULT = "settings_fault", "Changed settings are not in use"

    # Other news
    STARTED = "started", "The door program started"
    WATCHING = "watching", "The camera is watching"
    SENSOR = "sensor", "The door sensor changed"
    TEST_OVER = "test_over", "The time for the test ran out"
    DOORBELL = "doorbell", "The doorbell was pressed"
    SETTINGS_CHANGED = "settings_changed", "New settings are in use"

    ERROR = "error", "Something went wrong, so entry was refused"
