"""Sentences as a reader of quotes needs them: a quotation and its reporting clause are in one."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from spacy.tokens import Doc, Token

from kg_build.quotes.cues import QUOTING, lemma
from kg_build.quotes.marks import Quotation, quotations

_STOPS = (".", "?", "!", "。")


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
    is_word = doc.to_array(["IS_PUNCT", "IS_SPACE"]).sum(axis=1) == 0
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
            is_new = not (doc[after].is_lower or doc[after].text in ",.;:-–—―")
            if new_line or (
                is_new and _ends_sentence(doc, end) and not _is_bare_clause(doc, after)
            ):
                starts.add(after)
    return starts | {0} if len(doc) else starts


def _is_bare_clause(doc: Doc, start: int) -> bool:
    """Whether words with a capital only say who spoke: `"Why?" Quill asked.`"""
    after_full_stop = "." in doc[max(start - 2, 0) : start].text
    clause = doc[start : doc[min(start + 1, len(doc) - 1)].sent.end]
    verbs = [
        t
        for t in clause
        if t.pos_ in ("VERB", "AUX") and t.dep_ not in ("relcl", "acl", "aux", "amod")
    ]
    cue = next((verb for verb in verbs if verb.i > start), None)
    if cue is None or any(word.text == ":" or word.tag_ == "``" for word in clause[:-1]):
        return False
    # After a full stop the next sentence is usually a new one: `"No." Reed replied by letter.`
    if after_full_stop and (cue.lower_ not in ("said", "says", "added") or cue.i > start + 4):
        return False
    reports = any(child.dep_ in ("ccomp", "xcomp") for child in cue.rights)
    leads_in = clause[-1].text in (":", ",")
    return (
        lemma(cue) in QUOTING or lemma(cue) in ("say", "tell", "add", "write", "tweet")
    ) and not (reports or leads_in)


def _skip_spaces(doc: Doc, index: int, step: int) -> int:
    while 0 <= index < len(doc) and doc[index].is_space:
        index += step
    return index


def _ends_sentence(doc: Doc, end: int) -> bool:
    """Whether the tokens before `end` are a stop and quotation marks."""
    marked = doc[max(end - 3, 0) : end].text
    bare = marked.rstrip("\"'”’»«“」 ")
    return bare != marked and bare.endswith(_STOPS)
