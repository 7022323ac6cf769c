"""The forms in which a name in the news and a name in a knowledge base are compared."""

import re
import unicodedata

LEGAL_FORMS = frozenset(
    {
        *("inc", "incorporated", "corp", "corporation", "co", "company", "cos", "ltd", "limited"),
        *("plc", "llc", "llp", "lp", "ag", "gmbh", "sa", "nv", "bv", "spa", "ab", "asa", "as"),
        *("oy", "oyj", "se", "pty", "group", "holding", "holdings"),
    }
)

_ESCAPE = re.compile(r"(?:\\u[0-9a-fA-F]{4})+")
_QUALIFIER = re.compile(r"(?<=\S) \([^()]*\)$")
_UNSPOKEN = re.compile(r"[\u0300-\u036f'’`´ʻ]|(?<=\b\w)\.(?=\w\b)")
_WORD = re.compile(r"[\w+#]+")
_SHORTENED = {"st": "saint", "mt": "mount", "ft": "fort"}


def tidy(name: str) -> str:
    """A name to show. Bases that were converted twice spell `š` as the six characters \\u0161."""
    if "\\u" in name:
        name = _ESCAPE.sub(_characters, name)
    return " ".join(name.split())


def _characters(escapes: re.Match[str]) -> str:
    return bytes.fromhex(escapes[0].replace("\\u", "")).decode("utf-16-be", errors="replace")


def words(name: str) -> list[str]:
    """A name's words, without case, accents, punctuation, a leading `the` or a `(qualifier)`."""
    text = unicodedata.normalize("NFKD", _QUALIFIER.sub("", tidy(name))).casefold()
    found = _WORD.findall(_UNSPOKEN.sub("", text).replace("&", " and "))
    if len(found) > 1 and found[0] == "the":
        del found[0]
    return [_SHORTENED.get(word, word) for word in found[:-1]] + found[-1:]


def name_key(name: str) -> str:
    """What a name is looked up by: its words, less a company's legal form."""
    found = words(name)
    while len(found) > 1 and found[-1] in LEGAL_FORMS:
        found.pop()
        if len(found) > 1 and found[-1] == "and":
            found.pop()
    return " ".join(found)
