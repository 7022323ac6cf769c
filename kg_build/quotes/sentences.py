"""Sentences as a reader of quotes needs them: a quotation and its reporting clause are in one."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from spacy.tokens import Doc, Token

from kg_build.quotes.marks import Quotation, quotations
from newsdata.text import words

_STOPS = (".", "?", "!", "。")
_BARE_CUES = words("said says asked asks added adds wrote tweeted shouted yelled continued")
LONGEST_SPEAKER = 6


class Sentence(NamedTuple):
    start: int
    end: int
    quotations: list[Quotation]
    narration: list[Token]
    """The words outside the quotations."""
    opens_paragraph: bool

    def outside_quotations(self, end: int) -> int:
        """The end of a range of tokens, moved so that it cuts no quotation."""
        return next((one.end for one in self.quotations if one.start < end < one.end), end)


def sentences_of(doc: Doc) -> list[Sentence]:
    found = quotations(doc)
    is_word = ~doc.to_array(["IS_PUNCT", "IS_SPACE"]).any(axis=1)
    for quotation in found:
        is_word[quotation.start : quotation.end] = False
    sentences, waiting = [], found[::-1]
    for start, end in pairwise([*sorted(_starts(doc, found)), len(doc)]):
        inside = []
        while waiting and waiting[-1].start < end:
            inside.append(waiting.pop())
        narration = [doc[index] for index in (start + np.flatnonzero(is_word[start:end])).tolist()]
        if inside or narration:
            opens = not start or "\n" in doc[start - 1].text
            sentences.append(Sentence(start, end, inside, narration, opens))
    return sentences


def _starts(doc: Doc, found: list[Quotation]) -> set[int]:
    """spaCy's sentence starts, mended around the quotations."""
    starts = {sentence.start for sentence in doc.sents}
    for start, end, *_ in found:
        starts -= set(range(start, end + 1))
        before = _skip_spaces(doc, start - 1, -1)
        last = doc[before].text if before >= 0 else "."
        new_line = start and "\n" in doc[start - 1].text
        if last not in (":", ",") and (
            last in _STOPS or new_line or _ends_sentence(doc, before + 1)
        ):
            starts.add(start)
        after = _skip_spaces(doc, end, 1)
        if after < len(doc):
            starts.discard(after)
            new_line = "\n" in doc[after - 1].text
            is_new = not (doc[after].is_lower or doc[after].text in ",.;:-–—")
            if new_line or (
                is_new and _ends_sentence(doc, end) and not _is_bare_clause(doc, after)
            ):
                starts.add(after)
    return starts | {0} if len(doc) else starts


def _is_bare_clause(doc: Doc, start: int) -> bool:
    """Whether words with a capital only say who spoke: `"Why?" Quill asked.`"""
    for token in doc[start : start + LONGEST_SPEAKER + 1]:
        if token.lower_ in _BARE_CUES:
            rest = doc[token.i + 1 : max(token.sent.end, token.i + 2)]
            leads_in = (
                any(word.text == ":" or word.tag_ == "``" for word in rest[:-1])
                or rest[:1].text == ":"
            )
            reports = any(child.dep_ in ("ccomp", "xcomp", "dobj") for child in token.rights)
            return token.i > start and not leads_in and not reports
        if token.is_punct or token.pos_ == "VERB":
            break
    return False


def _skip_spaces(doc: Doc, index: int, step: int) -> int:
    while 0 <= index < len(doc) and doc[index].is_space:
        index += step
    return index


def _ends_sentence(doc: Doc, end: int) -> bool:
    """Whether the tokens before `end` are a stop and quotation marks."""
    marked = doc[max(end - 3, 0) : end].text
    bare = marked.rstrip("\"'”’»«“」 ")
    return bare != marked and bare.endswith(_STOPS)
