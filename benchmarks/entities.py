"""Mentions, entity types, entity resolution and entity linking, beside spaCy alone.

    python -m benchmarks.entities LABELLED [--kb WIKIDATA.nt.gz] [--pipeline NAME]

LABELLED is a file of JSON lines, or MIND's news.tsv, whose annotations then serve as the labels.
newskg sees only the texts. docs/figures.md has the file's layout and the definition of each metric.
"""

import argparse
import gzip
import json
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from pyoxigraph import Literal, RdfFormat, parse

from benchmarks.scoring import (
    DEFAULT_PIPELINE,
    TYPE_OF_SPACY_LABEL,
    Scores,
    Span,
    mean,
    overlap,
    read_json_lines,
    share,
    spacy_names,
    workspace_with,
)
from newskg import Workspace

WIKIDATA_ITEM = "http://www.wikidata.org/entity/"
NAME_PROPERTIES = (
    "http://www.w3.org/2000/01/rdf-schema#label",
    "http://www.w3.org/2004/02/skos/core#altLabel",
)


class Label(NamedTuple):
    span: Span
    qid: str | None
    """None for a name that Wikidata lacks. It counts for mention detection alone."""
    types: Sequence[str] = ()
    """Any of these is right. With none, the type is not scored."""


class Text(NamedTuple):
    """One field of one article, with its labels."""

    article_id: str
    field: str
    text: str
    region: Span
    """The part that was labelled."""
    labels: Sequence[Label]


class Mention(NamedTuple):
    span: Span
    entity_id: str
    type: str
    qid: str | None = None


Mentions = Mapping[tuple[str, str], Sequence[Mention]]
"""A system's output, by article id and field."""

Match = tuple[Label, Mention | None]


def read_labelled(path: Path) -> list[Text]:
    return [
        Text(
            line["id"],
            "body",
            line["body"],
            tuple(line["region"]),
            [Label((m["start"], m["end"]), m["entity"], m["types"]) for m in line["mentions"]],
        )
        for line in read_json_lines(path)
    ]


def read_mind(path: Path) -> list[Text]:
    texts = []
    with path.open(encoding="utf-8") as lines:
        for line in lines:
            cells = line.rstrip("\n").split("\t")
            for field, text, notes in zip(
                ("title", "abstract"), cells[3:5], cells[6:8], strict=True
            ):
                labels = [
                    Label((start, start + len(form)), note["WikidataId"])
                    for note in json.loads(notes or "[]")
                    for start, form in zip(
                        note["OccurrenceOffsets"], note["SurfaceForms"], strict=False
                    )
                    # Some of MIND's offsets do not point at their name.
                    if text.startswith(form, start)
                ]
                if text:
                    texts.append(Text(cells[0], field, text, (0, len(text)), labels))
    return texts


def match(texts: Sequence[Text], mentions: Mentions) -> list[Match]:
    """Each label that has a Wikidata id, with the mention that overlaps it most, if any does."""
    matches = []
    for text in texts:
        found = mentions.get((text.article_id, text.field), ())
        for label in text.labels:
            if label.qid:
                near = [mention for mention in found if overlap(mention.span, label.span)]
                best = max(
                    near, key=lambda mention: overlap(mention.span, label.span), default=None
                )
                matches.append((label, best))
    return matches


def mention_detection(texts: Sequence[Text], mentions: Mentions) -> Scores:
    """Precision is over the mentions in the labelled regions; recall over labels with an id."""
    right = [
        any(overlap(mention.span, label.span) for label in text.labels)
        for text in texts
        for mention in mentions.get((text.article_id, text.field), ())
        if overlap(mention.span, text.region)
    ]
    return Scores(mean(right), mean([found is not None for _, found in match(texts, mentions)]))


def b_cubed(true: Sequence[Hashable], predicted: Sequence[Hashable]) -> Scores:
    """B-cubed precision and recall of two clusterings, given as a cluster's id for each item.

    An item's precision is the share of its predicted cluster that is also in its true cluster, and
    its recall is the reverse. So the n items that two clusters share add n * n / size to each sum.
    """
    true_size, predicted_size = Counter(true), Counter(predicted)
    shared = Counter(zip(true, predicted, strict=True))
    precision = sum(n * n / predicted_size[cluster] for (_, cluster), n in shared.items())
    recall = sum(n * n / true_size[cluster] for (cluster, _), n in shared.items())
    return Scores(share(precision, len(true)), share(recall, len(true)))


