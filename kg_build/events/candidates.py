"""Candidate reports: the model's likely events, each with one actor and one target by name."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from spacy.tokens import Span, Token

from kg_build.coreference.nouns import is_person_noun
from kg_build.events.arguments import ARGUMENT_THRESHOLD, amount_of, date_of, detail_of, share_of
from kg_build.events.kinds import KINDS, ROLES, Role
from kg_build.events.triggers import can_trigger
from kg_build.mentions.english import POSSESSIVES
from kg_build.mentions.gazetteers import known_place
from kg_build.model.labels import POSTS
from kg_build.model.predictions import Node, PredictedEvent
from kg_build.relations.names import Name, Names, same_name
from kg_build.values import Amount
from newsdata.text import words

# A less likely candidate is not worth checking.
FLOOR = 0.05
# A role is often wrongly left empty if the sentence has a spare name that would fit it. The
# confidence is then raised to this power, which makes it match the precision on held-out sentences.
SPARE_NAME_POWER = 2.5
# From this probability, an attack's place has only its rivals against it.
LEAST_PLACE = 0.4
# How often a pronoun or a description is resolved to the right name in an earlier sentence.
COREFERENCE_PRECISION = 0.9

# Whoever buys one of these does not buy the company whose it is.
PARTS = words(
    """unit arm division business subsidiary asset operation plant factory brand store branch mine
    refinery network affiliate portfolio"""
)
# A member of a party who resigns seldom leaves the party, so MEMBER_OF is not among these.
EMPLOYMENT, EMPLOYMENT_THRESHOLD = ("LEADS", "WORKS_FOR"), 0.8
DISPUTES = words("lawsuit charge penalty acquittal criticism")
NO_AGENTS = words("order offer matter merger takeover transfer letter murder disaster behavior")
CONJUNCTIONS = words("and , & as along together plus both with")
# Before a trigger, these say that the event is not the one that was just reported.
ANOTHER = words("another second third separate previous earlier further")


class Party(NamedTuple):
    span: Span
    """As the sentence has it, which may be "she" or "the firm"."""
    name: Name | None
    """None for a reference that could not be resolved."""
    probability: float


class Candidate(NamedTuple):
    kind: str
    trigger: Token
    status: str
    confidence: float
    actor: Party | None
    target: Party | None
    place: Name | None = None
    date: Span | None = None
    amount: Amount | None = None
    share: float | None = None
    detail: str | None = None

    @property
    def names(self) -> tuple[Name | None, Name | None]:
        return self.actor and self.actor.name, self.target and self.target.name

    @property
    def is_another(self) -> bool:
        """As in "a second bomb"."""
        return any(child.lower_ in ANOTHER for child in self.trigger.lefts if child.pos_ != "ADV")


def candidates(event: PredictedEvent, names: Names) -> Iterator[Candidate]:
    """One candidate for each pair of an actor and a target, so two for "A and B sue C"."""
    doc, trigger = names.doc, names.doc[event.trigger]
    if event.confidence < FLOOR or not can_trigger(trigger, event.kind):
        return
    kind, place = KINDS[event.kind], next(iter(_likely(_places(event, names))), None)
    actors, targets = (_parties(event, role, names) for role in ROLES)
    if kind.symmetric:
        actors, targets = _two_sides(actors, targets)
    elif event.kind == "attack":
        targets = _victims_or_place(targets, _places(event, names))
    elif event.kind == "departure" and len(_likely(actors)) == 1 and not _likely(targets):
        targets = _employer(actors[0], names) or targets
    actors, targets = _with_displaced(actors, targets), _with_displaced(targets, actors)
    # One span has one role: the likelier.
    actors, targets = _without_better(actors, targets), _without_better(targets, actors)
    for (actor, of_actor), (target, of_target) in product(_choices(actors), _choices(targets)):
        found = Candidate(
            event.kind,
            trigger,
            event.status,
            event.confidence * of_actor * of_target,
            actor,
            target,
            place=place.name if place else None,
            date=date_of(event, doc),
            amount=amount_of(event, doc),
            share=share_of(event, doc),
            detail=detail_of(event, doc),
        )
        first, second = found.names
        if first and second and first.text == second.text:
            continue
        if _means_something_else(found, event):
            continue
        enough = (first and second) if kind.symmetric else (first or second)
        if _has_spare_name(found, names):
            found = found._replace(confidence=found.confidence**SPARE_NAME_POWER)
        if enough and found.confidence >= FLOOR:
            yield found


def _means_something_else(found: Candidate, event: PredictedEvent) -> bool:
    """Wordings that the model takes for an event, and that the kinds' definitions leave out."""
    actor, target, lemma = found.actor, found.target, found.trigger.lemma_
    # To visit a country is not to meet anyone.
    if lemma == "visit":
        return any(name and name.kind == "Place" for name in found.names)
    # To name someone is an appointment only with an employer or a post.
    if (found.kind, lemma) == ("appointment", "name") and found.names[1] is None:
        return not any(node.type in POSTS for node, _ in event.arguments.get("detail", ()))
    # "Ada Quill's Norvik" is one side of a deal.
    if KINDS[found.kind].symmetric and actor and target:
        return _is_owner(actor.span, target.span)
    return False


