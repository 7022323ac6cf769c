"""Preparing text for spaCy: broken characters, hard-wrapped lines and sentence boundaries.

Only `RepairedText` changes the length of a text, and it maps offsets back to the stored text.
"""

import html
import re
from bisect import bisect_left, bisect_right
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple, cast

import numpy as np
from ftfy import fix_encoding
from spacy.pipeline import Sentencizer
from spacy.tokens import Doc
from thinc.types import Ints2d

from kg_build.mentions.spans import has_capital, is_full_stop

# The two joiners are part of the spelling in Arabic and Indic scripts, so they stay there.
_INVISIBLE = re.compile(
    r"\xad(?:\r?\n(?=[a-z]))?|[\u034f\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]"
    r"|(?<![\u0600-\u0dff])[\u200c\u200d]"
)
_MAYBE_BROKEN = re.compile(
    r"(?P<reference>&(?:amp;)*#?\w{1,31};)"
    # UTF-8 that was read as a one-byte encoding gives two or more characters from these ranges.
    r"|(?P<mojibake>[\x80-\xac\xae-\u02ff\u2013-\u2027\u2030-\u203a\u20ac\u2122\u2200-\u22ff]"
    r"[\x80-\u02ff\u2013-\u2027\u2030-\u203a\u20ac\u2122\u2200-\u22ff]{1,20})"
    rf"|{_INVISIBLE.pattern}"
)
# Characters that are typed for an apostrophe, or that a lossy conversion leaves in its place.
_APOSTROPHE = re.compile(
    r"[¿´`ʼ′‘\x92](?<=[^\W\d_].)(?=[A-Za-z])"
    r"|[?\ufffd](?:(?<=[^\W\d_].)(?=s\b)|(?<=n.)(?=t\b)|(?<=\bO.)(?=[A-Z]))"
)

# The widths of hard-wrapped text. Longer lines are paragraphs, and shorter lines are a list.
WRAP_WIDTHS = range(40, 133)
# A line is full if its next word would pass this share of the width.
FULL_LINE = 0.85

_BLOCK = re.compile(r"^ *+\S.*+(?:\n *+\S.*+)+", re.MULTILINE)
_ODD_SPACE = re.compile(r"[^\S\n ]")
_LINE_END = re.compile("\r(?!\n)|[\f\v\x85\u2028\u2029]")
_LONG_RUN = re.compile(r"(?<!\S)\S{500,}")
_BULLET = re.compile(r"[-*•–]\s|\d{1,2}[.)]\s")

# A text with less than one sentence end in this many tokens is taken for a transcript. The parser
# may then start a sentence anywhere.
LONGEST_SENTENCE = 150

_STOPS = (*Sentencizer.default_punct_chars, "…")
_CLOSERS = tuple("\"'”’»«“)]」』）:")


class _Edit(NamedTuple):
    """A range of the stored text, and the range of the repaired text that replaces it."""

    stored_start: int
    stored_end: int
    start: int
    end: int


class RepairedText:
    """A text without broken characters, and the mapping of its offsets to the stored text.

    Content systems leave soft hyphens, zero-width characters, character references and mojibake
    inside words. Each would give a name a second spelling, and so a second entity.
    """

    def __init__(self, stored: str) -> None:
        self._edits: list[_Edit] = []
        parts, copied, length = [], 0, 0
        for found in _MAYBE_BROKEN.finditer(stored):
            if (repaired := _repaired(found)) != found[0]:
                start = length + found.start() - copied
                parts += [stored[copied : found.start()], repaired]
                copied, length = found.end(), start + len(repaired)
                self._edits.append(_Edit(*found.span(), start, length))
        self.text = _APOSTROPHE.sub("'", "".join([*parts, stored[copied:]]))

    def stored_span(self, start: int, end: int) -> tuple[int, int]:
        """Map a range of `text` to the stored text, without invisible characters at its ends."""
        if not self._edits:
            return start, end
        if before := bisect_right(self._edits, start, key=lambda edit: edit.start):
            edit = self._edits[before - 1]
            start = edit.stored_start if start < edit.end else edit.stored_end + start - edit.end
        if before := bisect_left(self._edits, end, key=lambda edit: edit.start):
            edit = self._edits[before - 1]
            end = edit.stored_end + max(end - edit.end, 0)
        return start, end

    def offset(self, stored: int) -> int:
        """Map an offset in the stored text to `text`."""
        before = bisect_left(self._edits, stored, key=lambda edit: edit.stored_start)
        if not before:
            return stored
        edit = self._edits[before - 1]
        return edit.end + max(stored - edit.stored_end, 0)


