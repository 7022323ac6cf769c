"""Entity typing from context: what the English words around a name say about its type.

`MentionContext` reads the neighbouring words, and `_shown_type` reads the whole sentence.
`settle_shared_names` uses both where a person shares a name with a company or a place.
"""

from collections import defaultdict
from dataclasses import dataclass, field

from spacy.strings import get_string_id
from spacy.tokens import Doc, Span, Token

from kg_build.mentions import english
from kg_build.mentions.gazetteers import place_named
from kg_build.mentions.labels import (
    ORGANIZATION,
    PERSON,
    PLACE,
    SETTLED,
    TEAM,
    UNTYPED,
    entity_type,
    label_of,
)
from kg_build.mentions.spans import is_legal_form, word

# An article is about a team sport if it has this many different words of one.
SPORT_WORDS_NEEDED = 3

_SPORT = frozenset(map(get_string_id, english.TEAM_SPORT | english.PLAYERS))
_QUOTES = "\"'“”‘’"

_OWNED = ("poss", "compound", "nmod")


def is_about_team_sport(doc: Doc) -> bool:
    return len(_SPORT.intersection(doc.to_array("LOWER").tolist())) >= SPORT_WORDS_NEEDED


class MentionContext:
    """The three words on each side of a name, in lower case, without quotes."""

    def __init__(self, span: Span) -> None:
        self.span = span
        doc = span.doc
        sides = doc[max(span.start - 3, 0) : span.start], doc[span.end : span.end + 3]
        before, after = ([t.lower_ for t in side if t.text not in _QUOTES] for side in sides)
        self.before, self.after = ["", "", *before], [*after, "", "", ""]

    @property
    def bracketed(self) -> bool:
        return self.before[-1] in ("(", "（") and self.after[0] in (")", "）")

    @property
    def definite(self) -> bool:
        return self.before[-1] == "the" and self.span.root.dep_ not in ("compound", "nmod", "amod")

    @property
    def possessive(self) -> bool:
        return self.after[0] in english.POSSESSIVE_S

    @property
    def title(self) -> str | None:
        before = self.before
        # The tokenizer leaves the full stop on `Mr.` but takes it off `Sgt.`
        abbreviated = before[-1] == "." and before[-2] in english.OFFICES and len(before[-2]) <= 4
        title = english.bare(before[-2] if abbreviated else before[-1])
        if title == "dame" and before[-2] == "notre":
            return None
        # In "will miss Norvik" the word is a verb.
        return title if title in english.ROLES and self.span[0].nbor(-1).pos_ != "VERB" else None

    @property
    def personal(self) -> bool:
        """As in "Quill said she" and "Quill sold her shares"."""
        root = self.span.root
        following = root.doc[root.head.i + 1 : root.head.i + 2].text
        if root.dep_ != "nsubj" or root.head.i < root.i:
            return False
        if following in ("he", "she"):
            return root.head.lemma_ in ("say", "add", "admit", "insist")
        # In "Norvik hired her" and "Norvik rejected his claim" the pronoun is someone else.
        own = following in ("his", "her") and root.head.nbor().dep_ == "poss"
        return own and root.head.lemma_ not in english.COMMENTING | english.ANSWERING

    def cue(self, sport: bool) -> str | None:
        """The entity type that the words point to, or TEAM."""
        label, title, before, after = self.span.label_, self.title, self.before[-1], self.after
        if title in english.OFFICES or (title and label == "PERSON"):
            return "Person"
        if self.bracketed and self._abbreviates_ordinary_words():
            return "Concept"
        if label != "NORP" and self._is_team(sport):
            return TEAM
        aged = after[0] == after[2] == "," and after[1].isdigit() and len(after[1]) <= 2
        if label not in ("GPE", "LOC", "NORP", "ORG") and (aged or "who" in after[:2]):
            return "Person"
        if label == "PERSON" and self.personal:
            return "Person"
        if before in english.BEFORE_ORGANIZATION or after[0] in english.AFTER_ORGANIZATION:
            return "Organization"
        if label not in ("GPE", "LOC", "NORP") and self._is_called_it():
            return "Organization"
        if label in ("PERSON", UNTYPED) and self._is_platform():
            return "Organization"
        return "Place" if self._is_place() else None

    def _is_called_it(self) -> bool:
        """As in "Norvik sold its ships"."""
        root = self.span.root
        if root.dep_ != "nsubj" or self.span.label_ in ("PRODUCT", "WORK_OF_ART", "EVENT", "LAW"):
            return False
        following = root.doc[root.head.i + 1 : root.head.i + 2].text
        # A person may speak of something else's affairs: "Quill praised its staff".
        return following == "its" and root.head.lemma_ not in english.COMMENTING

    def _is_platform(self) -> bool:
        """As in "posted on Chirp" and "her Chirp account"."""
        if len(self.span) > 1:
            return False
        if self.after[0] in ("account", "app", "users", "feed"):
            return True
        root = self.span.root
        through = root.dep_ == "pobj" and self.before[-1] in ("on", "via")
        return through and root.head.head.lemma_ in english.POSTING

    def _abbreviates_ordinary_words(self) -> bool:
        """As in "gross domestic product (GDP)"."""
        span = self.span
        words = span.doc[max(span.start - 1 - len(span.text), 0) : span.start - 1]
        letters = "".join(token.text[0] for token in words)
        return letters.upper() == span.text and letters[1:].islower()

    def _is_team(self, sport: bool) -> bool:
        span, following = self.span, self.after[self.possessive]
        if following in english.PLAYERS:
            return span.label_ != "PERSON" or not self.possessive
        if not sport or span.label_ not in ("GPE", "LOC", "ORG"):
            return False
        if following in english.OF_A_TEAM or self.before[-1] in ("against", "v", "vs", "versus"):
            return True
        root = span.root
        return root.dep_ in ("nsubj", "nsubjpass", "dobj") and root.head.lemma_ in english.PLAYING

    def _is_place(self) -> bool:
        span, root = self.span, self.span.root
        if root.dep_ not in ("pobj", "dobj") or span.label_ not in ("GPE", "LOC", "PERSON"):
            return False
        verb = root.head.head if root.head.lower_ in ("to", "from") else root.head
        travelled = verb.lemma_ in english.TRAVEL and span.label_ != "PERSON"
        return travelled or self.before[-1] in english.BEFORE_PLACE


