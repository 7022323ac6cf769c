"""The spaCy component that finds events. Importing this module registers it for `nlp.add_pipe`."""

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from spacy.language import Language
from spacy.tokens import Doc, Span, Token

from kg_build.coreference import Coreference
from kg_build.events.candidates import Candidate, candidates
from kg_build.events.guards import Guards
from kg_build.events.kinds import KINDS
from kg_build.events.roles import is_headline
from kg_build.relations.names import Name, Names, same_name

NAME = "newskg_events"
# The least confidence of a report.
THRESHOLD = 0.75
# The least confidence of a candidate that may support or complete another.
LEAST_SUPPORT = 0.3
# Doubtful triggers never add up to certainty.
MOST_POOLED = 0.9

Offsets = tuple[int, int]

Doc.set_extension("events", default=(), force=True)


class Report(NamedTuple):
    """One entry of `doc._.events`. Offsets are a start and an end, in characters of the Doc."""

    kind: str
    status: str
    trigger: Offsets
    actor: Offsets | None
    target: Offsets | None
    """A party's name, also where the sentence says "she" or "the firm"."""
    place: Offsets | None
    sentence: Offsets
    """Where a reference was resolved, it reaches back to the sentence that has the name."""
    confidence: float
    amount: float | None
    currency: str | None
    share: float | None
    """In percent."""
    detail: str | None
    date_text: str | None
    """The date's words. Resolving "Tuesday" needs the article's date."""
    coming: bool
    """Whether that date is in the future."""
    headline: bool
    another: bool
    """Whether its words set it apart from the events before it, as "a second bomb" does."""
    people: int
    """How many of its parties were taken for people."""


def find_events(doc: Doc) -> Doc:
    """Set `doc._.events` from the predictions of `newskg_model`."""
    if events := [event for one in doc._.predictions for event in one.events]:
        names = Names(doc, Coreference.of(doc).name_of)
        if found := [one for event in events for one in candidates(event, names)]:
            checked = filter(None, map(Guards(names).checked, _pooled(found, names)))
            distinct = _distinct(list(checked), names)
            supported = (_with_support(one, distinct) for one in distinct)
            doc._.events = [_report(one, names) for one in supported if one.confidence >= THRESHOLD]
    return doc


def _happening(found: Candidate, names: Names) -> tuple[object, ...]:
    """What the candidates that mean one happening share: their sentence, kind and parties."""
    parties = [name.text if name else "" for name in found.names]
    if KINDS[found.kind].symmetric:
        parties.sort()
    return names.sentence_number(found.trigger.i), found.kind, *parties


def _pooled(found: list[Candidate], names: Names) -> list[Candidate]:
    """Give the best candidate of a happening the confidence of all of them together.

    In training an event has one trigger. So where several words could be it, as in "clinched a
    deal", the model divides its probability between them.
    """
    groups = defaultdict(list)
    for one in sorted(found, key=lambda one: -one.confidence):
        groups[_happening(one, names)].append(one)
    pooled = []
    for best, *others in groups.values():
        total = best.confidence + sum(one.confidence for one in others)
        pooled += [best._replace(confidence=min(total, max(best.confidence, MOST_POOLED))), *others]
    return [one for one in pooled if one.confidence >= LEAST_SUPPORT]


def _distinct(found: list[Candidate], names: Names) -> list[Candidate]:
    """One report where two triggers of a sentence mean one happening: "filed a suit, suing"."""
    best: dict[tuple[object, ...], Candidate] = {}
    for one in sorted(found, key=lambda one: -one.confidence):
        key = _happening(one, names)
        # A likelier trigger has given the only party the other role.
        if (*key[:2], *key[:1:-1]) in best and not all(one.names):
            continue
        kept = best.setdefault(key, one)
        if kept.date and one.date and kept.date != one.date:
            best.setdefault((*key, one.date.text), one)
            continue
        values = "place", "date", "amount", "share", "detail"
        best[key] = kept._replace(**{v: getattr(kept, v) or getattr(one, v) for v in values})
    return sorted(best.values(), key=lambda one: (one.trigger.i, one.kind))


def _with_support(found: Candidate, every: list[Candidate]) -> Candidate:
    """Raise a report's confidence if another sentence has the same kind and the same two parties.

    Only the best such sentence counts, since a misread wording is misread every time.
    """

    def agrees(other: Candidate) -> bool:
        pairs = zip(found.names, other.names, strict=True)
        return all(ours and theirs and same_name(ours, theirs) for ours, theirs in pairs)

    others = (one for one in every if one.kind == found.kind and one is not found)
    support = max((one.confidence for one in others if agrees(one)), default=0)
    return found._replace(confidence=1 - (1 - found.confidence) * (1 - support))


def _report(found: Candidate, names: Names) -> Report:
    def characters(tokens: Span | Name) -> Offsets:
        span = names.doc[tokens.start : tokens.end]
        return span.start_char, span.end_char

    trigger, (actor, target) = found.trigger, found.names
    sentence = names.sentence(trigger.i)
    named = [name for name in (actor, target) if name]
    first = min(sentence.start, names.sentence(min(named).start).start)
    return Report(
        kind=found.kind,
        status=found.status,
        trigger=characters(names.doc[trigger.i : trigger.i + 1]),
        actor=characters(actor) if actor else None,
        target=characters(target) if target else None,
        place=characters(found.place) if found.place else None,
        sentence=characters(names.doc[first : max(sentence.end, max(named).end)]),
        confidence=round(found.confidence, 2),
        amount=found.amount.value if found.amount else None,
        currency=found.amount.currency if found.amount else None,
        share=found.share,
        detail=found.detail,
        date_text=found.date.text if found.date else None,
        coming=found.status == "planned" and not (found.date and _is_past(found.date.root)),
        headline=is_headline(sentence),
        another=found.is_another,
        people=sum(name.kind == "Person" for name in named),
    )


def _is_past(word: Token) -> bool:
    """Whether a word is in a past clause. In "agreed on Monday to buy", that Monday is over."""
    verb = next((head for head in word.ancestors if head.pos_ in ("VERB", "AUX")), None)
    if verb is None or verb.lemma_ in ("schedule", "expect", "set", "plan", "slate"):
        return False
    auxiliaries = {child.tag_ for child in verb.lefts if child.dep_ in ("aux", "auxpass")}
    return verb.tag_ in ("VBD", "VBN") and not auxiliaries & {"MD", "TO"}


@Language.factory(NAME, requires=["doc._.predictions"], assigns=["doc._.events"])
def make_event_finder(nlp: Language, name: str) -> Callable[[Doc], Doc]:
    """For English, after `newskg_model`."""
    return find_events
