"""Relation extraction on CoNLL04 and KnowledgeNet, beside spaCy alone.

    python -m benchmarks.relations --conll04 dev.jsonl --knowledgenet fold3.jsonl fold4.jsonl

Each sentence is ingested as an article, and the facts of the built graph are scored. A fact is
right if both of its names overlap those of a label. `--confidence` also prints a reliability
table: the precision of the facts at each level of confidence. docs/figures.md has the files'
layouts.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import spacy.tokens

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
from newsdata.text import words

# For each of our relations, the set's labels that confirm it. A fact counts towards precision only
# in a sentence that was annotated for the first of them.
CONLL04 = {
    **{name: [name] for name in ("WORKS_FOR", "BASED_IN", "LOCATED_IN", "LIVES_IN", "KILLED")},
    "BORN_IN": ["LIVES_IN"],
    "CITIZEN_OF": ["LIVES_IN"],
    "LEADS": ["WORKS_FOR", "LIVES_IN"],
    "FOUNDED": ["WORKS_FOR"],
    "MEMBER_OF": ["WORKS_FOR"],
}
KNOWLEDGENET = {
    "WORKS_FOR": ["EMPLOYEE_OR_MEMBER_OF", "POLITICAL_AFFILIATION"],
    "MEMBER_OF": ["EMPLOYEE_OR_MEMBER_OF", "POLITICAL_AFFILIATION"],
    "LEADS": ["EMPLOYEE_OR_MEMBER_OF", "CEO", "POLITICAL_AFFILIATION"],
    "FOUNDED": ["FOUNDED_BY"],
    "SUBSIDIARY_OF": ["SUBSIDIARY_OF"],
    "BASED_IN": ["HEADQUARTERS"],
    "LIVES_IN": ["PLACE_OF_RESIDENCE"],
    "BORN_IN": ["PLACE_OF_BIRTH"],
    "CITIZEN_OF": ["NATIONALITY"],
    "EDUCATED_AT": ["EDUCATED_AT"],
    "SPOUSE_OF": ["SPOUSE"],
    "CHILD_OF": ["CHILD_OF"],
}
# KnowledgeNet's subject of these is our object.
BACKWARDS = ("CEO", "FOUNDED_BY")
# KnowledgeNet labels pronouns too. A lone sentence seldom has their names, so they are left out.
PRONOUNS = words(
    """i me my we us our you your he him his she her it its they them their who whom whose which
    that where himself herself myself itself"""
)
# The rows of the reliability table, over confidences from 0 to 1.
BINS = 10

# The baseline relates neighbouring names of these types, with at most so many tokens between.
RELATION_OF_TYPES = {
    ("Person", "Organization"): "WORKS_FOR",
    ("Person", "Place"): "LIVES_IN",
    ("Organization", "Place"): "BASED_IN",
    ("Place", "Place"): "LOCATED_IN",
}
MOST_TOKENS_BETWEEN = 3


class Triple(NamedTuple):
    """A label, or a predicted fact."""

    relation: str
    subject: Span
    object: Span


class Sentence(NamedTuple):
    text: str
    labels: list[Triple]
    annotated: set[str]
    """The relations for which a missing label means that there is no such fact."""
    confirmed_by: dict[str, list[str]]


class Outcome(NamedTuple):
    right: dict[Triple, bool]
    """For each fact that counts towards precision, whether a label confirms it."""
    found: list[Triple]
    missed: list[Triple]


def read_conll04(path: Path) -> list[Sentence]:
    annotated = {names[0] for names in CONLL04.values()}
    return [
        Sentence(
            line["body"],
            [Triple(f["relation"], tuple(f["subject"]), tuple(f["object"])) for f in line["facts"]],
            annotated,
            CONLL04,
        )
        for line in read_json_lines(path)
    ]


def read_knowledgenet(path: Path) -> list[Sentence]:
    known = {name for names in KNOWLEDGENET.values() for name in names}
    sentences = []
    for line in read_json_lines(path):
        labels = {}
        for fact in line["facts"]:
            name, sides = fact["property"], [fact["subject"], fact["object"]]
            if name in known and not any(side["text"].lower() in PRONOUNS for side in sides):
                spans = [(side["start"], side["end"]) for side in sides]
                spans = sorted(spans) if name == "SPOUSE" else spans
                labels[Triple(name, *(spans[::-1] if name in BACKWARDS else spans))] = None
        if annotated := known.intersection(line["annotated_properties"]):
            sentences.append(Sentence(line["text"], list(labels), annotated, KNOWLEDGENET))
    return sentences


def judge(sentence: Sentence, facts: Iterable[Triple]) -> Outcome:
    """Match facts to labels. Each label confirms one fact at most."""
    outcome = Outcome({}, [], list(sentence.labels))
    # Facts that the set cannot tell apart, such as LEADS and WORKS_FOR of one pair, count once.
    distinct: dict[Triple, tuple[Triple, set[str]]] = {}
    for fact in facts:
        if names := sentence.confirmed_by.get(fact.relation):
            sides = sorted(fact[1:]) if fact.relation == "SPOUSE_OF" else fact[1:]
            distinct.setdefault(Triple(names[0], *sides), (fact, set()))[1].update(names)
    for as_label, (fact, names) in distinct.items():
        matches = {
            label.relation: label
            for label in reversed(outcome.missed)
            if label.relation in names and all(map(overlap, as_label[1:], label[1:]))
        }
        for label in matches.values():
            outcome.missed.remove(label)
            outcome.found.append(label)
        if as_label.relation in sentence.annotated:
            outcome.right[fact] = bool(matches)
    return outcome


def micro_scores(outcomes: Sequence[Outcome]) -> Scores:
    found = sum(len(outcome.found) for outcome in outcomes)
    missed = sum(len(outcome.missed) for outcome in outcomes)
    precision = mean([right for outcome in outcomes for right in outcome.right.values()])
    return Scores(precision, share(found, found + missed))


def neighbour_facts(names: Sequence[spacy.tokens.Span]) -> list[Triple]:
    """The baseline's facts, from the names of one sentence in their order."""
    facts = []
    for first, second in pairwise(names):
        if second.start - first.end > MOST_TOKENS_BETWEEN:
            continue
        types = tuple(TYPE_OF_SPACY_LABEL[name.label_] for name in (first, second))
        spans = [(name.start_char, name.end_char) for name in (first, second)]
        if types in RELATION_OF_TYPES:
            facts.append(Triple(RELATION_OF_TYPES[types], *spans))
        elif types[::-1] in RELATION_OF_TYPES:
            facts.append(Triple(RELATION_OF_TYPES[types[::-1]], *spans[::-1]))
    return facts


