"""Training examples: a labelled sentence as the network's input and targets.

The public sets label only some of what the model predicts, so every target has a mask that says
where it is known.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate, product

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc

from kg_build.mentions.components import NAMES
from kg_build.model import labels
from kg_build.model.features import Featurizer
from kg_build.model.inputs import CANDIDATE, Sentence
from kg_build.model.labels import LINK, NODE_TYPE
from kg_build.model.network import ALLOWED_LINKS, pairs_of
from kg_build.training.markup import Mark
from kg_build.training.targets import TARGET, Example

VALUE_TYPES = {"DATE": "date", "MONEY": "amount", "PERCENT": "share"}
LONGEST_EXAMPLE = 90

Link = tuple[Mark, str, Mark]


@dataclass
class Labelled:
    """A sentence with what its source knows of it. A trigger is a Mark whose type is a kind."""

    text: str
    marks: dict[Mark, tuple[str, ...]]
    """Each span, and the types that it may have. With none, its bounds are not learned."""
    complete: tuple[str, ...]
    """The types of which every span is marked."""
    known: tuple[str, ...]
    """The targets that are false unless listed."""
    links: set[Link] = field(default_factory=set)
    unknown: set[Link] = field(default_factory=set)
    statuses: dict[Link, tuple[str, ...]] = field(default_factory=dict)
    """The statuses that each fact may have. An event's is under (trigger, kind, trigger)."""


def make_examples(
    passages: list[list[Labelled]], nlp: Language, featurizer: Featurizer
) -> Iterator[Example]:
    """Each passage is parsed as one text, as an article would be."""
    texts = ("\n".join(one.text for one in passage) for passage in passages)
    docs = nlp.pipe(texts, batch_size=16, disable=[NAMES])
    for passage, doc in zip(passages, docs, strict=True):
        offsets = [0, *accumulate(len(one.text) + 1 for one in passage)]
        ranges = [
            _tokens(doc, offset, offset + len(one.text))
            for one, offset in zip(passage, offsets, strict=False)
        ]
        raw = featurizer(doc, ranges)
        repaired = featurizer(nlp.get_pipe(NAMES)(doc), ranges)
        for one, offset, before, sentence in zip(passage, offsets, raw, repaired, strict=False):
            if len(sentence.tokens) <= LONGEST_EXAMPLE:
                yield _example(one, doc, offset, sentence, before.features[:, CANDIDATE])


def _tokens(doc: Doc, start: int, end: int) -> tuple[int, int]:
    span = doc.char_span(start, end, alignment_mode="expand")
    assert span is not None
    return span.start, span.end


def _example(one: Labelled, doc: Doc, offset: int, sentence: Sentence, raw: np.ndarray) -> Example:
    def words(start: int, end: int) -> tuple[int, int]:
        first, last = np.searchsorted(sentence.tokens, (start, end)).tolist()
        return first, last

    count = len(sentence.tokens)
    unmarked = [kind for kind in labels.SPAN_TYPES if kind not in one.complete]
    tags = np.tile(_tags(unmarked, 0) | _tags(unmarked, 1), (count, 1))
    tags[:, 0] = True
    has_events = "actor" in one.known
    triggers = np.full((count, len(labels.EVENT_KINDS)), 0 if has_events else -1, np.int8)
    taken = np.zeros(count, bool)
    placed: dict[Mark, tuple[int, int, int]] = {}
    for mark, types in one.marks.items():
        start, end = words(*_tokens(doc, offset + mark.start, offset + mark.end))
        if mark.type in labels.EVENT_KINDS:
            start = end - 1
            triggers[start, labels.EVENT_KINDS.index(mark.type)] = 1
        elif start == end or taken[start:end].any():
            continue
        else:
            taken[start:end] = True
            # Pronouns are found by their spelling, not by the tagger.
            if types and not (end - start == 1 and sentence.is_pronoun[start]):
                tags[start], tags[start + 1 : end] = _tags(types, 0), _tags(types, 1)
        placed[mark] = start, end, NODE_TYPE[mark.type]

    # The model will also meet the spans that take part in nothing, and that nobody marked.
    others = []
    for span in doc[sentence.tokens[0] : sentence.tokens[-1] + 1].ents:
        start, end = words(span.start, span.end)
        kind = VALUE_TYPES.get(span.label_) or labels.TYPE_OF_LABEL.get(span.label_)
        if kind and kind not in one.complete and start < end and not taken[start:end].any():
            taken[start:end] = True
            others.append((start, end, NODE_TYPE[kind]))
    pronouns = np.flatnonzero(sentence.is_pronoun & ~taken).tolist()
    unresolved = [(word, word + 1, NODE_TYPE[labels.REFERENCE]) for word in pronouns]
    for kind in set(VALUE_TYPES.values()):
        # Only the values that a fact or an event uses are marked. spaCy's may be tagged too.
        near = np.zeros(count, bool)
        for start, end, _ in (node for node in others if node[2] == NODE_TYPE[kind]):
            near[start:end] = True
        tags[np.ix_(~near & tags[:, 0], _tags([kind], 0) | _tags([kind], 1))] &= not has_events

    spans = sorted({*placed.values(), *others, *unresolved})
    nodes = np.array(spans, np.int64).reshape(-1, 3)
    pairs = pairs_of(nodes)
    rows = {(spans[a], spans[b]): row for row, (a, b) in enumerate(pairs.tolist())}
    links = _link_targets(one, placed, rows, set(unresolved) if has_events else set())
    links[:, : len(LINK)][~ALLOWED_LINKS[tuple(nodes[pairs.T, 2])]] = -1
    statuses = []
    for (source, name, target), allowed in one.statuses.items():
        if (row := rows.get((placed.get(source), placed.get(target)))) is not None:
            names = labels.FACT_STATUSES if name in LINK else (*labels.EVENT_STATUSES, "")
            statuses.append([row, LINK.get(name, -1), *(status in allowed for status in names)])
    status_rows = np.array(statuses, np.int64).reshape(-1, 2 + len(labels.FACT_STATUSES))
    return Example(sentence, raw, tags, triggers, nodes, pairs, links, status_rows)


def _tags(types: Iterable[str], continues: int) -> np.ndarray:
    allowed = np.zeros(labels.TAGS, bool)
    allowed[[1 + 2 * NODE_TYPE[kind] + continues for kind in types]] = True
    return allowed


def _link_targets(one: Labelled, placed: dict, rows: dict, unresolved: set) -> np.ndarray:
    links = np.full((len(rows), len(TARGET)), -1, np.int8)
    links[:, [TARGET[name] for name in one.known]] = 0
    for (source, target), row in rows.items():
        if source in unresolved or target in unresolved:
            links[row, LINK["same"]] = -1
    for value, listed in ((-1, one.unknown), (1, one.links)):
        for source, name, target in listed:
            if (row := rows.get((placed.get(source), placed.get(target)))) is not None:
                links[row, TARGET[name]] = value
    return links


def all_pairs(sources: Iterable[Mark], names: Iterable[str], targets: Iterable[Mark]) -> set[Link]:
    return set(product(sources, names, targets))
