"""Rewriting English headlines in sentence case, which is what pipelines were trained on."""

import re
from functools import cached_property

from spacy.lang.en.stop_words import STOP_WORDS

from kg_build.mentions import english
from kg_build.mentions.people import is_given_name
from kg_build.mentions.places import known_place
from kg_build.mentions.spellings import as_name, capitalised, is_common

LONGEST_HEADLINE = 250
# Title Case leaves these in lower case.
MINOR_WORDS = frozenset(
    """a an the and but or nor for so yet as at by in of off on out per to up via vs v with from
    into over after about amid than is are be it its if""".split()  # noqa: SIM905
)

_WORD = re.compile(r"(?<![\w.])(?:[^\W\d_]\.){2,}|\w+(?:['’](?![sS]\b)[^\W\d_]+)?")
_LINE = re.compile(r"[^\n]+")
_OPENS_SENTENCE = re.compile(r"(?:^|(?:[!?:|]|(?<![A-Z])\.)[\"'”’]? |\n|[\"“‘]| ')[ \"'“‘(]*$")
_PLAIN_NAME = re.compile(rf"\b(?:{'|'.join(english.PLAIN_NAMES)})\b", re.IGNORECASE)


def recased(text: str) -> str:
    """The text with its Title Case headlines and its lines in capitals recased. Same length."""
    usage = _Usage(text)
    return _LINE.sub(lambda line: _recase(line[0], usage) if _is_styled(line[0]) else line[0], text)


def _is_styled(line: str) -> bool:
    if line.isupper():
        return True
    if len(line) > LONGEST_HEADLINE:
        return False
    words = [word for word in line.split()[1:] if word[0].isalpha()]
    upper = [word for word in words if word[0].isupper()]
    lower = [word for word in words if word.islower() and word not in MINOR_WORDS]
    if line.rstrip().endswith("."):
        # A short sentence, such as "Ada Quill is at Norvik Bank.", has capitals enough.
        upper = (
            upper if any(word.lower() in STOP_WORDS or _is_plain(word) for word in upper) else []
        )
    return len(lower) <= len(upper) // 8 and any(is_common(word.strip(",.:?!'")) for word in upper)


def _is_plain(word: str) -> bool:
    return capitalised(word.strip(",.")) == 0 and word.strip(",.").endswith(("s", "ed", "ing"))


def _words(line: str) -> list[re.Match[str]]:
    """The words of a line, without the `s` of a possessive."""
    return [
        word
        for word in _WORD.finditer(line)
        if word[0] not in ("s", "S") or line[word.start() - 1 : word.start()] not in ("'", "’")
    ]


def _opens_sentence(text: str, index: int) -> bool:
    return bool(_OPENS_SENTENCE.search(text, max(index - 6, 0), index))


class _Usage:
    """How the running text of an article writes its words."""

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def prose(self) -> str:
        return "\n".join(line for line in self.text.split("\n") if not _is_styled(line))

    @cached_property
    def lowered(self) -> str:
        return "".join(map(_lower, self.prose)) if "İ" in self.prose else self.prose.lower()

    def spellings(self, words: str) -> set[str]:
        """How it writes these words, leaving out capitals that only open a sentence."""
        found = set()
        wanted = words.lower()
        start = self.lowered.find(wanted)
        while start >= 0:
            end = start + len(wanted)
            before, written = self.prose[start - 1 : start], self.prose[start:end]
            whole = not before.isalnum() and not self.prose[end : end + 1].isalnum()
            opening = written == written.capitalize() and _opens_sentence(self.prose, start)
            if whole and not opening:
                found.add(written)
            start = self.lowered.find(wanted, end)
        return found


def _recase(line: str, usage: _Usage) -> str:
    capitals = line.isupper()
    words = _words(line)
    named = [_is_name(word[0], capitals, usage) for word in words]
    _complete_names(line, words, named, usage)
    letters = [_lower(letter) for letter in line] if capitals else list(line)
    for word, is_name in zip(words, named, strict=True):
        spelling = word[0]
        if not is_name:
            spelling = "".join(map(_lower, spelling))
            if _opens_sentence(line, word.start()):
                spelling = word[0][0] + spelling[1:]
        elif capitals:
            spelling = _name_in_capitals(spelling, usage)
        if len(spelling) == len(word[0]):
            letters[word.start() : word.end()] = spelling
    return "".join(letters)


def _is_name(word: str, capitals: bool, usage: _Usage) -> bool:
    """Whether a word would have a capital in the middle of a sentence, judged on its own."""
    stem = re.split("['’]", word)[0].lower()
    if word.islower():
        return False
    if stem == "i" or word == "US" or (not capitals and word[1:] != word[1:].lower()):
        return True
    if not stem.isalpha():
        return not word[0].isdigit() or not capitals
    if word.lower().endswith(("n't", "n’t")) or stem in STOP_WORDS:
        return False
    if written := usage.spellings(word):
        return word.lower() not in written
    return not is_common(word) or stem in english.HONORIFICS - {"miss"}


def _complete_names(
    line: str, words: list[re.Match[str]], named: list[bool], usage: _Usage
) -> None:
    """Give a capital back to the ordinary words in names: New York, Orange County, Tom Cotton."""
    for phrase in _PLAIN_NAME.finditer(line):
        for index, word in enumerate(words):
            if phrase.start() <= word.start() < phrase.end() and word[0].lower() != "of":
                named[index] = True
    alone = list(named)
    for index in range(len(words) - 1):
        left, right = words[index], words[index + 1]
        first, second = left[0].lower(), right[0].lower()
        if line[left.end() : right.start()] not in (" ", ". ") or second in STOP_WORDS:
            continue
        pair = line[left.start() : right.end()]
        if written := usage.spellings(pair):
            if all(word[0].isupper() for spelling in written for word in spelling.split()):
                named[index] = named[index + 1] = True
        elif known_place(pair.title()) or second in ("inc", "corp", "ltd", "plc"):
            named[index] = named[index + 1] = True
        elif named[index] and not named[index + 1]:
            surname = (is_given_name(first) or first in english.HONORIFICS) and capitalised(
                second
            ) >= 1
            named[index + 1] = surname or second in english.NAME_CLOSERS or not is_common(second)
        elif alone[index + 1] and not named[index]:
            opens = first in english.NAME_OPENERS or first in english.OFFICES
            named[index] = opens or (not is_common(first) and first not in STOP_WORDS)
        elif not is_common(first) and first not in STOP_WORDS and second in english.NAME_CLOSERS:
            named[index] = named[index + 1] = True


def _name_in_capitals(word: str, usage: _Usage) -> str:
    if written := usage.spellings(word) - {word.lower()}:
        return min(written)
    if word == "US" or "." in word or any(letter.isdigit() for letter in word):
        return word
    return word.title() if is_given_name(word.lower()) else as_name(word)


def _lower(letter: str) -> str:
    """Lower case of the same length: `İ` would otherwise become two characters."""
    return letter.lower()[0]
