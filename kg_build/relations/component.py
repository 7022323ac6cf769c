"""The spaCy component that finds facts. Importing this module registers it for `nlp.add_pipe`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.util import minibatch

from kg_build.coreference import Coreference
from kg_build.model.component import NAME as MODEL
from kg_build.model.component import ExtractionModel
from kg_build.relations.affiliations import is_inside, with_exact_rank
from kg_build.relations.assertion import is_stated
from kg_build.relations.attribution import Attribution
from kg_build.relations.candidates import Candidate, FactSource
from kg_build.relations.family import is_family, with_exact_tense
from kg_build.relations.killings import is_proven
from kg_build.relations.names import Name, Names, same_name
from kg_build.relations.open_relations import open_facts, plain_statements
from kg_build.relations.opening_lines import mark_opening_lines, with_opening_facts
from kg_build.relations.own_relations import OWN, OwnRelations
from kg_build.relations.places import is_plausible, with_addresses
from kg_build.relations.predicted import predicted_facts
from kg_build.relations.retractions import retracted
from kg_build.relations.taught import TaughtRelations
from newsdata.ontology import OPEN_RELATION

NAME = "newskg_relations"
# Of two facts about one pair, the relation on the left makes those on the right redundant.
SAYS_MORE = {
    "LEADS": ("WORKS_FOR", "MEMBER_OF", "CITIZEN_OF", "LIVES_IN"),
    "MEMBER_OF": ("WORKS_FOR", "CITIZEN_OF", "LIVES_IN"),
    "WORKS_FOR": ("CITIZEN_OF", "LIVES_IN"),
}
# What has once happened stays so.
PERMANENT = ("FOUNDED", "BORN_IN", "EDUCATED_AT", "CHILD_OF", "KILLED", "CREATED", "APPEARS_IN")

Doc.set_extension("facts", default=(), force=True)


class Fact(NamedTuple):
    """One entry of `doc._.facts`. Each pair is a start and an end, in characters of the Doc."""

    subject: tuple[int, int]
    relation: str
    predicate: str | None
    object: tuple[int, int]
    """For `HOLDS` it is the post's words."""
    sentence: tuple[int, int]
    """Where a pronoun was resolved, it reaches back to the sentence that has the name."""
    confidence: float
    former: bool
    rule: str
    """What found it: `model`, `own`, `examples`, `dateline`, `source line`, or an open shape."""
    role: str | None = None
    office: str | None = None
    """The post, if it has one holder at a time."""
    share: float | None = None
    """In percent."""
    since_text: str | None = None
    until_text: str | None = None
    """The dates' words. Resolving "last May" needs the article's date."""
    of: tuple[int, int] | None = None
    """For `HOLDS`: the name whose post it is."""
    vector: tuple[float, ...] | None = None
    nearest_example: float | None = None
    """For a taught relation: the pair's unit vector, and its cosine with the nearest example."""


class RelationFinder:
    """Sets `doc._.facts`. Typed relations are for English; other languages get open ones."""

    def __init__(self, nlp: Language, relations: dict[str, dict[str, Any]]) -> None:
        self._english = english = nlp.lang == "en"
        self.sources: list[FactSource] = (
            [OwnRelations(relations), predicted_facts, open_facts]
            if english
            else [plain_statements]
        )
        """In English, every candidate from these must pass the same guards."""
        taught = {name: rule for name, rule in relations.items() if rule.get("examples")}
        if english and taught:
            model = dict(nlp.pipeline).get(MODEL) or self._model
            assert isinstance(model, ExtractionModel)
            self.sources.append(TaughtRelations(taught, nlp, model))

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 64) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            parsed = [doc for doc in batch if doc.has_annotation("DEP")]
            # The default is a tuple, and the model sets a list.
            if unread := [doc for doc in parsed if self._english and doc._.predictions == ()]:
                list(self._model.pipe(unread, batch_size))
            # One at a time, so that the next components find this Doc's coreference in its cache.
            for doc in batch:
                if doc.has_annotation("DEP"):
                    doc._.facts = self._facts(doc)
                yield doc

    @cached_property
    def _model(self) -> ExtractionModel:
        """For a pipeline that has no `newskg_model` before this component."""
        return ExtractionModel(None, "auto")

    def _facts(self, doc: Doc) -> list[Fact]:
        lines = mark_opening_lines(doc) if self._english else []
        names = Names(doc, Coreference.of(doc).name_of if self._english else None)
        candidates = [one for source in self.sources for one in source(names)]
        if self._english:
            candidates = _guarded(with_opening_facts(candidates, lines, names), names)
        by_sentence = defaultdict(list)
        for one in candidates:
            by_sentence[names.sentence_number(one.wording.word.i)].append(one)
        return [
            _fact(one, names.sentences[number], names)
            for number, stated in sorted(by_sentence.items())
            for one in _distinct(with_addresses(stated, names))
        ]