def _has_spare_name(found: Candidate, names: Names) -> bool:
    """Whether an empty role would fit a name of the sentence that has no other."""
    used = [name for name in (*found.names, found.place) if name]
    return any(
        KINDS[found.kind].allows(role, name.kind)
        and names.type_of(name) != "nat"
        and not any(same_name(name, other) for other in used)
        for role, party in zip(ROLES, found.names, strict=True)
        if party is None
        for name in names.by_sentence[names.sentence_number(found.trigger.i)]
    )


def _parties(event: PredictedEvent, role: Role, names: Names) -> list[Party]:
    """Those that could have a role, the likeliest first. A name and its pronoun are one."""
    found: list[Party] = []
    for node, probability in event.arguments.get(role, ()):
        one = _party(node, probability, names)
        if one.name and not KINDS[event.kind].allows(role, one.name.kind):
            continue
        if one.name and (names.type_of(one.name) == "nat" or names.is_stance(one.name)):
            continue
        if _only_describes(one.span, event, role) or _is_aside(one.span, event.trigger):
            continue
        # A country's retail sales are no company's results.
        if event.kind == "results" and one.name and known_place(one.name.text):
            continue
        same = next((n for n, other in enumerate(found) if _is_same(one, other)), None)
        if same is None:
            found.append(one)
        else:
            either = 1 - (1 - found[same].probability) * (1 - probability)
            found[same] = found[same]._replace(probability=either)
    return sorted(found, key=lambda one: -one.probability)


def _employer(person: Party, names: Names) -> list[Party]:
    """Where "Quill resigned" from, if the text up to there has given her just one employer."""
    if person.name is None:
        return []
    found: list[Party] = []
    for prediction in names.doc._.predictions:
        if prediction.start > person.span.start:
            break
        for fact in prediction.facts:
            if fact.relation not in EMPLOYMENT or fact.confidence < EMPLOYMENT_THRESHOLD:
                continue
            subject, one = names.referent(fact.subject), _party(fact.object, fact.confidence, names)
            if not (subject and one.name and same_name(subject, person.name)):
                continue
            if fact.status != "asserted" or one.name.kind != "Organization":
                return []
            found.append(one)
    if not found or not all(_is_same(one, found[-1]) for one in found):
        return []
    # The report's sentence must reach back to the name.
    back = names.sentence_number(person.span.start) - names.sentence_number(found[-1].span.start)
    return found[-1:] if back <= 2 else []


def _only_describes(span: Span, event: PredictedEvent, role: Role) -> bool:
    """As in "bought Norvik's freight arm" and "US troops attacked", which name no such party."""
    word = span.root
    if (event.kind, role) == ("acquisition", "target") and word.head.lower_ == "of":
        return word.head.head.lemma_ in PARTS
    if word.dep_ not in ("poss", "compound", "nmod") or word.head.pos_ != "NOUN":
        return False
    # "A Norvik manager was charged" says nothing against Norvik.
    if event.kind in DISPUTES and word.ent_type_ != "PERSON":
        return word.head.i > word.i and is_agent_noun(word.head)
    if (event.kind, role) == ("acquisition", "target"):
        # "Norvik sold its Halden unit" does name it.
        named = word.dep_ != "poss" and any(t.dep_ == "poss" for t in word.head.lefts)
        return word.head.lemma_ in PARTS and not named
    is_place = word.ent_type_ == "GPE"
    return (event.kind, role) == ("attack", "actor") and is_place and word.head.i != event.trigger


def is_agent_noun(noun: Token) -> bool:
    """Whether a noun is for someone who acts: "manager", "buyer", "spokesman"."""
    lemma = noun.lemma_.lower()
    return is_person_noun(noun) or (lemma.endswith(("er", "or")) and lemma not in NO_AGENTS)


def _is_owner(first: Span, second: Span) -> bool:
    return first.doc[first.end : max(first.end, second.start)].text in POSSESSIVES