def _shown_type(span: Span, likely: bool = False) -> str | None:
    """The type that its own sentence proves, or TEAM. With `likely`, the one that it suggests."""
    around = MentionContext(span)
    if likely:
        return _suggested(span.root, around)
    if around.title in english.OFFICES or _is_person(span.root, around):
        return "Person"
    if _is_organization(span.root, around):
        return "Organization"
    if span.root.dep_ == "nsubj" and span.root.head.lower_ == "borders":
        return "Place"
    cue = around.cue(sport=False)
    # "Faith in Quill" shows no place, unless the recogniser saw one too.
    return None if cue == "Place" and span.label_ == "PERSON" else cue


def _is_person(root: Token, around: MentionContext) -> bool:
    if around.possessive:
        return around.after[1] in english.OF_A_PERSON
    if root.dep_ not in english.SUBJECTS:
        return False
    verb = root.head
    founds = verb.lower_ == "founded" and root.dep_ == "nsubj" and _has_namesake_object(root)
    return founds or verb.lower_ in english.LIVING or around.personal


def _has_namesake_object(root: Token) -> bool:
    objects = (t for child in root.head.rights if child.dep_ == "dobj" for t in child.subtree)
    return any(token.text == root.text for token in objects)


def _is_organization(root: Token, around: MentionContext) -> bool:
    before, after, verb = around.before, around.after, root.head
    if before[-2] in ("shares", "stake") and before[-1] in ("in", "of"):
        return True
    if around.span.label_ in ("GPE", "LOC") and root.dep_ not in english.SUBJECTS:
        return False
    if root.dep_ in _OWNED:
        return after[around.possessive] in english.OF_A_COMPANY
    if before[-1] in ("of", "at") and before[-2] in english.OF_A_COMPANY:
        return True
    if root.dep_ in ("dobj", "nsubjpass") and verb.lower_ in ("founded", "incorporated"):
        return True
    if root.dep_ not in english.SUBJECTS:
        return False
    seated = not {"based", "headquartered"}.isdisjoint(after[:2])
    return seated or verb.lower_ == "employs"


def _suggested(root: Token, around: MentionContext) -> str | None:
    verb, after = root.head, around.after
    if around.title:
        return "Person"
    if around.before[-1] == "at" or around.definite:
        return "Organization"
    if root.dep_ in _OWNED and after[around.possessive] in english.OF_A_BUSINESS:
        return "Organization"
    if root.dep_ in ("dobj", "nsubjpass") and verb.lemma_ in ("acquire", "buy", "join", "own"):
        return "Organization"
    if root.dep_ not in english.SUBJECTS:
        return None
    objects = [child for child in verb.rights if child.dep_ == "dobj"]
    # A person says "it was"; a company says "it will".
    of_itself = after[1] == "its" or (after[1] == "it" and after[2] not in ("was", "is", "'s"))
    if (verb.lemma_ in english.TRADING and objects) or (after[0] == "said" and of_itself):
        return "Organization"
    quoted = verb.lemma_ == "say" and any(token.is_quote for token in root.sent)
    return "Person" if quoted or verb.lemma_ in english.BEHAVING else None


