"""How English words are usually written: in lower case, capitalised, or like NASA and iPhone."""

from functools import cache
from pathlib import Path

FILE = Path(__file__).with_name("spellings.txt")

# An unknown word in capitals is taken for an acronym up to this length.
LONGEST_ACRONYM = 4
# A common word is capitalised in fewer tenths of its uses than this.
COMMON_BELOW = 3


@cache
def _spellings() -> dict[str, tuple[int, str]]:
    lines = FILE.read_text(encoding="utf-8").splitlines()
    return {line[2:].lower(): (int(line[0]), line[2:]) for line in lines if line[0] != "#"}


def capitalised(word: str) -> int:
    """In how many tenths of its uses a word has a capital. An unknown word counts as a name."""
    return _spellings().get(word.lower(), (9, ""))[0]


def is_common(word: str) -> bool:
    """Whether this is an ordinary word, such as `bank`, whatever its case here."""
    return capitalised(word) < COMMON_BELOW


def as_name(capitals: str) -> str:
    """A word in capitals as it would be written in a name: `Norvik`, `NASA`, `iPhone`."""
    _, known = _spellings().get(capitals.lower(), (9, ""))
    if not known:
        return capitals if len(capitals) <= LONGEST_ACRONYM else capitals.title()
    return known.title() if known.islower() else known
