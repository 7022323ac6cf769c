"""The spaCy component that finds facts. Importing this module registers it for `nlp.add_pipe`."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.tokens import Doc, Span, Token

from kg_build.mentions.preprocessing import LONGEST_SENTENCE
from kg_build.relations.assertion import has_ended, is_asserted
from kg_build.relations.attribution import Attribution, Statement
from kg_build.relations.clauses import links
from kg_build.relations.confidence import CONFIDENCE, UNMEASURED
from kg_build.relations.found import PERMANENT, Found
from kg_build.relations.homes import home_facts
from kg_build.relations.killings import killing_by_verb, killing_by_word
from kg_build.relations.names import Name, Names
from kg_build.relations.neighbours import neighbour_facts
from kg_build.relations.nouns import noun_facts
from kg_build.relations.open_relations import open_fact, plain_statement
from kg_build.relations.own_relations import OwnRelations, rule_name
from kg_build.relations.retractions import retracted
from kg_build.relations.retyping import mark_opening_lines, retype
from kg_build.relations.verbs import verb_facts
from kg_build.relations.vocabulary import noun_word
from kg_build.relations.whereabouts import wider_addresses

NAME = "newskg_relations"
# Where two rules relate one pair, the relation on the left makes those on the right redundant.
SAYS_MORE = {
    "LEADS": ("WORKS_FOR", "MEMBER_OF", "CITIZEN_OF", "LIVES_IN"),
    "MEMBER_OF": ("WORKS_FOR", "CITIZEN_OF", "LIVES_IN"),
    "EDUCATED_AT": ("WORKS_FOR",),
    "WORKS_FOR": ("CITIZEN_OF", "LIVES_IN"),
}

Doc.set_extension("facts", default=(), force=True)


class Fact(NamedTuple):
    """One entry of `doc._.facts`. Each pair is a start and an end, in characters of the Doc."""

    subject: tuple[int, int]
    relation: str
    predicate: str | None
    object: tuple[int, int]
    sentence: tuple[int, int]
    """Where a pronoun was resolved, it reaches back to the sentence that has the name."""
    confidence: float
    former: bool
    rule: str


class RelationFinder:
    """Sets `doc._.facts`. Typed relations are for English; other languages get open ones."""

    def __init__(self, english: bool, relations: dict[str, dict[str, Any]]) -> None:
        self._english = english
        self._own = OwnRelations(relations)
        own = {
            rule_name(name): rule.get("confidence", UNMEASURED) for name, rule in relations.items()
        }
        self._confidences = CONFIDENCE | own

    def __call__(self, doc: Doc) -> Doc:
        facts = []
        if doc.has_annotation("DEP"):
            if self._english:
                mark_opening_lines(doc)
            names = Names(doc)
            if self._english and retype(names):
                names = Names(doc)
            statements = self._statements(names)
            if self._english and statements:
                statements = _upheld(statements, names)
            for sentence, stated in groupby(statements, lambda one: names.sentence(one.word.i)):
                found = [one.found for one in stated]
                found = self._best([*found, *wider_addresses(found)])
                facts += [self._fact(one, sentence, names) for one in found]
        doc._.facts = facts
        return doc

    def _statements(self, names: Names) -> list[Statement]:
        """What each sentence states when it is read alone, in the order of the sentences."""
        statements = []
        for sentence, named in zip(names.sentences, names.by_sentence, strict=True):
            # A longer "sentence" is a table or a list, and its parse means nothing.
            if not named or len(sentence) > LONGEST_SENTENCE:
                continue
            if not self._english:
                root = sentence.root
                statements += [Statement(one, root) for one in plain_statement(root, names)]
                continue
            for one in neighbour_facts(named, names):
                last = min(max(one.subject.end, one.object.end), sentence.end) - 1
                statements.append(Statement(one, names.doc[last], by_position=True))
            for token in sentence:
                if not names.at(token.i):
                    statements += [Statement(one, token) for one in self._by_word(token, names)]
        return [
            one
            for one in statements
            if not (names.is_stance(one.found.subject) or names.is_stance(one.found.object))
        ]

    def _by_word(self, token: Token, names: Names) -> Iterator[Found]:
        word = noun_word(token)
        yield from home_facts(token, names)
        yield from killing_by_word(token, word, names)
        if token.pos_ in ("NOUN", "PROPN", "ADJ") and word != "married":
            yield from noun_facts(token, word, names)
            yield from self._own.by_noun(token, names)
        elif token.pos_ in ("VERB", "ADJ") or (token.lemma_ == "be" and "aux" not in token.dep_):
            yield from self._by_verb(token, names)

    def _by_verb(self, verb: Token, names: Names) -> Iterator[Found]:
        stated = list(links(verb, names))
        if stated and is_asserted(verb):
            for link in stated:
                typed = [
                    *verb_facts(link),
                    *killing_by_verb(link, names),
                    *self._own.by_verb(link, names),
                ]
                if typed or has_ended(verb, by_tense=False):
                    yield from typed
                else:
                    yield from open_fact(link, names)

    def _confidence(self, found: Found) -> float:
        return self._confidences.get(found.rule, UNMEASURED)

    def _best(self, found: list[Found]) -> list[Found]:
        """One fact for each thing said, by the most reliable rule that found it."""
        best: dict[tuple[Name, str, str | None, Name], Found] = {}
        for one in sorted(found, key=lambda one: (not one.former, -self._confidence(one))):
            if one.subject.text.lower() != one.object.text.lower():
                best.setdefault((one.subject, one.relation, one.predicate, one.object), one)
        for subject, relation, _, target in list(best):
            for weaker in SAYS_MORE.get(relation, ()):
                best.pop((subject, weaker, None, target), None)
        return sorted(best.values(), key=lambda one: (one.subject, one.object, one.relation))

    def _fact(self, found: Found, sentence: Span, names: Names) -> Fact:
        def characters(start: int, end: int) -> tuple[int, int]:
            span = names.doc[start:end]
            return span.start_char, span.end_char

        subject, target = found.subject, found.object
        first = min(sentence.start, names.sentence(min(subject.start, target.start)).start)
        return Fact(
            subject=characters(subject.start, subject.end),
            relation=found.relation,
            predicate=found.predicate,
            object=characters(target.start, target.end),
            sentence=characters(first, max(sentence.end, subject.end, target.end)),
            confidence=self._confidence(found),
            former=found.former and found.relation not in PERMANENT,
            rule=found.rule,
        )


def _upheld(statements: list[Statement], names: Names) -> list[Statement]:
    """Without what is only a speaker's claim, or is taken back elsewhere in the article."""
    attribution = Attribution(names)
    taken_back = retracted(statements, names, attribution)
    return [one for one in statements if one not in taken_back and not attribution.is_claim(one)]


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
    return RelationFinder(nlp.lang == "en", relations)
