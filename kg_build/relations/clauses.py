"""Who does what to whom: a verb's links between names, whatever the clause's shape."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from spacy.symbols import ADJ, AUX, VERB
from spacy.tokens import Token

from kg_build.mentions.english import SUBJECTS
from kg_build.mentions.labels import PLACE
from kg_build.relations.assertion import is_asserted
from kg_build.relations.candidates import Wording
from kg_build.relations.names import Name, Names, coordinated

_PREDICATES = (VERB, AUX, ADJ)
_CONTROLLED = ("conj", "xcomp", "advcl", "acomp")


class Link(NamedTuple):
    subject: Name
    phrase: str
    """The verb's lemma and what follows it: "buy", "take over", "hold stake in", "be base in"."""
    object: Name
    verb: Token
    noun: Token | None = None
    """The common noun inside the phrase, if there is one."""
    direct: bool = True
    """False where the preposition hangs from a noun in between: "lives with her son in Oslo"."""

    def wording(self, names: Names) -> Wording:
        """A party that was named in an earlier sentence is represented by the verb."""
        first = names.sentence(self.verb.i).start
        subject, target = (
            names.span(name) if name.start >= first else names.doc[self.verb.i : self.verb.i + 1]
            for name in (self.subject, self.object)
        )
        return Wording(subject, target, self.verb)


def asserted_links(names: Names) -> Iterator[Link]:
    """The links of every verb that the text stands behind."""
    tags = names.doc.to_array("POS")
    for sentence in names.sentences_to_read():
        for index in np.flatnonzero(np.isin(tags[sentence.start : sentence.end], _PREDICATES)):
            verb = sentence[int(index)]
            # A link needs a name in the verb's own clause.
            if not names.at(verb.i) and names.has_name(verb.left_edge.i, verb.right_edge.i + 1):
                stated = list(_links(verb, names)) if verb.n_rights else []
                if stated and is_asserted(verb):
                    yield from stated


def _links(verb: Token, names: Names) -> Iterator[Link]:
    """Every pair of names that a verb joins. A passive with an agent is turned to the active."""
    subjects = subjects_of(verb, names) if verb.pos_ != "ADJ" or verb.dep_ == "acomp" else []
    if not subjects:
        return
    particles = [child.lower_ for child in verb.rights if child.dep_ == "prt"]
    # "Is allied to" may be tagged as an adjective.
    adjective = verb.dep_ == "acomp"
    stem = " ".join([verb.lemma_.lower(), *particles])
    passive = adjective or is_passive(verb)
    objects = _objects(verb)

    def pairs(phrase: str, head: Token, noun: Token | None = None) -> Iterator[Link]:
        for other in _one_of_each_address(names.all_meant(head), names):
            yield from (Link(one, phrase, other, verb, noun) for one in subjects)

    for head in objects:
        yield from pairs(f"be {stem}" if passive else stem, head)
    for preposition, head in prepositions(_sharing(verb)):
        if passive and preposition == "by":
            for agent in names.all_meant(head):
                yield from (Link(agent, stem, patient, verb) for patient in subjects)
        elif passive:
            yield from pairs(f"be {stem} {preposition}", head)
        elif not objects:
            yield from pairs(f"{stem} {preposition}", head)
    for _, head in prepositions(verb):
        if not names.at(head.i) and not objects:
            for preposition, inner in prepositions(head):
                phrase = f"{'be ' * passive}{stem} {preposition}"
                yield from (link._replace(direct=False) for link in pairs(phrase, inner))
    for noun in (part for head in objects for part in coordinated(head)):
        if not passive and noun.pos_ in ("NOUN", "PROPN"):
            # "Rejected Norvik's bid" reads "rejects bid of".
            for owner in (c for c in noun.lefts if c.dep_ == "poss" and names.at(c.i)):
                yield from pairs(f"{stem} {noun.lemma_.lower()} 's", owner, noun)
            for preposition, head in [*prepositions(noun), *prepositions(verb)]:
                yield from pairs(f"{stem} {noun.lemma_.lower()} {preposition}", head, noun)


def subjects_of(verb: Token, names: Names) -> list[Name]:
    """The names that are a verb's grammatical subject, stated or understood."""
    # "Quill co-founded"
    if names.word(verb.i - 2) == "co" and (name := names.at(verb.i - 3)):
        return [name] if names.root(name).dep_ != "pobj" else []
    while True:
        own = [child for child in verb.children if child.dep_ in SUBJECTS]
        if own:
            found = names.all_meant(own[-1])
            return found or _name_before_aside(verb, names)
        if verb.dep_ in ("acl", "relcl"):
            name = names.described(verb.head)
            return [name] if name else []
        if verb.dep_ == "pcomp":
            verb = verb.head.head
            verb = verb.head if verb.lower_ == "prior" else verb
        elif verb.dep_ in _CONTROLLED:
            if verb.dep_ == "xcomp" and _objects(verb.head):
                return []
            verb = verb.head
        else:
            return _name_before_aside(verb, names)
        if verb.lower_ == "guilty":
            verb = verb.head
        if verb.pos_ not in ("VERB", "AUX"):
            return []


def _name_before_aside(verb: Token, names: Names) -> list[Name]:
    """As in "Ada Quill (born 1970) is": parsers lose the subject behind a bracket."""
    doc, index = names.doc, verb.i - 1
    first = names.sentence(verb.i).start
    while index > first and doc[index].dep_ in ("aux", "auxpass", "advmod"):
        index -= 1
    if names.word(index) != ")" or verb.dep_ != "ROOT":
        return []
    opening = next((i for i in range(first, index) if doc[i].text == "("), None)
    name = names.at(opening - 1) if opening else None
    return [name] if name and name.start - first <= 2 else []


def _one_of_each_address(found: list[Name], names: Names) -> list[Name]:
    """Parsers take "Tromsø, Norway" for a list of two."""
    if len(found) > 1 and all(name.kind == PLACE for name in found):
        between = range(found[0].end, found[-1].start)
        if not any(names.word(index) in ("and", "&") for index in between):
            return found[:1]
        # "In Oslo and Bergen in May" is a list; "in Oslo and Bergen in Norway" may be two clauses.
        if names.word(found[-1].end) == "in" and names.at(found[-1].end + 1):
            return found[:1]
    return found


def is_passive(verb: Token) -> bool:
    links = {child.dep_ for child in verb.children}
    if links & {"nsubjpass", "auxpass", "agent"}:
        return True
    if verb.tag_ != "VBN" or links & {"aux", "nsubj", "dobj"}:
        return False
    return is_passive(verb.head) if verb.dep_ == "conj" else verb.dep_ != "ROOT"


def prepositions(head: Token) -> Iterator[tuple[str, Token]]:
    """Each preposition that hangs from a word, with the head of its object."""
    for child in head.children:
        if child.dep_ in ("prep", "agent", "dative"):
            for preposition in coordinated(child):
                for target in preposition.children:
                    if target.dep_ == "pobj":
                        yield preposition.lower_, target


def _sharing(verb: Token) -> Token:
    """In "lives and works in Oslo" and "founded and runs Norvik", the second verb has the rest."""
    rest = [child for child in verb.rights if child.dep_ != "punct"]
    if [child.dep_ for child in rest] == ["cc", "conj"] and rest[0].lower_ == "and":
        return rest[1] if rest[1].i <= verb.i + 3 else verb
    return verb


def _objects(verb: Token) -> list[Token]:
    return [child for child in _sharing(verb).children if child.dep_ == "dobj"]
