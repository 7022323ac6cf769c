"""Facts from predictions that a test writes down, so that the result depends on no weights."""

import re

from spacy.language import Language
from spacy.tokens import Doc, Span

from kg_build.model import labels
from kg_build.model.component import NAME as MODEL
from kg_build.model.predictions import Node, PredictedFact, Prediction
from kg_build.relations.component import Fact, RelationFinder

MARK = re.compile(r"\[([^|\]]+)\|([a-z]+)(\d?)\]")


def marked_doc(nlp: Language, marked: str) -> tuple[Doc, dict[str, Node]]:
    """A parsed Doc with the spans that are marked `[words|id]`, as in the training sentences."""
    doc = nlp(MARK.sub(r"\1", marked), disable=nlp.pipe_names[nlp.pipe_names.index(MODEL) :])
    nodes = {}
    for mark in MARK.finditer(marked):
        start = len(MARK.sub(r"\1", marked[: mark.start()]))
        span = doc.char_span(start, start + len(mark[1]), alignment_mode="expand")
        nodes[mark[2] + mark[3]] = Node(span.start, span.end, mark[2])
    names = [node for node in nodes.values() if node.type in labels.NAMES]
    doc.set_ents([Span(doc, a, b, labels.LABEL_OF_TYPE[kind]) for a, b, kind in names])
    doc._.predictions = [
        Prediction(s.start, s.end, {n: 1.0 for n in nodes.values() if s.start <= n.start < s.end})
        for s in doc.sents
    ]
    return doc, nodes


def predicted(nlp: Language, marked: str, *facts: str, confidence: float = 0.99) -> Doc:
    """Each fact is written `LEADS per org`, and may go on `posts=office`, `status=ended`, ..."""
    doc, nodes = marked_doc(nlp, marked)
    for written_fact in facts:
        relation, subject, target, *more = written_fact.split()
        given = dict(part.split("=") for part in more)
        status = given.pop("status", "asserted")
        posts = tuple(nodes[post] for post in given.pop("posts", "").split("+") if post)
        fact = PredictedFact(relation, nodes[subject], nodes[target], status, confidence, posts)
        fact = fact._replace(**{key: nodes[node] for key, node in given.items()})
        next(p for p in doc._.predictions if fact.subject.start < p.end).facts.append(fact)
    return RelationFinder(nlp, {})(doc)


def written(doc: Doc, fact: Fact) -> str:
    """As the cases have it: "subject | relation or predicate | object"."""
    subject, target = (doc.text[start:end] for start, end in (fact.subject, fact.object))
    return f"{subject} | {'former ' * fact.former}{fact.predicate or fact.relation} | {target}"


def typed_facts(doc: Doc) -> list[str]:
    return [written(doc, fact) for fact in doc._.facts if not fact.predicate]
