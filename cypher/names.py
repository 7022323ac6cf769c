"""How a typed name finds an entity: both are folded in the same way."""

from collections.abc import Iterable

from newsdata.text import fold


def search_text(names: Iterable[str], identifiers: Iterable[str | None]) -> str:
    """An entity's `_names`: its names, a tab, then its ids, each between line breaks.

    So CONTAINS finds either a whole one or a part.
    """

    def lines(texts: Iterable[str | None]) -> str:
        return "\n".join(["", *dict.fromkeys(fold(text) for text in texts if text), ""])

    return f"{lines(names)}\t{lines(identifiers)}"
