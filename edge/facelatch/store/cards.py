"""Card numbers, as readers send them and as people copy them."""

import re
import unicodedata

from facelatch.errors import FacelatchError

#: The widest facility code and card number of any format that is read.
_FACILITY_LIMIT, _NUMBER_LIMIT = 2**22, 2**23


def card_name(data: int) -> str:
    """The stored name of a card's data bits: "facility:number", or hex for a seven-byte id."""
    return f"{data >> 16}:{data & 0xFFFF}" if data < 2**32 else f"0x{data:014x}"


def facility_of(card: str) -> str:
    """What a stored card has in common with the rest of its batch."""
    return card.partition(":")[0] if ":" in card else card[:10]


def parse_card(text: str) -> str:
    """A card's name from what is printed on it: "123:45678", "123,45678" or "0008106606"."""
    plain = unicodedata.normalize("NFKC", text).strip().lower()
    if re.fullmatch(r"[0-9]{1,3}[, ][0-9]{3}", plain):
        raise FacelatchError(
            f"Card {plain} could be one number or two; use a colon or no separator"
        )
    if pair := re.fullmatch(r"([0-9]{1,7}) ?[:,/ -] ?([0-9]{1,7})", plain):
        facility, number = int(pair[1]), int(pair[2])
        if facility < _FACILITY_LIMIT and number < _NUMBER_LIMIT and facility + number:
            return f"{facility}:{number}"
    elif 0 < (data := _one_number(plain)) < 2**56:
        return card_name(data)
    raise FacelatchError(
        f"{text[:40]!r} is not a card number; write it like 123:45678 or 0008106606"
    )


def _one_number(plain: str) -> int:
    """Decimal, hex after "0x", or an id of four or seven bytes as phones show it; else 0."""
    if re.fullmatch(r"[0-9a-f]{2}(([: -][0-9a-f]{2}){3}){1,2}", plain):
        return int(re.sub(r"[: -]", "", plain), 16)
    if re.fullmatch(r"0x[0-9a-f]{1,14}", plain):
        return int(plain, 16)
    # A spreadsheet rounds a longer decimal number, and it would then be another card's.
    return int(plain) if re.fullmatch(r"0*[0-9]{1,15}", plain[:40]) and len(plain) <= 20 else 0