def _repaired(found: re.Match[str]) -> str:
    text = found[0]
    if found.lastgroup == "reference":
        text = html.unescape(re.sub("^&(amp;)+(?=.)", "&", text))
    elif found.lastgroup == "mojibake":
        # ftfy tells mojibake from real letters by the characters on each side.
        start, end = found.span()
        sides = found.string[max(start - 1, 0) : start], found.string[end : end + 1]
        before, after = (side if side.isalpha() and side.isascii() else "." for side in sides)
        text = fix_encoding(before + text + after)[1:-1]
    return _INVISIBLE.sub("", text)


def break_long_runs(text: str) -> str:
    """Put a space in place of every 500th character of a run without spaces, such as a line of `=`.

    spaCy takes one sign at a time off a word's ends, and searches all the rest each time. For
    100,000 signs that would take many minutes.
    """
    return _LONG_RUN.sub(lambda run: re.sub("(.{499}).", r"\1 ", run[0]), text)


def unwrap_lines(text: str) -> str:
    """Replace the line breaks inside paragraphs, and unusual spaces, with plain spaces."""
    text = _ODD_SPACE.sub(" ", _LINE_END.sub("\n", text))
    return _BLOCK.sub(lambda block: _unwrap(block[0].split("\n")), text)


def _unwrap(lines: list[str]) -> str:
    width = max(len(line.rstrip()) for line in lines)
    parts = [lines[0]]
    for line, following in pairwise(lines):
        word = following.split(maxsplit=1)[0]
        full = width in WRAP_WIDTHS and len(line.rstrip()) + 1 + len(word) > FULL_LINE * width
        continues = word.islower() or (full and not _BULLET.match(following.lstrip()))
        parts += [" " if continues else "\n", following]
    return "".join(parts)


def mark_sentences(doc: Doc) -> None:
    """Set sentence boundaries before the parser runs.

    A line break always starts a sentence. Elsewhere the parser may start one only after
    punctuation.
    """
    if len(doc) < 2:
        return
    strings = doc.vocab.strings
    after = [_start_after(strings[orth]) for orth in doc.to_array("ORTH")[:-1].tolist()]
    starts = np.array([1, *after], dtype=np.int64)
    if len(doc) > LONGEST_SENTENCE * np.count_nonzero(starts >= 0):
        starts[starts < 0] = 0
    # The tokenizer takes the end of "$400m." for an abbreviation, and the parser follows it.
    for index in np.flatnonzero(doc.to_array("ORTH")[1:-1] == strings.add("m.")).tolist():
        amount, unit, following = doc[index : index + 3]
        if amount.text[-1].isdigit() and unit.whitespace_ and not following.is_lower:
            starts[following.i] = 1
    # The parser may read two names on either side of a full stop as one.
    if doc.lang_ == "en":
        for index in np.flatnonzero(doc.to_array("ORTH")[1:-1] == strings.add(".")).tolist():
            last, stop, following = doc[index : index + 3]
            if has_capital(last) and has_capital(following) and is_full_stop(stop):
                starts[following.i] = 1
    # White space belongs to the sentence before it, or at the very start to the one after it.
    spaces = doc.to_array("IS_SPACE").astype(bool)
    starts[spaces] = -1
    starts[:2] = 1, -1 if spaces[0] else starts[1]
    doc.from_array(["SENT_START"], cast(Ints2d, starts.view(np.uint64).reshape(-1, 1)))


@lru_cache(1 << 16)
def _start_after(token: str) -> int:
    """1 if a sentence starts after this token, -1 if none can, and 0 if one may."""
    if token.isspace():
        return int("\n" in token)
    return 0 if token.endswith(_STOPS + _CLOSERS) else -1
