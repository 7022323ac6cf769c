"""Telling the line breaks that end a paragraph from those of hard-wrapped text."""

import re
from itertools import pairwise

# Text is wrapped at some width between these. Longer lines are paragraphs; shorter, a list.
WRAP_WIDTHS = range(40, 133)
# A line is full if its next word would pass this share of the width.
FULL = 0.85

_BLOCK = re.compile(r"^ *+\S.*+(?:\n *+\S.*+)+", re.MULTILINE)
_ODD_SPACE = re.compile(r"[^\S\n ]")
_LINE_END = re.compile("\r(?!\n)|[\f\v\x85\u2028\u2029]")
_BULLET = re.compile(r"[-*•–]\s|\d{1,2}[.)]\s")


def unwrapped(text: str) -> str:
    """The text with line breaks only where a paragraph ends, and plain spaces. Same length."""
    text = _ODD_SPACE.sub(" ", _LINE_END.sub("\n", text))
    return _BLOCK.sub(lambda block: _unwrap(block[0].split("\n")), text)


def _unwrap(lines: list[str]) -> str:
    width = max(len(line.rstrip()) for line in lines)
    parts = [lines[0]]
    for line, following in pairwise(lines):
        word = following.split(maxsplit=1)[0]
        full = width in WRAP_WIDTHS and len(line.rstrip()) + 1 + len(word) > FULL * width
        continues = word.islower() or (full and not _BULLET.match(following.lstrip()))
        parts += [" " if continues else "\n", following]
    return "".join(parts)
