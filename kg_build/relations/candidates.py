"""A candidate fact: what a source proposes, and the words of the sentence that state it."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from spacy.tokens import Span, Token

from kg_build.mentions.english import SUBJECTS
from kg_build.model.predictions import Node
from kg_build.relations.names import Name, Names

# The article adds these to a speaker's sentence: "Police said Quill, who lives in Leeds, fled".
BACKGROUND = ("LIVES_IN", "BORN_IN", "CITIZEN_OF", "BASED_IN", "LOCATED_IN")
# In tokens. Parsers often misread titles, so spans this close with no verb between are one phrase.
WIDEST_PHRASE = 8


class Wording(NamedTuple):
    """How a sentence states a fact. The guards read this."""

    subject: Span
    object: Span
    """The parties as this sentence has them, which may be "she" or "the firm"."""
    verb: Token | None = None
    """The verb that states it. None for a title or an apposition."""
    noun: Token | None = None
    """What the subject is called in relation to the object: "chairman", "member", "critic"."""

    @property
    def word(self) -> Token:
        """The one token that best stands for the statement."""
        last = max(self.subject.root, self.object.root)
        return next(token for token in (self.verb, self.noun, last) if token is not None)


class Candidate(NamedTuple):
    subject: Name
    relation: str
    object: Name
    """For `HOLDS` it is the post."""
    confidence: float
    wording: Wording
    source: str
    """What proposed it, such as `model` or `dateline`."""
    former: bool = False
    predicate: str | None = None
    role: str | None = None
    office: str | None = None
    share: float | None = None
    since_text: str | None = None
    until_text: str | None = None
    of: Name | None = None
    """For `HOLDS`: whose post it is."""
    vector: tuple[float, ...] | None = None
    nearest_example: float | None = None
    """See `component.Fact`."""

    @property
    def in_passing(self) -> bool:
        """True of a title or an aside, and false of what the clause sets out to say."""
        verb = self.wording.verb
        return verb is None or (verb.dep_ in ("relcl", "acl") and self.relation in BACKGROUND)

    @property
    def is_geography(self) -> bool:
        """Whether it only says where a town is, or in passing a firm, which nobody disputes."""
        return self.relation == "LOCATED_IN" or (self.relation == "BASED_IN" and self.in_passing)


FactSource = Callable[[Names], Iterable[Candidate]]
"""Proposes the candidates of one Doc. `RelationFinder.sources` lists them."""


def candidate_between(
    names: Names, subject: Node, relation: str, target: Node, confidence: float, source: str
) -> Candidate | None:
    """A candidate for two of the model's spans. None if either has no name close enough."""
    first, second = names.referent(subject), names.referent(target)
    if first is None or second is None:
        return None
    wording = wording_of(names.span(subject), names.span(target))
    return Candidate(first, relation, second, confidence, wording, source)


def wording_of(subject: Span, target: Span, post: Span | None = None) -> Wording:
    """Find the verb and the noun that join two spans. `post` is the subject's job, if known."""
    path = _path(subject, target)
    noun = post.root if post is not None else _title(target, subject)
    if noun is None:
        noun = next((token for token in path if token.pos_ in ("NOUN", "PROPN")), None)
    # In "Norvik will appeal, spokesman Ada Quill said", no verb gives her the post.
    return Wording(subject, target, _verb(subject, target if post is None else post), noun)


def _title(target: Span, subject: Span) -> Token | None:
    """The last noun in "Norvik's mining chief, Ada Quill"."""
    between = subject.doc[target.end : max(target.end, subject.start)]
    if len(between) > WIDEST_PHRASE or any(t.pos_ in ("VERB", "AUX", "ADP") for t in between):
        return None
    nouns = [t for t in between if t.is_alpha and not _is_name_or_honorific(t)]
    nouns = [t for t in nouns if t.pos_ in ("NOUN", "PROPN", "ADJ")]
    return nouns[-1] if nouns else None


def _is_name_or_honorific(token: Token) -> bool:
    return bool(token.ent_type_) or (token.is_title and len(token.text.rstrip(".")) <= 3)


def _verb(one: Span, other: Span) -> Token | None:
    """The innermost verb that joins two spans, or None if they are in one noun phrase."""
    first, last = sorted((one, other))
    if first.end > last.start:
        return None
    between = first.doc[first.end : last.start]
    verbs = [token for token in _path(first, last) if _is_verb(token)]
    # "Described Quill as a member", "Quill and Reed married", "named Quill chairman"
    governed = first.doc[first.end].lower_ in ("as", "for") or between.text == "and"
    governed = governed or (first == one and last.root.dep_ in ("oprd", "attr"))
    if governed and not verbs:
        verbs = [token for token in last.root.ancestors if _is_verb(token)][:1]
    is_phrase = len(between) <= WIDEST_PHRASE and not any(map(_is_verb, between))
    if not verbs or (is_phrase and not governed and not _has_both(verbs, first, last)):
        return None
    return max(verbs, key=lambda verb: (sum(1 for _ in verb.ancestors), verb.i))


def _has_both(verbs: list[Token], first: Span, last: Span) -> bool:
    """As in "sell Halden to Norvik" and "Born in Oslo, Quill": a verb before both spans."""
    link = first.doc[first.end].lower_
    joined = link == "to" or (link == "," and last.root.dep_ in SUBJECTS)
    return joined and first.root.dep_ not in SUBJECTS and any(v.i < first.start for v in verbs)


def _is_verb(token: Token) -> bool:
    return token.pos_ in ("VERB", "AUX") and token.dep_ not in ("amod", "compound", "nmod", "prep")


def _path(one: Span, other: Span) -> list[Token]:
    """The tokens on the dependency path from one span to another, less those in any name."""
    up, down = [one.root, *one.root.ancestors], [other.root, *other.root.ancestors]
    shared = next((token for token in up if token in down), None)
    if shared is None:
        return []
    path = up[: up.index(shared) + 1] + down[: down.index(shared)][::-1]
    return [t for t in path if t not in one and t not in other and not t.ent_type_]
