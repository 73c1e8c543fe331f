"""Text as a search compares it."""

import unicodedata

from facelatch.store.names import folded

# Latin letters that Unicode does not split into a plain letter and an accent.
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "\u0131": "i", "æ": "ae", "œ": "oe"}
)
_ACCENTS = dict.fromkeys(range(0x300, 0x370))


def searchable(text: str) -> str:
    """Without letter case or accents, so that "zoe" is found in "Zoë"."""
    if text.isascii() and text.isprintable():
        return " ".join(text.lower().split())
    return unicodedata.normalize("NFD", folded(text)).translate(_ACCENTS).translate(_PLAIN_LETTERS)
