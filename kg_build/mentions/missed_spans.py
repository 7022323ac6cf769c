"""Span repair that adds: finding the names that the NER model missed."""

from collections import defaultdict

from spacy.tokens import Doc, Token

from kg_build.mentions import english
from kg_build.mentions.gazetteers import known_place
from kg_build.mentions.spans import (
    NameSpan,
    guess_label,
    is_model_number,
    is_name_part,
    opens_sentence,
    word,
)
from kg_build.mentions.spellings import capitalised, is_common

# In tokens, for a name in the gazetteer or in `english.PLAIN_NAMES`.
LONGEST_LISTED = 3
# A word that opens a sentence is a name only if it has a capital in this many tenths of its uses.
MOSTLY_CAPITALISED = 6
_NOT_NAMES = ("MONEY", "TIME", "QUANTITY", "LANGUAGE")
_COMPANY_HEADS = english.TRADE_WORDS | english.ORGANIZATION_HEADS - {"police"}
_PLAIN_NAMES = frozenset(english.PLAIN_NAMES)


def add_repeated_spans(doc: Doc, names: list[NameSpan]) -> list[NameSpan]:
    """Add every other occurrence of a known name, or of a known person's surname.

    A longer name replaces the shorter spans inside it, so that a name has the same span throughout.
    """
    known: dict[int, dict[tuple[int, ...], str]] = defaultdict(dict)
    orths = doc.to_array("ORTH").tolist()
    for start, end, label in names:
        known[orths[start]].setdefault(tuple(orths[start:end]), label)
    for start, end, label in names:
        last = doc[end - 1]
        if label == "PERSON" and end - start > 1 and last.is_title and len(last) > 2:
            known[orths[end - 1]].setdefault((orths[end - 1],), label)
    covering = {index: name for name in names for index in range(name.start, name.end)}
    for start, orth in enumerate(orths):
        for spelling in sorted(known[orth], key=len, reverse=True) if orth in known else ():
            end = start + len(spelling)
            if tuple(orths[start:end]) == spelling and _may_claim(doc, start, end, covering):
                found = NameSpan(start, end, known[orth][spelling])
                covering.update(dict.fromkeys(range(start, end), found))
                break
    return sorted(set(covering.values()))


def _may_claim(doc: Doc, start: int, end: int, covering: dict[int, NameSpan]) -> bool:
    """Whether these tokens may become a span. `covering` maps tokens to the existing spans."""
    inside = {covering[index] for index in range(start, end) if index in covering}
    if any(n.start < start or n.end > end or (n.start, n.end) == (start, end) for n in inside):
        return False
    if end - start > 1:
        return True
    token = doc[start]
    if token.ent_type_ in ("DATE", "TIME") and word(token) in english.CALENDAR:
        return False
    if doc.lang_ == "en" and opens_sentence(token) and is_common(token.text):
        return not token.is_stop and (token.pos_ == "PROPN" or token.dep_ == "nsubj")
    return len(token) > 1


def find_missed_spans(doc: Doc, names: list[NameSpan]) -> list[NameSpan]:
    """The English place names and runs of proper nouns that no span covers."""
    free = [True] * len(doc) + [False]
    for name in names:
        free[name.start : name.end] = [False] * (name.end - name.start)
    found, end = [], 0
    for start in (doc.to_array("ORTH") != doc.to_array("LOWER")).nonzero()[0].tolist():
        if start >= end and free[start]:
            end = _listed_end(doc, start, free) or _run_end(doc, start, free)
            if end > start:
                found.append(NameSpan(start, end, guess_label(doc, start, end)))
    return found


def _listed_end(doc: Doc, start: int, free: list[bool]) -> int | None:
    """The end of a listed name that begins at `start`, if there is one."""
    for end in range(min(start + LONGEST_LISTED, len(doc)), start, -1):
        text = doc[start:end].text if all(free[start:end]) else ""
        if known_place(text) or text in _PLAIN_NAMES:
            ordinary = end - start == 1 and doc[start].is_title and is_common(word(doc[start]))
            return None if ordinary and opens_sentence(doc[start]) else end
    return None


def _run_end(doc: Doc, start: int, free: list[bool]) -> int:
    """The end of a run of proper nouns that begins at `start`, or `start` if it is no name."""
    end = start + (_opens_headline(doc[start]) or (free[start + 1] and _opens_name(doc[start])))
    while free[end] and is_name_part(doc[end]) and (end == start or not doc[end].is_sent_start):
        end += 1
    run = doc[start:end]
    if len(run) == 1 and is_model_number(run.text) and run[0].ent_type_ != "MONEY":
        return end
    if not len(run) or any(token.ent_type_ in _NOT_NAMES for token in run):
        return start
    if start and word(doc[start - 1]) in english.HONORIFICS:
        return end
    if end < len(doc) and word(doc[end]) in english.TITLES and is_common(run[-1].text):
        return start
    if len(run) > 1 and _opens_name(run[0]):
        return end
    nouns = [token for token in run if token.pos_ in ("PROPN", "NOUN") or token.i == 0]
    return end if len(nouns) > 1 or any(map(_is_distinctive, nouns)) else start


def _opens_headline(token: Token) -> bool:
    """Whether the text's first word looks like a name. The tagger is unreliable on that word."""
    if token.i or token.is_stop or token.pos_ in ("ADV", "INTJ") or word(token) in english.TITLES:
        return False
    return not is_common(token.text) and not token.text.endswith(("ing", "ed", "ly"))


def _opens_name(token: Token) -> bool:
    """An ordinary word that opens both a sentence and a name: `Tidal Labs`, `Dairy Queen`."""
    if not token.is_title or token.is_stop or not opens_sentence(token):
        return False
    if token.head.i != token.i + 1 or word(token) in english.TITLE_PARTS | english.CALENDAR:
        return False
    if not token.whitespace_ or not token.head.is_title or not is_name_part(token.head):
        return False
    head = word(token.head)
    if token.dep_ == "compound" and head in english.ROYAL_TITLES:
        return token.head.dep_ != "compound"
    return token.dep_ in ("amod", "compound") and head in _COMPANY_HEADS


def _is_distinctive(token: Token) -> bool:
    if len(token) <= 2 or not (token.is_alpha or token.pos_ == "PROPN"):
        return False
    if token.i and token.is_title and opens_sentence(token):
        return capitalised(token.text) >= MOSTLY_CAPITALISED
    # In mid-sentence, a plural with a capital is a team: the Kings, the Bills.
    team = token.is_title and token.text.endswith("s") and capitalised(token.text) > 0
    return team or not is_common(token.text)
