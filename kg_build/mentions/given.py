"""Names that people gave us: the user's own list, and the publisher's annotations."""

from spacy.language import Language
from spacy.matcher import PhraseMatcher
from spacy.tokens import Doc, Span
from spacy.util import filter_spans

from kg_build.mentions.labels import UNTYPED, entity_type, label_of
from kg_build.mentions.steps import ANNOTATIONS, GIVEN


class GivenNames:
    """A spaCy component. Annotations win over the user's names, and those over the recogniser."""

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
