"""Truecasing: rewriting English headlines in sentence case, like spaCy's training text."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from spacy.lang.en.stop_words import STOP_WORDS

from kg_build.mentions import english
from kg_build.mentions.gazetteers import is_given_name, known_place
from kg_build.mentions.spellings import as_name, capitalised, is_common
from newsdata import text as word_sets

LONGEST_HEADLINE = 250
# Title Case leaves these in lower case.
MINOR_WORDS = word_sets.words(
    """a an the and but or nor for so yet as at by in of off on out per to up via vs v with from
    into over after about amid than is are be it its if"""
)

_WORD = re.compile(r"(?<![\w.])(?:[^\W\d_]\.){2,}|\w+(?:['’](?![sS]\b)[^\W\d_]+)?")
_LINE = re.compile(r"[^\n]+")
_OPENS_SENTENCE = re.compile(r"(?:^|(?:[!?:|]|(?<![A-Z])\.)[\"'”’]? |\n|[\"“‘]| ')[ \"'“‘(]*$")
# The town of "OSLO, Norway (AP) -" and of "NEW YORK (Reuters) -".
_DATELINE = re.compile(
    r"^[A-Z][A-Z .'-]{2,30}"
    r"(?=(?:, [A-Z][\w. ]{1,30})?,? \(\w+\) ?[-–—_]|, [A-Z][\w. ]{1,30} [-–—])",
    re.MULTILINE,
)


class ListedNames:
    """Names that keep their spelling in any headline: the user's, and `english.PLAIN_NAMES`."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self.by_first_word: dict[str, list[str]] = defaultdict(list)
        for name in sorted({*names, *english.PLAIN_NAMES}, key=lambda name: (len(name), name)):
            if first := _WORD.match(name):
                self.by_first_word[first[0].lower()].append(name)

    def within(self, line: str, words: list[re.Match[str]]) -> Iterator[tuple[int, str]]:
        """The offset and spelling of each name in a line. At one offset, the longest comes last."""
        for word in words:
            for name in self.by_first_word.get(word[0].lower(), ()):
                end = word.start() + len(name)
                if (
                    line[word.start() : end].lower() == name.lower()
                    and not line[end : end + 1].isalnum()
                ):
                    yield word.start(), name


def truecase(text: str, listed: ListedNames) -> str:
    """Recase Title Case headlines, lines in capitals and datelines. The length does not change."""
    usage = _ArticleSpellings(text)
    text = _LINE.sub(
        lambda line: _recase(line[0], usage, listed) if _has_headline_case(line[0]) else line[0],
        text,
    )
    return _DATELINE.sub(lambda town: town[0] if len(town[0]) < 4 else town[0].title(), text)


def _has_headline_case(line: str) -> bool:
    """Whether a line is in capitals or in Title Case."""
    if line.isupper():
        return True
    if len(line) > LONGEST_HEADLINE:
        return False
    words = [word.strip(",.:;?!'") for word in line.split()[1:] if word[0].isalpha()]
    upper = [word for word in words if word.istitle() and len(word) > 1]
    lower = [word for word in words if word.islower() and word not in MINOR_WORDS]
    if len(lower) > len(upper) // 8:
        return False
    # A normal sentence may be full of names, "Ada Quill is at Norvik Bank.", so look for ordinary
    # words with a capital.
    ordinary = [word.lower() for word in upper if capitalised(word) == 0]
    if line.rstrip().endswith((".", ";")):
        return any(word in STOP_WORDS or word.endswith(("s", "ed", "ing")) for word in ordinary)
    return any(is_common(word) and word.lower() not in english.NAME_CLOSERS for word in upper)


def _words(line: str) -> list[re.Match[str]]:
    """The words of a line, without the `s` of a possessive."""
    return [
        word
        for word in _WORD.finditer(line)
        if word[0] not in ("s", "S") or line[word.start() - 1 : word.start()] not in ("'", "’")
    ]


def _opens_sentence(text: str, index: int) -> bool:
    return bool(_OPENS_SENTENCE.search(text, max(index - 6, 0), index))


class _ArticleSpellings:
    """How the article spells its words outside headlines."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.seen: dict[str, set[str]] = {}

    @cached_property
    def prose(self) -> str:
        return "\n".join(line for line in self.text.split("\n") if not _has_headline_case(line))

    @cached_property
    def lowered(self) -> str:
        return "".join(map(_lower, self.prose)) if "İ" in self.prose else self.prose.lower()

    def spellings(self, words: str) -> set[str]:
        """The spellings of these words. A sentence's opening counts only if there is no other."""
        wanted = words.lower()
        if wanted not in self.seen:
            inner: set[str] = set()
            opening: set[str] = set()
            start = self.lowered.find(wanted)
            while start >= 0:
                end = start + len(wanted)
                written = self.prose[start:end]
                if not (
                    self.prose[start - 1 : start].isalnum() or self.prose[end : end + 1].isalnum()
                ):
                    first = written == written.capitalize() and _opens_sentence(self.prose, start)
                    (opening if first else inner).add(written)
                start = self.lowered.find(wanted, end)
            self.seen[wanted] = inner or (opening if capitalised(wanted) else inner)
        return self.seen[wanted]


def _recase(line: str, usage: _ArticleSpellings, listed: ListedNames) -> str:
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
    for start, name in listed.within(line, words):
        letters[start : start + len(name)] = name
    return "".join(letters)


def _is_name(word: str, capitals: bool, usage: _ArticleSpellings) -> bool:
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
    line: str, words: list[re.Match[str]], named: list[bool], usage: _ArticleSpellings
) -> None:
    """Mark the ordinary words that are part of a name: New York, Orange County, Tom Cotton."""
    alone = list(named)
    for index in range(len(words) - 1):
        left, right = words[index], words[index + 1]
        first, second = left[0].lower(), right[0].lower()
        between = line[left.end() : right.start()]
        if between == ", " and known_place(line[right.start() : right.end() + 1].title()):
            named[index + 1] = True  # Springfield, Ill.
        if between not in (" ", ". ") or second in STOP_WORDS:
            continue
        pair = line[left.start() : right.end()]
        if written := usage.spellings(pair):
            if all(word[0].isupper() for spelling in written for word in spelling.split()):
                named[index] = named[index + 1] = True
        elif known_place(pair.title()) or second in ("inc", "corp", "ltd", "plc"):
            named[index] = named[index + 1] = True
        elif named[index] and not named[index + 1]:
            surname = first in english.HONORIFICS or (
                is_given_name(first) and capitalised(second) > 0
            )
            named[index + 1] = surname or second in english.NAME_CLOSERS
        elif alone[index + 1] and not named[index]:
            named[index] = first in english.NAME_OPENERS or first in english.OFFICES


def _name_in_capitals(word: str, usage: _ArticleSpellings) -> str:
    if written := usage.spellings(word) - {word.lower()}:
        return min(written)
    if word == "US" or "." in word or any(letter.isdigit() for letter in word):
        return word
    return word.title() if is_given_name(word.lower()) else as_name(word)


def _lower(letter: str) -> str:
    """Lower case of the same length: `İ` would otherwise become two characters."""
    return letter.lower()[0]
