"""The words that lists of members use in their headings and cells."""

import re
from functools import lru_cache
from typing import Literal

from facelatch.lists.spreadsheet import plain_heading

Meaning = Literal[
    "name", "first_name", "last_name", "member_id", "photos", "pin", "card", "groups", "schedule",
    "entry", "from", "until", "active", "suspended", "any_time", "uses", "consent", "ignore",
]  # fmt: skip

#: What a column can mean, in the words of a question about it.
MEANINGS: dict[Meaning, str] = {
    "active": "Yes means that they may enter",
    "suspended": "Yes means that they are kept out",
    "until": "The last day on which they may enter",
    "from": "The first day on which they may enter",
    "card": "Their card's number",
    "pin": "Their PIN",
    "member_id": "Their member id",
    "name": "Their whole name",
    "first_name": "Their first name",
    "last_name": "Their last name",
    "groups": "Their groups",
    "schedule": "Their schedule",
    "any_time": "Yes means every door at any time",
    "entry": "Their ways in",
    "uses": "How many times they may enter",
    "photos": "Their photos",
    "consent": "Their consent to a stored face",
    "ignore": "It has no bearing on the door",
}

_NUMBER = "(number|no|nr|num|id)"
_OF_MEMBER = "(is|member|membership|account|access|user|subscription)?"
# Each pattern matches a whole `plain_heading`.
_HEADINGS: dict[Meaning, str] = {
    "name": "(full|member|display|customer)?name|person|member",
    "first_name": "firstname|givenname|forename",
    "last_name": "lastname|familyname|surname",
    "member_id": f"id|(member|membership|user|employee|staff|student|contact|customer){_NUMBER}",
    "photos": "(photo|picture|image)s?|folder",
    "pin": "pin(code|number)?",
    "card": f"(cards?|badge|fob|keyfob|rfid(tag)?){_NUMBER}?[1-9]?",
    "groups": "groups?[1-9]?",
    "schedule": "schedule|hours",
    "entry": "entry|ways|waysin|method|entrymethod",
    "from": "(valid)?from|(access|membership)?starts?(date)?",
    "until": f"(valid)?(until|to)|paid(until|through)|{_OF_MEMBER}(ends?|expires|expiry|expiration)"
    "(date|on|at)?",
    "active": f"{_OF_MEMBER}(active|enabled|status|paid)",
    "suspended": f"{_OF_MEMBER}(suspended|barred|banned|blocked|archived|disabled|lapsed|inactive"
    "|cancell?ed|expired|deceased)",
    "any_time": "anytime",
    "uses": "uses(left)?",
    "consent": "(photo|face)?consent",
}
_HARMLESS_HEADING = re.compile(
    "(home|work|mobile|cell|contact|emergency|emergencycontact|postal|street|job|t)?"
    "(email(address)?|mail|(tele)?phone(number|no)?|tel|mobile|address(line)?[12]?|street|city|town"
    "|county|country|postcode|zip(code)?|postalcode|title|salutation|pronouns|gender|nickname"
    "|middlename|initials|(date)?(of)?birth(day|date)?|dob|age|(date)?joined|joindate|membersince"
    "|created(at|on)?|updated(at|on)?|newsletter|notes?|comments?|remarks?|interests|skills"
    "|department|company|organi[sz]ation|website|language|shirt(size)?|shoe(size)?|diet"
    "|(favou?rite)?colou?r|emergencycontact(name)?|row|number)"
)

