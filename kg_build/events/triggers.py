"""Which words may be the trigger of a kind of event.

The model generalizes too freely: it takes "praised" for criticism, since it stands where "blamed"
would. So a trigger must share its stem with one of its kind in the training sentences.
"""

import re
from functools import cache

from spacy.tokens import Token

from kg_build.training.markup import SENTENCES
from newsdata.text import words

# A stem is a word's first letters.
STEM_LETTERS = 5
# By the definitions of the kinds, a nomination is no award and a draw is no victory.
NO_TRIGGERS = {
    "award": words("nominate nomination nominee shortlist reach qualify"),
    "victory": words("draw tie face"),
}

# A span's last word and its id; an event's kind and its trigger's id.
_SPAN = re.compile(r"(\w+)\|(\w+)\]")
_EVENT = re.compile(r"\b([a-z_]+)\((\w+)")


def can_trigger(word: Token, kind: str) -> bool:
    lemma = word.lemma_.lower()
    # "Olympic champion Ada Quill" says who she is, not what has happened.
    is_title = lemma == "champion" and word.dep_ in ("compound", "nmod", "appos")
    if is_title or lemma in NO_TRIGGERS.get(kind, ()):
        return False
    return any((kind, form[:STEM_LETTERS]) in _trained_stems() for form in (word.lower_, lemma))


@cache
def _trained_stems() -> set[tuple[str, str]]:
    """Each kind with each of its stems. Reading the whole markup would take ten times as long."""
    found: set[tuple[str, str]] = set()
    for path in SENTENCES.glob("*.txt"):
        for line in path.read_text("utf-8").splitlines():
            text, _, labels = line.partition(" ## ")
            if events := _EVENT.findall(labels):
                spans = {key: word.lower() for word, key in _SPAN.findall(text)}
                found.update((kind, spans.get(key, "")[:STEM_LETTERS]) for kind, key in events)
    return found
