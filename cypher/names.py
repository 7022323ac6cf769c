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


def search_text(names: Iterable[str | None]) -> str:
    """An entity's `_names`: each between line breaks, so that CONTAINS finds a whole or a part."""
    return "\n".join(["", *dict.fromkeys(fold(name) for name in names if name), ""])
