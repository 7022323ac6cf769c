"""How a typed name finds an entity: both are folded in the same way."""

import unicodedata
from collections.abc import Iterable

_PUNCTUATION = str.maketrans("‘’ʼ“”‐‑–—", "'''\"\"----")
# Latin, Greek and Cyrillic accents. In other scripts a combining mark makes another letter.
_ACCENTS = dict.fromkeys(range(0x300, 0x370))


def fold(name: str) -> str:
    """A name without its letter case, accents, curly quotes and extra spaces."""
    if not name.isascii():
        name = unicodedata.normalize("NFKD", name).translate(_ACCENTS).translate(_PUNCTUATION)
    return " ".join(name.casefold().split())


def search_text(names: Iterable[str], identifiers: Iterable[str | None]) -> str:
    """An entity's `_names`: its names, a tab, then its ids, each between line breaks.

    So CONTAINS finds either a whole one or a part.
    """

    def lines(texts: Iterable[str | None]) -> str:
        return "\n".join(["", *dict.fromkeys(fold(text) for text in texts if text), ""])

    return f"{lines(names)}\t{lines(identifiers)}"
