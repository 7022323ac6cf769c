"""The stretches of a text that are between quotation marks."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from spacy.tokens import Doc

# Each mark that can open a quotation, and the marks that close it.
DOUBLE = {
    '"': ('"', "”", "''"),
    "“": ("”", '"', "''", "“"),
    "”": ("”",),
    "„": ("“", "”", '"'),
    "``": ("''", '"'),
    "''": ("''", '"'),
    "«": ("»",),
    "»": ("«", "»"),
    "「": ("」",),
}
SINGLE = {"'": ("'", "’"), "‘": ("’", "'"), "`": ("'", "’"), "’": ("’",)}
CLOSERS = DOUBLE | SINGLE
ALWAYS_OPENING = ("„", "``", "「")
# An apostrophe inside a word is no mark.
_MARK = re.compile(r"""``|''|["“”„«»「」]|(?<!\w)['‘’`]|['’](?!\w)""")
_LINE = re.compile(r"\S[^\n]*")
_ELISION = re.compile(r"\d\d|(?:em|n|til|cause|tis|s)\b")
_BEFORE_OPENING = "([—–-/:"
_SENTENCE_ENDS = (".", "!", "?", "…")
# Many languages open a paragraph of speech with a dash.
_DASH = re.compile(r"[-–—] ?(?=\w)")


class Stretch(NamedTuple):
    """In characters. `start` and `end` include the marks, and `words` does not."""

    start: int
    end: int
    words: tuple[int, int]
    closed: bool


class Quotation(NamedTuple):
    """`start` and `end` are tokens, and include the marks."""

    start: int
    end: int
    parts: tuple[tuple[int, int], ...]
    """The characters inside the marks. There is a part for each paragraph that it runs over."""
    text: str
    following: str
    """The character after the last mark."""

    @property
    def has_comma(self) -> bool:
        """Whether it is punctuated so that a reporting clause can follow."""
        return self.following == "," or self.text.endswith((",", "?", "!"))

    @property
    def has_stop(self) -> bool:
        return self.following in (".", ",") or not self.text[-1].isalnum()

    @property
    def is_sentence(self) -> bool:
        """Whether it is written as a sentence, with a capital and a stop or a comma."""
        return self.has_stop and not self.text[0].islower()


def quotations(doc: Doc) -> list[Quotation]:
    """The outermost quotations, in order.

    One that is never closed is left out, unless the next paragraph opens with a mark and continues
    it: nothing else shows where the speaker stops.
    """
    text = doc.text
    offsets = doc.to_array("IDX").tolist()
    found = []
    run: list[Stretch] = []
    for line in _LINE.finditer(text):
        stretches = list(_stretches(text, *line.span()))
        if not stretches and doc.lang_ != "en":
            stretches = list(_dashed(doc, offsets, text, *line.span()))
        for stretch in stretches:
            if run and text[run[-1].end : stretch.start].strip():
                run = []
            run.append(stretch)
            if stretch.closed:
                start, end = bisect_right(offsets, run[0].start), bisect_left(offsets, stretch.end)
                parts = tuple(part.words for part in run)
                inside, following = (
                    text[parts[0][0] : parts[-1][1]],
                    text[stretch.end : stretch.end + 1],
                )
                found.append(Quotation(start - 1, end, parts, inside, following))
                run = []
    return found


def _stretches(text: str, start: int, end: int) -> Iterator[Stretch]:
    """The marked stretches of one paragraph."""
    marks = list(_MARK.finditer(text, start, end))
    opener, depth = None, 0
    for number, mark in enumerate(marks):
        opens = _opens(mark)
        if opener is None or (
            opener[0] in SINGLE and mark[0] in DOUBLE and _is_stray(opener, marks)
        ):
            if _can_open(mark, opens):
                opener, depth = mark, 0
        elif opens and mark[0] == opener[0] and not _ends_clause(mark, opener):
            if text[opener.end() : mark.start()].rstrip().endswith(_SENTENCE_ENDS):
                # The text has lost a paragraph break, and the speaker goes on.
                yield from _stretch(opener, mark.start(), None)
                opener, depth = mark, 0
            elif not _ELISION.match(text, mark.end()):
                depth += 1
        elif mark[0] in CLOSERS[opener[0]] and not (opens and mark[0] != opener[0]):
            if depth:
                depth -= 1
            elif not _is_possessive(mark, marks[number + 1 : number + 2]):
                yield from _stretch(opener, mark.start(), mark)
                opener = None
    if opener is not None and not depth:
        yield from _stretch(opener, end, None)


def _stretch(opener: re.Match[str], end: int, closer: re.Match[str] | None) -> Iterator[Stretch]:
    inside = opener.string[opener.end() : end]
    if inside.strip():
        words = end - len(inside.lstrip()), opener.end() + len(inside.rstrip())
        yield Stretch(opener.start(), closer.end() if closer else end, words, closer is not None)


def _opens(mark: re.Match[str]) -> bool | None:
    """Whether the spaces around a mark are those of an opening one. None if they do not tell."""
    text = mark.string
    before, after = text[mark.start() - 1 : mark.start()], text[mark.end() : mark.end() + 1]
    spaced_before = not before.strip() or (before in _BEFORE_OPENING and after.isalnum())
    spaced_after = not after.strip() or (
        after in ",;:)?!." and not text.startswith("..", mark.end())
    )
    if mark[0] in ALWAYS_OPENING or before in ("", "\n"):
        return True
    return spaced_before if spaced_before != spaced_after else None


def _can_open(mark: re.Match[str], opens: bool | None) -> bool:
    if mark[0] in SINGLE:
        return bool(opens) and not _ELISION.match(mark.string, mark.end())
    return (
        mark[0] in DOUBLE
        and (mark[0] in "“«" or opens is not False)
        and (mark[0] != "”" or bool(opens))
    )


def _ends_clause(mark: re.Match[str], opener: re.Match[str]) -> bool:
    """As in `"We won, "said Quill`, where the space is on the wrong side of the mark."""
    return mark.string.startswith(
        ("said ", "he said", "she said"), mark.end(), mark.end() + 9
    ) and (mark.string[opener.end() : mark.start()].endswith(", "))


def _is_stray(opener: re.Match[str], marks: list[re.Match[str]]) -> bool:
    """Whether no later mark of the paragraph could close a single mark."""
    return not any(mark.start() > opener.start() and mark[0] in SINGLE for mark in marks)


def _is_possessive(mark: re.Match[str], following: list[re.Match[str]]) -> bool:
    """As in `'The players' wages are safe,' she said`: the next mark closes the quotation."""
    ends_word = mark[0] in SINGLE and mark.string[mark.start() - 1].isalpha()
    return ends_word and any(other[0] in SINGLE and not _opens(other) for other in following)


def _dashed(doc: Doc, offsets: list[int], text: str, start: int, end: int) -> Iterator[Stretch]:
    """Speech as in `- Vi vandt, siger Ada Quill.` It ends at the last comma before a verb."""
    if opening := _DASH.match(text, start, end):
        tokens = doc[bisect_left(offsets, start) : bisect_left(offsets, end)]
        for token in reversed(tokens[:-2]):
            verb, subject = token.nbor(), token.nbor(2)
            inverted = verb.pos_ == "VERB" and subject.pos_ in ("PROPN", "PRON", "NOUN", "DET")
            if token.text in ",?!" and inverted:
                yield Stretch(start, token.idx + 1, (opening.end(), token.idx + 1), True)
                return
