"""Mending the edges of the names that the entity recogniser found."""

from spacy.tokens import Doc, Span

from kg_build.mentions.labels import entity_type


def clean_names(doc: Doc) -> None:
    spans = []
    for span in doc.ents:
        start, end = span.start, span.end
        if entity_type(span.label_):
            while start < end and (doc[start].is_space or doc[start].text in ("the", "The", '"')):
                start += 1
            while start < end and (doc[end - 1].is_space or doc[end - 1].norm_ in ("'s", "'", '"')):
                end -= 1
        if start < end:
            spans.append(Span(doc, start, end, span.label))
    doc.set_ents(spans)
