"""Text as its author meant it, with a way back to the offsets of the stored text.

Content systems leave soft hyphens, zero-width characters, character references and mojibake inside
words. Each of them would give one name another spelling, and so another entity.
"""

import html
import re
from bisect import bisect_left, bisect_right
from typing import NamedTuple

from ftfy import fix_encoding

# The two joiners are part of the spelling in Arabic and Indic scripts, so they stay there.
_INVISIBLE = re.compile(
    r"\xad(?:\r?\n(?=[a-z]))?|[\u034f\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]"
    r"|(?<![\u0600-\u0dff])[\u200c\u200d]"
)
_SUSPECT = re.compile(
    r"(?P<reference>&(?:amp;)*#?\w{1,31};)"
    # UTF-8 that was read as a one-byte encoding gives two or more characters from these ranges.
    r"|(?P<mojibake>[\x80-\xac\xae-\u02ff\u2013-\u2027\u2030-\u203a\u20ac\u2122\u2200-\u22ff]"
    r"[\x80-\u02ff\u2013-\u2027\u2030-\u203a\u20ac\u2122\u2200-\u22ff]{1,20})"
    rf"|{_INVISIBLE.pattern}"
)
# What is typed for an apostrophe, and what a lossy conversion leaves of one.
_APOSTROPHE = re.compile(
    r"[¿´`ʼ′‘\x92](?<=[^\W\d_].)(?=[A-Za-z])"
    r"|[?\ufffd](?:(?<=[^\W\d_].)(?=s\b)|(?<=n.)(?=t\b)|(?<=\bO.)(?=[A-Z]))"
)


class _Edit(NamedTuple):
    """A stretch of the stored text, and the stretch of the repaired text that replaces it."""

    stored_start: int
    stored_end: int
    start: int
    end: int


class RepairedText:
    """`text` is the stored text without stray characters. It may be shorter."""

    def __init__(self, stored: str) -> None:
        self._edits: list[_Edit] = []
        parts, copied, length = [], 0, 0
        for found in _SUSPECT.finditer(stored):
            if (meant := _meant(found)) != found[0]:
                start = length + found.start() - copied
                parts += [stored[copied : found.start()], meant]
                copied, length = found.end(), start + len(meant)
                self._edits.append(_Edit(*found.span(), start, length))
        self.text = _APOSTROPHE.sub("'", "".join([*parts, stored[copied:]]))

    def stored_span(self, start: int, end: int) -> tuple[int, int]:
        """Where a stretch of `text` is in the stored text, less invisible characters around it."""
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
        """Where an offset into the stored text is in `text`."""
        before = bisect_left(self._edits, stored, key=lambda edit: edit.stored_start)
        if not before:
            return stored
        edit = self._edits[before - 1]
        return edit.end + max(stored - edit.stored_end, 0)


def _meant(found: re.Match[str]) -> str:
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
