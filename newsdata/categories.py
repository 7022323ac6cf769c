"""Parsing the category filter of a request."""

from collections.abc import Iterable, Sequence


def listed(asked: str | Sequence[str] | None) -> list[str]:
    """The filter's values as a list, without empty ones. An empty list means every category."""
    values = [asked] if isinstance(asked, str) else asked or []
    return [value for value in values if value.strip()]


def named(asked: str | Sequence[str] | None, known: Iterable[str]) -> list[str]:
    """The categories in the filter, spelt as in `known`. An unknown name is kept as it was given.

    Case is ignored. Commas separate names, except within a known name such as `Arts, Culture`.
    """
    spellings: dict[tuple[str, ...], list[str]] = {}
    for name in known:
        spellings.setdefault(_key(name.split(",")), []).append(name)
    longest = max(map(len, spellings), default=1)
    names: list[str] = []
    for value in listed(asked):
        parts, start = value.split(","), 0
        while start < len(parts):
            ends = range(min(start + longest, len(parts)), start, -1)
            end = next((end for end in ends if _key(parts[start:end]) in spellings), start + 1)
            names += spellings.get(_key(parts[start:end]), [parts[start].strip()])
            start = end
    return [name for name in dict.fromkeys(names) if name]


def _key(parts: list[str]) -> tuple[str, ...]:
    return tuple(part.strip().casefold() for part in parts)
