"""The names in a Doc, and which of them a phrase or a pronoun stands for (coreference)."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from typing import NamedTuple

from spacy.tokens import Doc, Span, Token

from kg_build.mentions.english import (
    FEMALE_TITLES,
    MALE_TITLES,
    SUBJECTS,
)
from kg_build.mentions.gazetteers import usual_gender
from kg_build.mentions.labels import CONCEPT, GROUP, ORGANIZATION, PERSON, PLACE, entity_type
from kg_build.mentions.preprocessing import LONGEST_SENTENCE
from kg_build.model.labels import NAMES
from kg_build.model.predictions import Node
from newsdata.text import words

DASHES = ("-", "--", "—", "–", "_")
# "The Norvik company" and "the city of Oslo" are the thing named; "the Norvik board" is not.
COMPANY_NOUNS = words("company firm group corporation conglomerate")
CLASSIFIERS = {
    ORGANIZATION: COMPANY_NOUNS | words("party newspaper magazine agency union chain band"),
    PLACE: words(
        """city town village capital port state province region district county area island suburb
    neighborhood neighbourhood resort republic territory section"""
    ),
}
STANCE = re.compile(r"([Aa]nti|[Pp]ro|[Nn]on)[-‐‑–]")

RELATIVE_PRONOUNS = words("who whom whose which that")
GENDER_OF_PRONOUN = {"he": "male", "him": "male", "his": "male", "she": "female", "her": "female"}
GENDER_OF_TITLE = dict.fromkeys(MALE_TITLES, "male") | dict.fromkeys(FEMALE_TITLES, "female")
QUOTES = frozenset(['"', "“", "”", "``", "''", "`"])
# How many sentences back a run of pronouns may reach.
LONGEST_REACH = 2


class Name(NamedTuple):
    """A mention, by its tokens."""

    start: int
    end: int
    kind: str
    text: str
    label: str = ""


class Names:
    """Looks up the names of one Doc."""

    def __init__(self, doc: Doc, name_of: Callable[[Node], Span | None] | None = None) -> None:
        """`name_of` resolves references, as `Coreference.name_of` does. It needs the model."""
        self.doc, self._name_of = doc, name_of
        self.text = doc.text
        self.sentences = list(doc.sents)
        self._starts = [sentence.start for sentence in self.sentences]
        self.by_sentence: list[list[Name]] = [[] for _ in self.sentences]
        self._at: dict[int, Name] = {}
        for span in doc.ents:
            if kind := entity_type(span.label_):
                name = Name(span.start, span.end, kind, span.text, span.label_)
                self.by_sentence[self.sentence_number(span.start)].append(name)
                self._at.update(dict.fromkeys(range(span.start, span.end), name))
        self.every = [name for named in self.by_sentence for name in named]
        self._types = {
            node.start: node.type
            for prediction in (doc._.predictions if name_of else ())
            for node in prediction.spans
            if node.type in NAMES
        }

    def at(self, index: int) -> Name | None:
        return self._at.get(index)

    def span(self, node: Node | Name) -> Span:
        return self.doc[node.start : node.end]

    def type_of(self, name: Name) -> str | None:
        """The model's type, which is finer than `kind`: `nat` or `grp`, `org` or `team`."""
        return self._types.get(name.start)

    def referent(self, node: Node) -> Name | None:
        """The name that one of the model's spans is or stands for."""
        span = self._name_of(node) if self._name_of else None
        name = self.at(span.start) if span else None
        return name and self._spelled_out(name)

    def kinds_of(self, name: Name) -> set[str]:
        """The types of the Doc's mentions of a name, in full or by its first words."""
        return {other.kind for other in self.every if f"{other.text} ".startswith(f"{name.text} ")}

    def word(self, index: int) -> str:
        """A token in lower case, or "" beyond the Doc's ends."""
        return self.doc[index].lower_ if 0 <= index < len(self.doc) else ""

    def root(self, name: Name) -> Token:
        return self.doc[name.start : name.end].root

    def sentence_number(self, index: int) -> int:
        return bisect_right(self._starts, index) - 1

    def sentence(self, index: int) -> Span:
        return self.sentences[self.sentence_number(index)]

    def sentences_to_read(self) -> Iterator[Span]:
        """Those with a name. A very long "sentence" is a table or a list, so it is left out."""
        for sentence, named in zip(self.sentences, self.by_sentence, strict=True):
            if named and len(sentence) <= LONGEST_SENTENCE:
                yield sentence

    def is_stance(self, name: Name) -> bool:
        """As in "anti-Norvik leader". With a capital it may be part of one: "Anti-Drug Unit"."""
        before = "".join(t.text_with_ws for t in self.doc[max(name.start - 2, 0) : name.start])
        own = name.text[0].islower() and STANCE.match(name.text)
        return bool(own or STANCE.fullmatch(before.rpartition(" ")[2]))

    def all_meant(self, token: Token) -> list[Name]:
        """The names that a phrase stands for, with those joined to it by "and"."""
        return [name for part in coordinated(token) if (name := self.meant(part))]

    def meant(self, token: Token, depth: int = 0) -> Name | None:
        """The name that the phrase headed by a token stands for."""
        if name := self.at(token.i):
            return self._spelled_out(name)
        if depth > LONGEST_REACH + 2:
            return None
        word = token.lower_
        if word in RELATIVE_PRONOUNS:
            noun = self._relative_antecedent(token)
            return self.described(noun, depth + 1) if noun is not None else None
        if word in GENDER_OF_PRONOUN:
            return _antecedent(self, token, PERSON, depth)
        if word in ("it", "its"):
            return _antecedent(self, token, ORGANIZATION, depth)
        if token.pos_ in ("NOUN", "PROPN"):
            return self._named_by_noun(token, depth)
        return None

    def _spelled_out(self, name: Name) -> Name:
        """Parsers make the abbreviation in "the Norvik Institute (NI)" the head of the phrase."""
        bracketed = (self.word(name.start - 1), self.word(name.end)) == ("(", ")")
        full = self.at(name.start - 2) if bracketed and name.text.isupper() else None
        return full if full and full.kind == ORGANIZATION else name

    def described(self, noun: Token, depth: int = 0) -> Name | None:
        """As `meant`, but a noun may also describe a name: "Norvik, a firm", "Norvik is a firm"."""
        if name := self.meant(noun, depth):
            return name
        if noun.dep_ == "appos":
            # In "Norvik will join Halden, the firm that", parsers often pick the subject.
            comma = noun.left_edge.i - 1
            nearest = self.at(comma - 1) if self.word(comma) == "," else None
            if nearest and any(t.pos_ == "VERB" for t in self.doc[noun.head.i : nearest.start]):
                return nearest
            return self.meant(noun.head, depth + 1)
        if noun.dep_ == "attr" and not any(child.dep_ == "neg" for child in noun.head.children):
            subject = next((c for c in noun.head.children if c.dep_ == "nsubj"), None)
            return self.meant(subject, depth + 1) if subject is not None else None
        return None

    def _named_by_noun(self, noun: Token, depth: int) -> Name | None:
        for child in noun.rights:
            name = self.at(child.i)
            if child.dep_ == "appos" and name and name.kind != GROUP and self._beside(noun, name):
                return name
        word = noun.lower_
        for kind, nouns in CLASSIFIERS.items():
            if word not in nouns:
                continue
            before = self.at(noun.i - 1)
            after = self.at(noun.i + 2) if self.word(noun.i + 1) == "of" else None
            if kind == PLACE and after and after.kind == PLACE and word != "capital":
                return after if self.word(noun.left_edge.i) == "the" else None
            if (
                before
                and before.kind in (kind, CONCEPT)
                and word not in ("suburb", "town", "village", "port")
            ):
                return before if self.word(noun.left_edge.i) not in ("a", "an") else None
        if word in COMPANY_NOUNS and [child.lower_ for child in noun.lefts] == ["the"]:
            return _antecedent(self, noun, ORGANIZATION, depth) if not noun.n_rights else None
        return None

    def _beside(self, noun: Token, name: Name) -> bool:
        """Parsers often take the next item of a list, or a place, for an apposition."""
        if name.kind == PLACE and noun.lower_ not in CLASSIFIERS[PLACE]:
            return name.start == noun.i + 1
        return not any(self.word(i) in ("and", "or", ";") for i in range(noun.i, name.start))

    def _relative_antecedent(self, pronoun: Token) -> Token | None:
        for verb in pronoun.ancestors:
            if verb.dep_ == "relcl":
                return self.modified(verb.head, human=pronoun.lower_ in ("who", "whom"))
            if verb.pos_ in ("VERB", "AUX") and verb.dep_ != "conj":
                break
        return None

    def modified(self, noun: Token, *, human: bool) -> Token:
        """In "Quill, a director of Norvik, who", the clause is about Quill, wherever it hangs."""
        name = self.at(noun.i)
        if human and name and name.kind != PERSON and noun.dep_ == "pobj":
            return noun.head.head
        return noun