def built_facts(texts: Sequence[str], pipeline: str) -> list[dict[Triple, float]]:
    """Each text's facts, with their confidence."""
    articles = [{"id": str(number), "body": text} for number, text in enumerate(texts)]
    facts: list[dict[Triple, float]] = [{} for _ in texts]
    with workspace_with(articles, pipeline) as workspace:
        workspace.graph.build()
        for row in workspace.graph.facts().iter_rows(named=True):
            spans = [(row[f"{side}_start"], row[f"{side}_end"]) for side in ("subject", "object")]
            facts[int(row["article_id"])][Triple(row["relation"], *spans)] = row["confidence"]
    return facts


def print_scores(
    title: str, sentences: Sequence[Sentence], pipeline: str, reliability: bool
) -> None:
    texts = [sentence.text for sentence in sentences]
    baseline = list(map(judge, sentences, map(neighbour_facts, spacy_names(texts, pipeline))))
    print(f"{title}, spaCy alone: {micro_scores(baseline)}")
    facts = built_facts(texts, pipeline)
    outcomes = list(map(judge, sentences, facts))
    print(f"{title}, newskg: {micro_scores(outcomes)}")
    found = Counter(label.relation for outcome in outcomes for label in outcome.found)
    labels = Counter(label.relation for sentence in sentences for label in sentence.labels)
    for name, count in sorted(labels.items()):
        print(f"  {name:<24} recall {found[name] / count:6.1%} of {count}")
    if reliability:
        judged = zip(facts, outcomes, strict=True)
        print_reliability(
            [(made[fact], right) for made, one in judged for fact, right in one.right.items()]
        )


def reliability_table(judged: Iterable[tuple[float, bool]]) -> list[tuple[int, float, float]]:
    """For each bin of confidence that has facts: their number, mean confidence and precision."""
    bins = defaultdict(list)
    for confidence, right in judged:
        bins[min(int(confidence * BINS), BINS - 1)].append((confidence, right))
    return [(len(rows), *map(mean, zip(*rows, strict=True))) for _, rows in sorted(bins.items())]


def print_reliability(judged: Sequence[tuple[float, bool]]) -> None:
    """A true fact that the set does not label counts as wrong, so precision is a lower bound."""
    table = reliability_table(judged)
    print(f"  {'facts':>6}{'confidence':>12}{'precision':>11}")
    for count, confidence, precision in table:
        print(f"  {count:>6}{confidence:>12.2f}{precision:>11.2f}")
    gaps = sum(count * abs(confidence - precision) for count, confidence, precision in table)
    print(f"  Expected calibration error: {share(gaps, len(judged)):.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--conll04", type=Path, nargs="+", default=[])
    parser.add_argument("--knowledgenet", type=Path, nargs="+", default=[])
    parser.add_argument("--confidence", action="store_true", help="compare it with precision")
    parser.add_argument("--pipeline", default=DEFAULT_PIPELINE)
    arguments = parser.parse_args()
    sets = {
        "CoNLL04": [s for path in arguments.conll04 for s in read_conll04(path)],
        "KnowledgeNet": [s for path in arguments.knowledgenet for s in read_knowledgenet(path)],
    }
    if not any(sets.values()):
        parser.error("name at least one labelled file")
    for title, sentences in sets.items():
        if sentences:
            print_scores(title, sentences, arguments.pipeline, arguments.confidence)


if __name__ == "__main__":
    main()