@dataclass
class _Claims:
    """Who in an article could go by one name."""

    uses: list[Span] = field(default_factory=list)
    introduced: dict[str, int] = field(default_factory=dict)
    """For each type, the token at which the first of its bearers is named in full."""


def settle_shared_names(doc: Doc) -> None:
    """Relabel `Dell` beside Michael Dell and Dell Inc., one mention at a time."""
    # A full name comes first, since the Walt Disney that it finds has a claim to `Disney`.
    for full in (True, False):
        spans = list(doc.ents)
        settled = {
            span.start: Span(doc, span.start, span.end, _label(span, kind), span_id=SETTLED)
            for name, claims in _claims(spans).items()
            if claims.uses and (len(name) > 1) == full
            for span, kind in (_full_uses(claims) if full else _bare_uses(claims))
        }
        if settled:
            doc.set_ents([settled.get(span.start, span) for span in spans])


def _label(span: Span, kind: str) -> str:
    return span.label_ if entity_type(span.label_) == kind else label_of(kind)


def _claims(spans: list[Span]) -> dict[tuple[str, ...], _Claims]:
    claims: dict[tuple[str, ...], _Claims] = defaultdict(_Claims)
    companies = {name for span in spans if span.label_ == "ORG" for name in _company_names(span)}
    for span in spans:
        kind = entity_type(span.label_)
        if kind:
            words = tuple(map(word, span))
            claims[words].uses.append(span)
            # The recogniser takes Morgan Stanley for a person, even beside Morgan Stanley Inc.
            if kind == PERSON and len(words) > 1 and (span.id_ or words not in companies):
                surname = words[-2] if words[-1] in english.GENERATIONS else words[-1]
                claims[surname,].introduced.setdefault(PERSON, span.start)
            elif kind == ORGANIZATION:
                for short in _company_names(span):
                    claims[short].introduced.setdefault(ORGANIZATION, span.start)
    return claims


def _company_names(span: Span) -> list[tuple[str, ...]]:
    """What a company goes by. Nobody calls the Quill Foundation `Quill`, so it has none."""
    end = len(span)
    while end > 1 and (
        is_legal_form(last := span[end - 1])
        or word(last) in english.TRADE_WORDS - {"party"}
        or last.text in (",", "&", "and")
    ):
        end -= 1
    if end == len(span):
        return []
    core = tuple(map(word, span[:end]))
    return [core, core[:1], core[1:]] if len(core) == 2 else [core, core[:1]]


def _full_uses(claims: _Claims) -> list[tuple[Span, str]]:
    """`Ralph Lauren` beside Ralph Lauren Corp. is the company, unless a use shows a person."""
    if ORGANIZATION not in claims.introduced or len(claims.uses[0]) > 3:
        return []
    shown = [_shown_type(use) for use in claims.uses]
    if PERSON not in shown:
        return []
    claims.introduced[PERSON] = claims.uses[shown.index(PERSON)].start
    return _decided(claims, shown)


def _bare_uses(claims: _Claims) -> list[tuple[Span, str]]:
    if PERSON not in claims.introduced:
        return []
    shown = [_shown_type(use) for use in claims.uses]
    if ORGANIZATION in claims.introduced:
        return _decided(claims, shown)
    if not place_named(claims.uses[0].text) and {ORGANIZATION, PLACE}.isdisjoint(shown):
        return []
    # Nothing else is named in full, so a use that shows nothing is left to entity resolution.
    settled = []
    for use, kind in zip(claims.uses, shown, strict=True):
        if not kind and ORGANIZATION in shown and use.label_ == "ORG":
            kind = _shown_type(use, likely=True)
        if kind and kind != TEAM:
            settled.append((use, kind))
    return settled


def _decided(claims: _Claims, shown: list[str | None]) -> list[tuple[Span, str]]:
    """By its own words; else by who has been introduced, the recogniser, and the use before it."""
    decided: list[tuple[Span, str]] = []
    for use, kind in zip(claims.uses, shown, strict=True):
        if kind == TEAM:
            continue
        if not kind:
            known = [k for k, start in claims.introduced.items() if start < use.start]
            known = known or sorted(claims.introduced, key=claims.introduced.__getitem__)
            guess = _shown_type(use, likely=True) or entity_type(use.label_)
            previous = decided[-1][1] if decided else None
            kind = next((k for k in (guess, previous) if k in known), None) or known[0]
        decided.append((use, kind))
    return decided
