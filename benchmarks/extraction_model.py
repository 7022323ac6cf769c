"""The extraction model alone, on the model-written sentences that are kept out of its training.

    python -m benchmarks.extraction_model

These sentences come from the same writer as the training data, so real news scores lower. Each is
read by itself, and a span must have the label's exact bounds.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import product

from spacy.language import Language
from spacy.tokens import Doc

from benchmarks.scoring import Scores, share
from kg_build.model import labels
from kg_build.model.predictions import Node
from kg_build.rules import Rules
from kg_build.spacy_pipelines import load_pipeline
from kg_build.training import corpora
from kg_build.training.examples import Labelled
from kg_build.training.markup import SENTENCES
from newsdata.settings import ExtractionSettings

LIKELY = 0.5
PARTIES = "actor", "target"


def held_out_sentences() -> list[Labelled]:
    passages = (p for f in sorted(SENTENCES.glob("*.txt")) for p in corpora.own_passages(f))
    return [one for passage in filter(corpora.is_held_out, passages) for one in passage]


def labelled_items(one: Labelled) -> Iterator[tuple]:
    for mark in one.marks:
        if mark.type in labels.NAMES:
            yield "names", *mark
        elif mark.type in labels.EVENT_KINDS:
            ends = [[b[:2] for a, r, b in one.links if (a, r) == (mark, role)] for role in PARTIES]
            yield from _events(mark.type, ends)
    for (subject, relation, target), statuses in one.statuses.items():
        if relation in labels.RELATIONS and statuses[0] in corpora.STATED:
            yield "facts", subject[:2], relation, target[:2]


def predicted_items(doc: Doc) -> Iterator[tuple]:
    def offsets(node: Node) -> tuple[int, int]:
        span = doc[node.start : node.end]
        return span.start_char, span.end_char

    for one in doc._.predictions:
        yield from (("names", *offsets(n), n.type) for n in one.spans if n.type in labels.NAMES)
        for fact in (fact for fact in one.facts if fact.confidence >= LIKELY):
            yield "facts", offsets(fact.subject), fact.relation, offsets(fact.object)
        for event in (event for event in one.events if event.confidence >= LIKELY):
            ends = [
                [offsets(n) for n, p in event.arguments[role] if p >= LIKELY] for role in PARTIES
            ]
            yield from _events(event.kind, ends)


def _events(kind: str, ends: list[list[tuple]]) -> Iterator[tuple]:
    pairs = product(*(spans or [None] for spans in ends))
    return (("events", kind, *pair) for pair in pairs if any(pair))


def held_out_scores(nlp: Language, sentences: list[Labelled]) -> dict[str, Scores]:
    right, wanted, made = Counter[str](), Counter[str](), Counter[str]()
    for one, doc in zip(sentences, nlp.pipe(one.text for one in sentences), strict=True):
        true, found = set(labelled_items(one)), set(predicted_items(doc))
        for counts, items in ((right, true & found), (wanted, true), (made, found)):
            counts.update(item[0] for item in items)
    return {k: Scores(share(right[k], made[k]), share(right[k], wanted[k])) for k in wanted}


if __name__ == "__main__":
    held_out = held_out_sentences()
    print(f"{len(held_out)} sentences")
    pipeline = load_pipeline("en", ExtractionSettings(), Rules())
    for name, scores in held_out_scores(pipeline, held_out).items():
        print(f"{name}: {scores}")
