"""The mentions of a parsed Doc as table rows, with the features that entity resolution uses."""

from bisect import bisect_right
from typing import Any

import polars as pl
from spacy.tokens import Doc, Span, Token

from kg_build.mentions import english
from kg_build.mentions.attributes import ATTRIBUTE_COLUMNS, NO_ATTRIBUTES, name_attributes
from kg_build.mentions.gazetteers import known_place
from kg_build.mentions.labels import ANNOTATIONS, GIVEN, entity_type
from kg_build.mentions.senses import sense_of
from kg_build.mentions.spans import word
from newsdata.text import phrases, words

EXTRA_COLUMNS: dict[str, pl.DataType] = {
    # The name as running text would write it: recased, on one line.
    "name": pl.String(),
    "language": pl.String(),
    # The title or role just before it, in lower case: `mrs`, `senator`, `striker`.
    "title": pl.String(),
    # Whether `the` comes before it, `'s` after it, and brackets around it.
    "definite": pl.Boolean(),
    "possessive": pl.Boolean(),
    "bracketed": pl.Boolean(),
    # Whether that `'s` is part of the name, as in McDonald's.
    "own_s": pl.Boolean(),
    # Its fine-grained type, from the noun beside it: `media`, `police`, `people`. See `senses`.
    "sense": pl.String(),
    # Whether the user or the publisher gave its type.
    "given": pl.Boolean(),
    **ATTRIBUTE_COLUMNS,
}

# These names always keep their `'s`. Names that are as often a person's, such as Christie's, need
# evidence.
NAMES_WITH_S = phrases(
    """McDonald, Sainsbury, Lloyd, Moody, Standard & Poor, Macy, Sotheby, Kellogg, Domino, Nando,
    Arby, Applebee, Bloomingdale"""
)
# "Ate at Harrigan's" shows a company. "A friend of Quill's" and "bigger than Quill's" do not.
BEFORE_A_COMPANY = words("at by for from with against")

_QUOTES = "\"'“”‘’"
_NOT_ENGLISH = dict.fromkeys(("title", "sense"))
_NOT_ENGLISH |= dict.fromkeys(("definite", "possessive", "own_s"), False)


def mention_rows(doc: Doc) -> list[dict[str, Any]]:
    """One row for each name in `doc.ents`. Offsets count characters in the Doc."""
    starts = [sentence.start for sentence in doc.sents]
    labels = {note["qid"]: note["label"] for note in doc.user_data.get(ANNOTATIONS, ())}
    attributes = name_attributes(doc)
    rows = []
    for span in doc.ents:
        if kind := entity_type(span.label_):
            before = ["", "", *_words(doc[max(span.start - 3, 0) : span.start])]
            after = [*_words(doc[span.end : span.end + 2]), ""][0]
            row = {
                "start": span.start_char,
                "end": span.end_char,
                "type": kind,
                "sentence": bisect_right(starts, span.start) - 1,
                "qid": span.kb_id_ or None,
                "label": labels.get(span.kb_id_),
                "name": " ".join(span.text.split()),
                "language": doc.lang_,
                "bracketed": before[-1] in ("(", "（") and after in (")", "）"),
                "given": span.id_ == GIVEN,
            }
            row |= _english_features(span, before, after) if doc.lang_ == "en" else _NOT_ENGLISH
            rows.append(row | NO_ATTRIBUTES | attributes.get(span.start, {}))
    return rows


def _words(span: Span) -> list[str]:
    return [token.lower_ for token in span if token.text not in _QUOTES]


def _english_features(span: Span, before: list[str], after: str) -> dict[str, Any]:
    possessive = after in english.POSSESSIVE_S
    return {
        "title": _title(span, before),
        "definite": before[-1] == "the" and span.root.dep_ not in ("compound", "nmod", "amod"),
        "possessive": possessive,
        "own_s": possessive and _has_own_s(span),
        "sense": sense_of(span),
    }


def _title(span: Span, before: list[str]) -> str | None:
    # The tokenizer leaves the full stop on `Mr.` but takes it off `Sgt.`
    abbreviated = before[-1] == "." and before[-2] in english.OFFICES and len(before[-2]) <= 4
    title = english.bare(before[-2] if abbreviated else before[-1])
    if title == "dame" and before[-2] == "notre":
        return None
    # In "will miss Norvik" the word is a verb.
    return title if title in english.ROLES and span[0].nbor(-1).pos_ != "VERB" else None


def _has_own_s(span: Span) -> bool:
    """Whether the `'s` after an English name is part of it: McDonald's, but not Quill's.

    It is if it possesses nothing and is not a verb.
    """
    doc = span.doc
    if doc[span.end : span.end + 1].text not in english.POSSESSIVE_S or known_place(span.text):
        return False
    before = doc[span.start - 1].lower_ if span.start else ""
    if before in english.ROLES:
        return False
    if span.text in NAMES_WITH_S and not _is_a_surname(span):
        return True
    following = doc[span.end + 1] if span.end + 1 < len(doc) else None
    if following is not None and not _ends_phrase(following):
        return _is_verb(following) and before != "of" and not _follows_a_possessive(span)
    if before in english.BEFORE_ORGANIZATION or before in BEFORE_A_COMPANY | {"chain", "grocer"}:
        return before not in ("with", "against") or not _follows_a_possessive(span)
    if following is None:
        return False
    # "Quill's of London", and "Quill's, the grocer, said".
    opens = span[0].is_sent_start and following.text == ","
    return opens or following.lower_ == "of"


def _is_a_surname(span: Span) -> bool:
    """Whether the article has someone of this name, with a first name or a title."""
    return any(
        token.text == span.text
        and token.i
        and token.nbor(-1).is_title
        and (token.nbor(-1).ent_type_ == "PERSON" or word(token.nbor(-1)) in english.OFFICES)
        for token in span.doc
    )


def _ends_phrase(token: Token) -> bool:
    """Whether no possessed noun can follow from this word on."""
    if token.is_space or token.text in (",", ".", ";", ":", ")", "!", "?"):
        return True
    if token.text == "and":  # "Quill's and Reed's plans"
        return not any(t.text in english.POSSESSIVE_S for t in token.doc[token.i : token.i + 4])
    # An adverb may begin the possessed phrase: "Quill's hotly disputed plan".
    last = token.pos_ == "ADV" and token.doc[token.i + 1 : token.i + 2].text in (".", ",", "")
    return bool(token.whitespace_ and token.tag_ in ("IN", "TO")) or last


def _is_verb(token: Token) -> bool:
    """Whether a token is surely a main verb. Taggers mistake "Quill's plans" and "Quill's will"."""
    if token.lower_ in ("is", "was", "has", "had", "said", "says"):
        return True
    after = token.doc[token.i + 1 : token.i + 2]
    if token.tag_ == "MD":
        return any(t.tag_ in ("VB", "RB") for t in after)
    return token.tag_ == "VBD" and token.dep_ in ("ROOT", "ccomp") and token.lower_ != "got"


def _follows_a_possessive(span: Span) -> bool:
    """Whether an earlier possessive supplies the noun: "Reed's plan failed, but Quill's won"."""
    earlier = span.doc[span.sent.start : span.start]
    return any(t.tag_ in ("POS", "PRP$") and t.nbor().tag_[:2] in ("NN", "JJ") for t in earlier)
