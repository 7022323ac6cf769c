"""The names in a Doc, and which of them a phrase of the parse stands for."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

from spacy.tokens import Doc, Span, Token

from kg_build.mentions.english import HONORIFICS
from kg_build.mentions.labels import GROUP, ORGANIZATION, PERSON, PLACE, entity_type
from kg_build.mentions.preprocessing import LONGEST_SENTENCE
from kg_build.model.labels import NAMES, REFERENCE
from kg_build.model.predictions import Node
from kg_build.quotes.cues import RELATIVE_PRONOUNS

DASHES = ("-", "--", "—", "–", "_")
STANCE = re.compile(r"([Aa]nti|[Pp]ro|[Nn]on)[-‐‑–]")
# How many sentences before a reference its name may be. A fact's evidence includes them all.
LONGEST_REACH = 3


class Name(NamedTuple):
    """A mention, by its tokens."""

    start: int
    end: int
    kind: str
    text: str


class Names:
    """Looks up the names of one Doc."""

    def __init__(self, doc: Doc, name_of: Callable[[Node], Span | None] | None = None) -> None:
        """`name_of` resolves references, as `Coreference.name_of` does. It needs the model."""
        self.doc, self._name_of = doc, name_of
        self.sentences = list(doc.sents)
        self._starts = [sentence.start for sentence in self.sentences]
        self.by_sentence: list[list[Name]] = [[] for _ in self.sentences]
        self._at: dict[int, Name] = {}
        for span in doc.ents:
            # The model sometimes leaves a stray word or mark of a name as a span of its own.
            if (kind := entity_type(span.label_)) and not _is_fragment(span):
                name = Name(span.start, span.end, kind, span.text)
                self.by_sentence[self.sentence_number(span.start)].append(name)
                self._at.update(dict.fromkeys(range(span.start, span.end), name))
        self.every = [name for named in self.by_sentence for name in named]
        self._types = {
            node.start: node.type
            for prediction in (doc._.predictions if name_of else ())
            for node in prediction.spans
            if node.type in NAMES
        }

    @cached_property
    def text(self) -> str:
        """spaCy joins the tokens anew at each use of `doc.text`."""
        return self.doc.text

    def has_name(self, start: int, end: int) -> bool:
        return not self._at.keys().isdisjoint(range(start, end))

    def at(self, index: int) -> Name | None:
        return self._at.get(index)

    def span(self, node: Node | Name) -> Span:
        return self.doc[node.start : node.end]

    def type_of(self, name: Name) -> str | None:
        """The model's type, which is finer than `kind`: `nat` or `grp`, `org` or `team`."""
        return self._types.get(name.start)

    def referent(self, node: Node) -> Name | None:
        """The name that one of the model's spans is or stands for, if that is close enough."""
        span = self._name_of(node) if self._name_of else None
        if span is None:
            return None
        reach = self.sentence_number(node.start) - self.sentence_number(span.start)
        name = self.at(span.start) if 0 <= reach <= LONGEST_REACH else None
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

    def meant(self, token: Token) -> Name | None:
        """The name that the phrase headed by a token stands for."""
        if name := self.at(token.i):
            return self._spelled_out(name)
        if token.lower_ in (*RELATIVE_PRONOUNS, "whom"):
            noun = self._relative_antecedent(token)
            return self.described(noun) if noun is not None and noun.i < token.i else None
        return self._apposed(token) or self.referent(Node(token.i, token.i + 1, REFERENCE))

    def _spelled_out(self, name: Name) -> Name:
        """Parsers make the abbreviation in "the Norvik Institute (NI)" the head of the phrase."""
        bracketed = (self.word(name.start - 1), self.word(name.end)) == ("(", ")")
        full = self.at(name.start - 2) if bracketed and name.text.isupper() else None
        return full if full and full.kind == ORGANIZATION else name

    def described(self, noun: Token) -> Name | None:
        """As `meant`, but a noun may also describe a name: "Norvik, a firm", "Norvik is a firm"."""
        if name := self.meant(noun):
            return name
        if noun.dep_ == "appos":
            # In "Norvik will join Halden, the firm that", parsers often pick the subject.
            comma = noun.left_edge.i - 1
            nearest = self.at(comma - 1) if self.word(comma) == "," else None
            if nearest and any(t.pos_ == "VERB" for t in self.doc[noun.head.i : nearest.start]):
                return nearest
            return self.meant(noun.head)
        if noun.dep_ == "attr" and not any(child.dep_ == "neg" for child in noun.head.children):
            subject = next((c for c in noun.head.children if c.dep_ == "nsubj"), None)
            return self.meant(subject) if subject is not None else None
        return None

    def _apposed(self, noun: Token) -> Name | None:
        """As in "the carmaker Norvik". Parsers also give that label to the next item of a list."""
        for child in noun.rights:
            name = self.at(child.i)
            if child.dep_ == "appos" and name and name.kind != GROUP:
                between = {self.word(index) for index in range(noun.i + 1, name.start)}
                if not between & {"and", "or", ";"} and not (between and name.kind == PLACE):
                    return name
        return None

    def _relative_antecedent(self, pronoun: Token) -> Token | None:
        for verb in pronoun.ancestors:
            if verb.dep_ == "relcl":
                # In "Quill, a director of Norvik, who", it is Quill, wherever the clause hangs.
                name, human = self.at(verb.head.i), pronoun.lower_ in ("who", "whom")
                misplaced = human and name and name.kind != PERSON and verb.head.dep_ == "pobj"
                return verb.head.head.head if misplaced else verb.head
            if verb.pos_ in ("VERB", "AUX") and verb.dep_ != "conj":
                break
        return None


def _is_fragment(span: Span) -> bool:
    word = span[0]
    stray = word.is_punct or (word.is_lower and word.is_stop) or word.lower_ in HONORIFICS
    return len(span) == 1 and stray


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


def same_name(one: Name, other: Name) -> bool:
    """Whether one name is the other, in full or by some of its words."""
    shorter, longer = sorted((one.text.split(), other.text.split()), key=len)
    return set(shorter) <= set(longer)
