"""Settling each use of an English name that a person shares with a company or a place."""

from collections import defaultdict
from dataclasses import dataclass, field

from spacy.tokens import Doc, Span

from kg_build.mentions import english
from kg_build.mentions.conduct import shown_type
from kg_build.mentions.labels import ORGANIZATION, PERSON, PLACE, TEAM, entity_type, label_of
from kg_build.mentions.places import place_named
from kg_build.mentions.spans import is_legal_form, word
from kg_build.mentions.steps import SETTLED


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
    shown = [shown_type(use) for use in claims.uses]
    if PERSON not in shown:
        return []
    claims.introduced[PERSON] = claims.uses[shown.index(PERSON)].start
    return _decided(claims, shown)


def _bare_uses(claims: _Claims) -> list[tuple[Span, str]]:
    if PERSON not in claims.introduced:
        return []
    shown = [shown_type(use) for use in claims.uses]
    if ORGANIZATION in claims.introduced:
        return _decided(claims, shown)
    if not place_named(claims.uses[0].text) and {ORGANIZATION, PLACE}.isdisjoint(shown):
        return []
    # Nothing else is named in full, so a use that shows nothing is left to alignment.
    settled = []
    for use, kind in zip(claims.uses, shown, strict=True):
        if not kind and ORGANIZATION in shown and use.label_ == "ORG":
            kind = shown_type(use, likely=True)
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
            guess = shown_type(use, likely=True) or entity_type(use.label_)
            previous = decided[-1][1] if decided else None
            kind = next((k for k in (guess, previous) if k in known), None) or known[0]
        decided.append((use, kind))
    return decided
