"""The spaCy component that finds quotes. Importing this module registers it for `nlp.add_pipe`."""

from collections.abc import Iterator
from typing import NamedTuple

from spacy.language import Language
from spacy.tokens import Doc, Span, Token

from kg_build.coreference import Coreference
from kg_build.mentions.labels import PERSON, entity_type
from kg_build.quotes.clauses import Attribution
from kg_build.quotes.speech import Speech

NAME = "newskg_quotes"

Doc.set_extension("quotes", default=(), force=True)

Characters = tuple[int, int]


class Quote(NamedTuple):
    """One entry of `doc._.quotes`. Each pair is a start and an end, in characters of the Doc."""

    words: Characters
    """Without the outer quotation marks."""
    direct: bool
    has_marks: bool
    """Whether any of it is between quotation marks."""
    speaker: Characters
    """The words that the sentence uses, such as "she"."""
    name: Characters | None
    """The name in `doc.ents` that they stand for. None if there is none, or if that is unsure."""
    about: tuple[Characters, ...]
    """The names that the quote has, or refers to."""


@Language.component(
    NAME, requires=["doc.ents", "token.dep", "token.pos", "token.lemma"], assigns=["doc._.quotes"]
)
def find_quotes(doc: Doc) -> Doc:
    """Set `doc._.quotes`. Only English has reported speech, and speakers that are not names."""
    doc._.quotes = list(_quotes(doc)) if doc.has_annotation("DEP") else []
    return doc


def _quotes(doc: Doc) -> Iterator[Quote]:
    names = {i: s for s in doc.ents if entity_type(s.label_) for i in range(s.start, s.end)}
    coreference = Coreference.of(doc) if doc.lang_ == "en" else None
    speech = coreference.speech if coreference else Speech(doc)
    text = doc.text
    for one in speech.attributions:
        head = doc[one.speaker]
        name = _speaker_name(head, coreference) if coreference else _own_name(head, names)
        if not name and not one.has_marks:
            continue
        speaker = _characters(names.get(head.i) or _phrase(head, one))
        for start, end in one.parts:
            inside = [token.i for token in doc[one.start : one.end] if start <= token.idx < end]
            named = (names.get(i) or (coreference and coreference.name_at(i)) for i in inside)
            # The comma before a closing mark belongs to the writer's sentence.
            words = start, end - (one.direct and text[end - 1] == ",")
            about = tuple(sorted({_characters(span) for span in named if span}))
            yield Quote(
                words,
                one.direct,
                one.has_marks,
                speaker,
                _characters(name) if name else None,
                about,
            )


def _speaker_name(head: Token, coreference: Coreference) -> Span | None:
    """The name of a single speaker. The words of "Quill and Reed" are not Quill's alone."""
    name = coreference.name_at(head.i) or coreference.represented_at(head.i)
    # Two titles, as in "chairman and chief executive Ada Quill", are one speaker.
    joined = head.ent_type_ and any(other.i > head.i for other in head.conjuncts)
    joined = joined or any(
        other.ent_type_ and not (name and name.start <= other.i < name.end)
        for other in head.conjuncts
    )
    # An adjective such as "Swedish" is no speaker, though "Muslims" may be.
    adjective = name and name.label_ == "NORP" and not name.text.endswith("s")
    return None if joined or adjective else name


def _own_name(head: Token, names: dict[int, Span]) -> Span | None:
    """Without coreference: the head's own name, or the person's name that follows its title."""
    beside = (names.get(c.i) for c in head.rights if c.dep_ in ("appos", "flat", "flat:name", "nk"))
    people = (name for name in beside if name and entity_type(name.label_) == PERSON)
    return names.get(head.i) or next(people, None)


def _phrase(head: Token, quote: Attribution) -> Span:
    """A description, with its "of" or "for" phrase: "a spokesman for Norvik"."""
    doc, start, end = head.doc, head.left_edge.i, head.i + 1
    for child in head.rights:
        if child.i == end and child.dep_ == "prep" and child.lower_ in ("of", "for", "from", "at"):
            end = next((noun.i + 1 for noun in child.rights), end)
    # A parser may hang the cue, or some of the quote, from the speaker.
    outside = [i + 1 for i in (quote.end - 1, quote.cue) if i is not None and start <= i < head.i]
    start = max([start, *outside])
    while start < head.i and (doc[start].is_punct or doc[start].is_space):
        start += 1
    return doc[start:end]


def _characters(span: Span) -> Characters:
    return span.start_char, span.end_char