def _guarded(candidates: list[Candidate], names: Names) -> list[Candidate]:
    """The candidates that the article itself stands behind."""
    # These judge what a wording means. For the words in rules.toml, the user has said that.
    guards = is_plausible, is_inside, is_family, is_proven
    kept = [
        one
        for one in candidates
        if is_stated(one, names)
        and (one.source == OWN or all(guard(one, names) for guard in guards))
    ]
    if not kept:
        return []
    attribution = Attribution(names)
    taken_back = retracted(kept, names, attribution)
    kept = [one for one in kept if not (one in taken_back or attribution.is_claim(one))]
    return [one if one.source == OWN else with_exact_tense(with_exact_rank(one)) for one in kept]


def _distinct(candidates: Iterable[Candidate]) -> list[Candidate]:
    """One fact for each thing that a sentence says."""
    best: dict[tuple[str, str, str | None, str], Candidate] = {}
    for one in sorted(candidates, key=lambda one: -one.confidence):
        subject, target = one.subject.text.lower(), one.object.text.lower()
        # Spouses are one fact in either order. Of two other directions, only one can be right.
        directed = not one.predicate and one.source != OWN
        repeated = directed and (target, one.relation, None, subject) in best
        if subject != target and not repeated and not _is_one_entity(one):
            best.setdefault((subject, one.relation, one.predicate, target), one)
    for subject, relation, _, target in list(best):
        for weaker in SAYS_MORE.get(relation, ()):
            best.pop((subject, weaker, None, target), None)
    typed = {
        _pair(one) for one in best.values() if one.relation != OPEN_RELATION and one.wording.verb
    }
    kept = [
        one for one in best.values() if one.relation != OPEN_RELATION or _pair(one) not in typed
    ]
    return sorted(kept, key=lambda one: (one.subject, one.object, one.relation))


def _is_one_entity(candidate: Candidate) -> bool:
    """As in "Quill" and "Ada Quill". Relatives and a firm's units often share a name."""
    subject, relation, target = candidate[:3]
    return relation == OPEN_RELATION and subject.kind == target.kind and same_name(subject, target)


def _pair(candidate: Candidate) -> frozenset[Name]:
    return frozenset((candidate.subject, candidate.object))


def _fact(found: Candidate, sentence: Span, names: Names) -> Fact:
    def characters(start: int, end: int) -> tuple[int, int]:
        span = names.doc[start:end]
        return span.start_char, span.end_char

    parties = [name for name in (found.subject, found.object, found.of) if name]
    first = min(sentence.start, names.sentence(min(parties).start).start)
    return Fact(
        subject=characters(*found.subject[:2]),
        relation=found.relation,
        predicate=found.predicate,
        object=characters(*found.object[:2]),
        sentence=characters(first, max(sentence.end, max(parties).end)),
        confidence=round(found.confidence, 2),
        former=found.former and found.relation not in PERMANENT,
        rule=found.source,
        role=found.role,
        office=found.office,
        share=found.share,
        since_text=found.since_text,
        until_text=found.until_text,
        of=characters(*found.of[:2]) if found.of else None,
        vector=found.vector,
        nearest_example=found.nearest_example,
    )


@Language.factory(
    NAME,
    default_config={"relations": {}},
    requires=["doc.ents", "token.dep", "token.tag", "token.pos", "token.lemma"],
    assigns=["doc._.facts", "doc.ents"],
)
def make_relation_finder(
    nlp: Language, name: str, relations: dict[str, dict[str, Any]]
) -> RelationFinder:
    """`relations` are the user's own, as `Rules.for_parsing` gives them."""
    return RelationFinder(nlp, relations)