def coordinated(token: Token) -> Iterator[Token]:
    """A token and those joined to it by "and". Alternatives state nothing, so "or" gives none."""
    parts = [token]
    for part in parts:
        for child in part.rights:
            if child.dep_ == "cc" and child.lower_ in ("or", "nor"):
                return
            denied = any(word.lower_ in ("not", "no") for word in child.lefts)
            opposed = token.doc[child.left_edge.i - 1].lower_ in ("not", "than", "but")
            if child.dep_ == "conj" and not denied and not opposed:
                parts.append(child)
    yield from parts


def _antecedent(names: Names, pronoun: Token, kind: str, depth: int) -> Name | None:
    """The last subject, if no other name of its kind could be meant."""
    number = names.sentence_number(pronoun.i)
    if names.word(pronoun.i - 1) == "and" and (partner := names.at(pronoun.i - 2)):
        return partner if partner.kind == kind and pronoun.dep_ == "poss" else None
    if pronoun.dep_ in ("dobj", "pobj", "dative"):
        return None
    found = _subjects(names.sentences[number], pronoun)
    earliest = number
    if not found and number:
        earliest = number - 1
        found = _subjects(names.sentences[earliest], pronoun)
    meanings = [(subject, names.meant(subject, depth + 1)) for subject in found]
    if any(name is None or subject.conjuncts for subject, name in meanings):
        return None
    fitting = [name for _, name in meanings if name and name.kind == kind]
    if not fitting or (kind != PERSON and len(fitting) < len(meanings)):
        return None
    name = fitting[0]
    nearby = [n for named in names.by_sentence[earliest : number + 1] for n in named]
    rivals = [n for n in [*fitting, *nearby] if n.kind == kind and n.start < pronoun.i]
    if kind != PERSON and earliest == number:
        rivals = fitting
    if any(not same_name(name, rival) for rival in rivals):
        return None
    if number - names.sentence_number(name.start) > LONGEST_REACH:
        return None
    if sum(token.text in QUOTES for token in names.doc[name.end : pronoun.i]) % 2:
        return None
    gender = GENDER_OF_TITLE.get(names.word(name.start - 1).rstrip("."))
    if not gender and kind == PERSON and name.end - name.start > 1:
        gender = usual_gender(names.word(name.start))
    return None if gender and gender != GENDER_OF_PRONOUN.get(pronoun.lower_) else name


def _subjects(sentence: Span, pronoun: Token) -> list[Token]:
    """The subjects that are complete before the pronoun, less those that it cannot mean."""
    return [
        token
        for token in sentence
        if token.i < pronoun.i
        and token.dep_ in SUBJECTS
        and token.lower_ not in RELATIVE_PRONOUNS
        and token.head.dep_ != "relcl"
    ]


def same_name(one: Name, other: Name) -> bool:
    """Whether one name is the other, in full or by some of its words."""
    shorter, longer = sorted((one.text.split(), other.text.split()), key=len)
    return set(shorter) <= set(longer)