BLANK = {"", "-", "\u2013", "\u2014", "n/a"}
#: How databases export an empty cell. Case matters, since Null is a surname.
NULLS = {"NULL", "\\N"}
_YES = {"yes", "y", "true", "1", "x", "on", "\u2713", "\u2714", "ja", "oui", "sí", "wahr", "vrai"}
_NO = {"no", "n", "false", "0", "off", "nein", "non", "nee", "falsch", "faux"}
_IN_GOOD_STANDING = re.compile("active|current|paid( up)?|enabled|valid|(in )?good standing|ok")
_KEPT_OUT = re.compile(
    "inactive|suspended|lapsed|left|cancell?ed|expired|archived|barred|banned|blocked|disabled"
    "|ended|terminated|resigned|deceased|unpaid|revoked|deleted|expelled|deactivated|frozen"
    "|former( member)?|ex-member|not (active|paid)"
)
_WARNING_REMARK = re.compile(
    rf"\b({_KEPT_OUT.pattern}|lost|stolen|no (access|entry)|(not|never|don't) (admit|let|allow)"
    r"|quit|moved away|returned|died|fired|overdue|arrears|no longer|on hold|paused)\b"
)
# After a bracket, dash or star. A comma is not enough, as in "Left, Cy".
_REMARK_IN_NAME = re.compile(rf"([(\[*]|\s[-\u2013])\s*{_WARNING_REMARK.pattern}")
_NO_END = re.compile(r"life(time)?|unlimited|indefinite|no (end|expiry)|9999-12-31\b.*|../../9999")
_REFUSAL = re.compile(
    r"\b(no|not|never|none|without|declin\w*|withdr\w*|refus\w*|revok\w*|den(ied|y)|reject\w*"
    r"|object\w*|opt(ed)?[ -]?out|pending|await\w*|expired|cancell?ed)\b|n['\u2019]t\b"
)
_AGREEMENT = re.compile(r"\b(yes|signed|agreed?|consent(ed|s)|given|granted|verbal(ly)?|ok)\b")
_DOUBT = re.compile(r"\?|\b(to be|needs?|ask|if|will|but|until|unless)\b")


@lru_cache(1024)
def meaning_of(heading: str) -> Meaning | None:
    """What a heading says that its column holds, if that is certain."""
    plain = plain_heading(heading)
    return next((key for key, words in _HEADINGS.items() if re.fullmatch(words, plain)), None)


def is_harmless(heading: str, cells: set[str]) -> bool:
    """Whether a column plainly has no bearing on the door. A note such as "banned" has one."""
    if not _HARMLESS_HEADING.fullmatch(plain := plain_heading(heading)):
        return False
    if plain.startswith(("note", "comment", "remark")):
        return not any(_WARNING_REMARK.search(cell.casefold()) for cell in cells)
    return not any(map(heads_barred_people, cells))


def has_warning_remark(name: str) -> bool:
    """Whether a name carries a remark such as "(left)"."""
    return bool(_REMARK_IN_NAME.search(name.casefold()))


def means_no_end(cell: str, heading: str) -> bool:
    """Whether a cell in an "until" column sets no end. Under "Paid until", "never" does not."""
    word = plain_word(cell)
    return "expir" in heading.casefold() if word == "never" else bool(_NO_END.fullmatch(word))


def heads_barred_people(cell: str) -> bool:
    """Whether a cell is a title such as "Lapsed members"."""
    return bool(_KEPT_OUT.fullmatch(re.sub(r"( members| people)?:?$", "", plain_word(cell))))


def plain_word(cell: str) -> str:
    return " ".join(cell.casefold().split()).strip(".!").removesuffix(".0")


def yes_or_no(word: str) -> bool | None:
    return True if word in _YES else False if word in _NO else None


def may_enter(word: str, meaning: Meaning) -> bool | None:
    """What a `plain_word` in an "active" or a "suspended" column says, if that is certain."""
    if (answer := yes_or_no(word)) is not None:
        return answer == (meaning == "active")
    if _KEPT_OUT.fullmatch(word):
        return False
    return True if _IN_GOOD_STANDING.fullmatch(word) else None


def consents(word: str) -> bool | None:
    """What a `plain_word` in a "consent" column says, if that is certain."""
    if (answer := yes_or_no(word)) is not None:
        return answer
    if _REFUSAL.search(word):
        return False
    return True if _AGREEMENT.search(word) and not _DOUBT.search(word) else None