def entity_resolution(matches: Sequence[Match]) -> Scores:
    """B-cubed over all articles together. A label with no mention is alone in its cluster."""
    predicted = [found.entity_id if found else number for number, (_, found) in enumerate(matches)]
    return b_cubed([label.qid for label, _ in matches], predicted)


def type_accuracy(matches: Sequence[Match]) -> float:
    """Each entity counts once, by its first mention, so that frequent names do not dominate."""
    right: dict[str | None, bool] = {}
    for label, found in matches:
        if found and label.types and label.qid not in right:
            right[label.qid] = found.type in label.types
    return mean(list(right.values()))


def entity_linking(matches: Sequence[Match], in_base: set[str]) -> Scores:
    """Recall is over the labels that the base holds. Linking any other label costs precision."""
    right = [found.qid == label.qid for label, found in matches if found and found.qid]
    return Scores(mean(right), share(sum(right), sum(label.qid in in_base for label, _ in matches)))


def read_base(path: Path) -> tuple[set[str], dict[str, str]]:
    """The items that a base describes, and for each English name the item in most triples."""
    described, triples, items_named = set(), Counter[str](), defaultdict(list)
    with gzip.open(path) as file:
        for triple in parse(file, RdfFormat.N_TRIPLES):
            item, value = triple.subject.value.removeprefix(WIKIDATA_ITEM), triple.object
            described.add(item)
            triples[item] += 1
            if not isinstance(value, Literal):
                triples[value.value.removeprefix(WIKIDATA_ITEM)] += 1
            elif value.language == "en" and triple.predicate.value in NAME_PROPERTIES:
                items_named[value.value.lower()].append(item)
    return described, {
        name: max(items, key=lambda item: (triples[item], item))
        for name, items in items_named.items()
    }


def spacy_alone(texts: Sequence[Text], pipeline: str, item_named: Mapping[str, str]) -> Mentions:
    """The baseline: names that are equal in lower case are one entity, and link by that name."""
    found = spacy_names((text.text for text in texts), pipeline)
    return {
        (text.article_id, text.field): [
            Mention(
                (name.start_char, name.end_char),
                name.text.lower(),
                TYPE_OF_SPACY_LABEL[name.label_],
                item_named.get(name.text.lower().removeprefix("the ")),
            )
            for name in names
        ]
        for text, names in zip(texts, found, strict=True)
    }


def articles_of(texts: Sequence[Text]) -> list[dict[str, str]]:
    articles: dict[str, dict[str, str]] = {}
    for text in texts:
        articles.setdefault(text.article_id, {"id": text.article_id})[text.field] = text.text
    return list(articles.values())


def built_mentions(workspace: Workspace) -> Mentions:
    workspace.graph.build()
    mentions = defaultdict(list)
    for row in workspace.graph.mentions().iter_rows(named=True):
        mention = Mention((row["start"], row["end"]), row["entity_id"], row["type"], row["qid"])
        mentions[row["article_id"], row["field"]].append(mention)
    return mentions


def print_entity_scores(system: str, texts: Sequence[Text], mentions: Mentions) -> None:
    matches = match(texts, mentions)
    print(f"{system}, mention detection: {mention_detection(texts, mentions)}")
    print(f"{system}, entity resolution (B-cubed): {entity_resolution(matches)}")
    print(f"{system}, entity types: accuracy {type_accuracy(matches):.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("labelled", type=Path)
    parser.add_argument("--kb", type=Path, help="Wikidata as gzipped N-Triples, to score linking")
    parser.add_argument("--pipeline", default=DEFAULT_PIPELINE)
    arguments = parser.parse_args()
    is_mind = arguments.labelled.suffix == ".tsv"
    if is_mind and not arguments.kb:
        parser.error("MIND's annotations can score only entity linking, which needs --kb")
    texts = (read_mind if is_mind else read_labelled)(arguments.labelled)
    in_base, item_named = read_base(arguments.kb) if arguments.kb else (set(), {})
    articles = articles_of(texts)
    print(f"{len(articles):,} articles, {len(match(texts, {})):,} labels with a Wikidata id")
    baseline = spacy_alone(texts, arguments.pipeline, item_named)
    with workspace_with(articles, arguments.pipeline) as workspace:
        if not is_mind:
            print_entity_scores("spaCy alone", texts, baseline)
            # Before the base is imported, because its links would join entities too.
            print_entity_scores("newskg", texts, built_mentions(workspace))
        if arguments.kb:
            workspace.graph.import_kb(arguments.kb)
            for system, found in (("spaCy alone", baseline), ("newskg", built_mentions(workspace))):
                print(f"{system}, entity linking: {entity_linking(match(texts, found), in_base)}")


if __name__ == "__main__":
    main()
