"""Where a sentence must start, and where it cannot."""

from functools import lru_cache
from typing import cast

import numpy as np
from spacy.pipeline import Sentencizer
from spacy.tokens import Doc
from thinc.types import Ints2d

from kg_build.mentions.spans import has_capital, is_full_stop

# A text with fewer stops than one in this many tokens is a transcript: the parser must guess.
LONGEST_SENTENCE = 150

_STOPS = (*Sentencizer.default_punct_chars, "…")
_CLOSERS = tuple("\"'”’»«“)]」』）:")


def mark_sentences(doc: Doc) -> None:
    """A line break starts a sentence. Elsewhere only punctuation can, as the parser sees fit."""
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
