"""Coreference: which name a pronoun or a description such as "the firm" stands for."""

from spacy.tokens import Doc, Span

from kg_build.model import labels
from kg_build.model.predictions import Node
from kg_build.relations.names import Names


class Coreference:
    """Resolves the references of one English Doc that the model has read."""

    def __init__(self, doc: Doc) -> None:
        self._doc, self._names = doc, Names(doc)
        self._same = {a: b for one in doc._.predictions for a, b in one.same.items()}

    def name_of(self, node: Node) -> Span | None:
        """The name in `doc.ents` that a span is or stands for. None where that is unsure."""
        if node.type == labels.REFERENCE:
            node = self._same.get(node, node)
        if node.type in labels.NAMES:
            name = self._names.at(node.start)
        else:
            name = self._names.meant(self._doc[node.start : node.end].root)
        return Span(self._doc, name.start, name.end, name.label) if name else None
