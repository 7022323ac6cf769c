"""Our spaCy components for NER. Importing this module registers them for `nlp.add_pipe`.

They are defined in the order in which they run. `add_mention_steps` adds them all to a pipeline.
"""

from collections.abc import Callable
from typing import Any

from spacy.language import Language
from spacy.matcher import PhraseMatcher
from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc, Span
from spacy.util import filter_spans

from kg_build.mentions.extend_spans import extend_spans, extend_to_legal_forms
from kg_build.mentions.labels import (
    ANNOTATIONS,
    GIVEN,
    UNTYPED,
    entity_type,
    label_of,
    ontonotes_label,
)
from kg_build.mentions.missed_spans import add_repeated_spans, find_missed_spans
from kg_build.mentions.preprocessing import break_long_runs, mark_sentences, unwrap_lines
from kg_build.mentions.shared_names import settle_shared_names
from kg_build.mentions.spans import NameSpan
from kg_build.mentions.trim_spans import filter_non_names, trim_span
from kg_build.mentions.truecasing import ListedNames, truecase

PLAIN_TEXT = "newskg_plain_text"
PARAGRAPHS = "newskg_paragraphs"
NAMES = "newskg_names"
GIVEN_NAMES = "newskg_given_names"

_ENTITIES = ["doc.ents", "token.ent_iob", "token.ent_type"]


def make_doc(nlp: Language, text: str, annotations: list[dict[str, Any]]) -> Doc:
    """A Doc to pass to `nlp`, with the publisher's annotations: start, end, qid, label, type."""
    # Scripts without spaces have tokenizers of their own.
    doc = nlp.make_doc(break_long_runs(text) if isinstance(nlp.tokenizer, Tokenizer) else text)
    if annotations:
        doc.user_data[ANNOTATIONS] = annotations
    return doc


@Language.factory(PLAIN_TEXT, default_config={"names": []}, retokenizes=True)
def make_plain_text(nlp: Language, name: str, names: list[str]) -> Callable[[Doc], Doc]:
    """Unwrap lines and truecase headlines, so that the text is like the model's training text.

    This component must be first, because it makes a new Doc. Every character keeps its offset, and
    `names` keep their spelling.
    """
    listed = ListedNames(names)

    def plain_text(doc: Doc) -> Doc:
        written = doc.text
        text = unwrap_lines(written)
        if doc.lang_ == "en":
            text = truecase(text, listed)
        if text == written:
            return doc
        plain = nlp.make_doc(text)
        plain.user_data = doc.user_data
        # `nlp.pipe(as_tuples=True)` keeps the caller's context here.
        plain._context = doc._context
        return plain

    return plain_text


@Language.component(PARAGRAPHS, assigns=["token.is_sent_start"])
def paragraphs(doc: Doc) -> Doc:
    """Start sentences at line breaks, and never without punctuation. It goes before the parser."""
    mark_sentences(doc)
    return doc


@Language.component(NAMES, requires=["doc.ents", "token.tag"], assigns=_ENTITIES)
def find_names(doc: Doc) -> Doc:
    """Repair the spans that the NER model found, and add those that it missed.

    Dates, amounts and the like stay in `doc.ents`, unless a name overlaps them.
    """
    others = [span for span in doc.ents if not ontonotes_label(span.label_)]
    names = [
        NameSpan(s.start, s.end, label) for s in doc.ents if (label := ontonotes_label(s.label_))
    ]
    if doc.lang_ == "en":
        names = filter_non_names(doc, [part for name in names for part in trim_span(doc, name)])
        names = add_repeated_spans(doc, names)
        names = extend_spans(doc, sorted(names + find_missed_spans(doc, names)))
        names = extend_to_legal_forms(doc, names)
        names = filter_non_names(doc, add_repeated_spans(doc, filter_non_names(doc, names)))
        names = settle_shared_names(doc, names)
    else:
        names = [part for name in names for part in _without_marks(doc, name)]
        names = add_repeated_spans(doc, names)
    taken = {index for name in names for index in range(name.start, name.end)}
    others = [span for span in others if taken.isdisjoint(range(span.start, span.end))]
    doc.set_ents([Span(doc, *name) for name in names] + others)
    return doc


def _without_marks(doc: Doc, name: NameSpan) -> list[NameSpan]:
    """Trim punctuation off a name. Drop a lower-case name, such as Danish `svensk`."""
    kept = [t.i for t in doc[name.start : name.end] if any(map(str.isalnum, t.text))]
    if not kept or doc[name.start : name.end].text.islower():
        return []
    return [NameSpan(kept[0], kept[-1] + 1, name.label)]


class GivenNames:
    """The publisher's annotations win over the user's names, which win over the NER model's."""

    def __init__(self, nlp: Language, names: dict[str, str]) -> None:
        self.matcher = PhraseMatcher(nlp.vocab)
        for name, kind in names.items():
            self.matcher.add(label_of(kind), [nlp.make_doc(name)])

    def __call__(self, doc: Doc) -> Doc:
        if len(self.matcher):
            found = [Span(doc, a, b, label, span_id=GIVEN) for label, a, b in self.matcher(doc)]
            _overrule(doc, filter_spans(found))
        _overrule(doc, filter_spans(_annotated(doc)))
        return doc


@Language.factory(
    GIVEN_NAMES, default_config={"names": []}, assigns=[*_ENTITIES, "token.ent_kb_id"]
)
def make_given_names(nlp: Language, name: str, names: list[tuple[str, str]]) -> GivenNames:
    """Mark the user's names and the publisher's annotations, in place of overlapping spans."""
    return GivenNames(nlp, dict(names))


def _annotated(doc: Doc) -> list[Span]:
    spans = []
    for note in doc.user_data.get(ANNOTATIONS, ()):
        span = doc.char_span(note["start"], note["end"], alignment_mode="expand")
        if span:
            found = span[-1].ent_type_ if entity_type(span[-1].ent_type_) else UNTYPED
            label = label_of(note["type"]) if note["type"] else found
            qid, given = note["qid"] or "", GIVEN if note["type"] else ""
            spans.append(Span(doc, span.start, span.end, label, kb_id=qid, span_id=given))
    return spans


def _overrule(doc: Doc, spans: list[Span]) -> None:
    if spans:
        taken = {index for span in spans for index in range(span.start, span.end)}
        kept = [span for span in doc.ents if taken.isdisjoint(range(span.start, span.end))]
        doc.set_ents(kept + spans)