def _is_aside(span: Span, trigger: int) -> bool:
    """Whether a span is in brackets that the trigger is outside of, as a ticker is."""
    first, last = sorted((span.start, trigger))
    between = [token.text for token in span.doc[first:last]]
    opened = between.count("(") - between.count(")")
    return opened > 0 if trigger < span.start else opened < 0


def _party(node: Node, probability: float, names: Names) -> Party:
    return Party(names.span(node), names.referent(node), probability)


def _is_same(one: Party, other: Party) -> bool:
    if one.name and other.name:
        # Relatives share a surname, so "Ada Quill" and "Tom Quill" differ. So do "Quill" and
        # "Quill Foods".
        return one.name.kind == other.name.kind and same_name(one.name, other.name)
    return one.span == other.span


def _likely(parties: list[Party]) -> list[Party]:
    return [one for one in parties if one.probability >= ARGUMENT_THRESHOLD]


def _without_better(parties: list[Party], others: list[Party]) -> list[Party]:
    return [
        one
        for one in parties
        if not any(one.span == o.span and o.probability > one.probability for o in others)
    ]


def _two_sides(actors: list[Party], targets: list[Party]) -> tuple[list[Party], list[Party]]:
    """In "A and B met", the model may give one role to both, or both roles to each."""
    one_side, other_side = _likely(actors), _likely(targets)
    if (
        one_side
        and other_side
        and {p.span for p in one_side}.isdisjoint(p.span for p in other_side)
    ):
        return actors, targets
    best = sorted(_summed(actors + targets)[:2], key=lambda one: one.span.start)
    return best[:1], best[1:]


def _choices(parties: list[Party]) -> list[tuple[Party | None, float]]:
    """Who has a role, or None for nobody, and the probability that this is right.

    The model scores each span alone. Several share a role only if they are in one list.
    """
    likely = _likely(parties)
    if not likely:
        return [(None, 1 - parties[0].probability if parties else 1)]
    listed = [one for one in likely if one is likely[0] or _are_listed(one.span, likely[0].span)]
    named = [one for one in listed if one.name] or listed[:1]
    return [(one, one.probability * _resolution_precision(one)) for one in named]


def _resolution_precision(one: Party) -> float:
    earlier = one.name is not None and one.name.start < one.span.sent.start
    return COREFERENCE_PRECISION if earlier else 1


def _are_listed(one: Span, other: Span) -> bool:
    first, last = sorted((one, other))
    if last.root in first.root.conjuncts:
        return True
    between = first.doc[first.end : last.start]
    has_verb = any(token.pos_ in ("VERB", "AUX") and token.dep_ != "amod" for token in between)
    # A comma alone may also start an apposition: "Norvik, Norway's largest firm".
    continues = any(token.lower_ == "and" for token in first.doc[first.end : first.sent.end])
    joined = any(token.lower_ in CONJUNCTIONS for token in between)
    return joined and continues and not has_verb


def _places(event: PredictedEvent, names: Names) -> list[Party]:
    found = (_party(*scored, names) for scored in event.arguments.get("place", ()))
    return [one for one in found if _is_place(one)]


def _is_place(one: Party) -> bool:
    return one.name is not None and one.name.kind == "Place"


def _victims_or_place(targets: list[Party], places: list[Party]) -> list[Party]:
    """An attack's place is its target if no victim is named, so a place has both chances."""
    victims = [one for one in targets if one.name and not _is_place(one)]
    if _likely(victims):
        return victims
    found = _summed([one for one in targets if one.name] + places)
    # The doubt is mostly whether a place counts, and by definition it does.
    if found and _is_place(found[0]) and found[0].probability >= LEAST_PLACE:
        share = found[0].probability / sum(one.probability for one in found)
        found[0] = found[0]._replace(probability=max(share, found[0].probability))
    return found


def _summed(parties: list[Party]) -> list[Party]:
    """Each span once, with the sum of its probabilities, the likeliest first."""
    total: dict[Span, Party] = {}
    for one in parties:
        earlier = total[one.span].probability if one.span in total else 0
        total[one.span] = one._replace(probability=min(earlier + one.probability, 1))
    return sorted(total.values(), key=lambda one: -one.probability)


def _with_displaced(parties: list[Party], others: list[Party]) -> list[Party]:
    """Give an open role to a span that has lost the other role to a surer one.

    The model may be sure that a team played, and split that between winner and loser. Once
    another team is the loser, the first one's chances of both roles are those of the winner.
    """
    if _likely(parties) or not _likely(others):
        return parties
    spans = {one.span for one in parties}
    lost = [o for o in others[1:] if o.span in spans and not _are_listed(o.span, others[0].span)]
    return _summed(parties + lost)
