"""Precision and recall of the typed relations, and each rule's confidence beside its precision.

    python -m benchmarks.relations --conll04 FILE.jsonl --knowledgenet fold3.jsonl fold4.jsonl

A CoNLL04 line is {body, facts: [{relation, subject: [start, end], object: [start, end]}]}. A
KnowledgeNet line is {text, annotated_properties, facts: [{property, subject, object}]}, with
`start`, `end` and `text` for each side. A fact is right if both of its names overlap a label's.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from kg_build.pipelines import load_pipeline
from kg_build.relations.component import Fact
from kg_build.rules import Rules
from newsdata.settings import ExtractionSettings
from newsdata.word_sets import words

Span = tuple[int, int]

# The labels that each of our relations may answer to. It is judged only where the first applies.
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
BACKWARDS = ("CEO", "FOUNDED_BY")
# KnowledgeNet labels pronouns too. A lone sentence seldom has their names, so they are left out.
PRONOUNS = words(
    """i me my we us our you your he him his she her it its they them their who whom whose which
    that where himself herself myself itself"""
)


class Label(NamedTuple):
    relation: str
    subject: Span
    object: Span


class Sentence(NamedTuple):
    text: str
    labels: list[Label]
    judged: set[str]
    """The relations for which a missing label means that there is no such fact."""
    answers: dict[str, list[str]]


class Outcome(NamedTuple):
    judged: list[tuple[Fact, bool]]
    testable: list[tuple[Fact, bool]]
    """Those of them that the set would have labelled if they were right."""
    found: list[Label]
    missed: list[Label]


def read_conll04(path: Path) -> list[Sentence]:
    judged = {names[0] for names in CONLL04.values()}
    return [
        Sentence(
            line["body"],
            [Label(f["relation"], tuple(f["subject"]), tuple(f["object"])) for f in line["facts"]],
            judged,
            CONLL04,
        )
        for line in _lines(path)
    ]


def read_knowledgenet(path: Path) -> list[Sentence]:
    known = {name for names in KNOWLEDGENET.values() for name in names}
    sentences = []
    for line in _lines(path):
        labels = {}
        for fact in line["facts"]:
            name, sides = fact["property"], [fact["subject"], fact["object"]]
            if name in known and not any(side["text"].lower() in PRONOUNS for side in sides):
                spans = [(side["start"], side["end"]) for side in sides]
                spans = sorted(spans) if name == "SPOUSE" else spans
                labels[Label(name, *(spans[::-1] if name in BACKWARDS else spans))] = None
        judged = known.intersection(line["annotated_properties"])
        if judged:
            sentences.append(Sentence(line["text"], list(labels), judged, KNOWLEDGENET))
    return sentences


def _lines(path: Path) -> list[dict]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def judge(sentence: Sentence, facts: Iterable[Fact]) -> Outcome:
    """Match facts to labels. Each label confirms one fact at most."""
    outcome = Outcome([], [], [], list(sentence.labels))
    seen = set()
    for fact in facts:
        answers = sentence.answers.get(fact.relation)
        sides = [fact.subject, fact.object]
        sides = sorted(sides) if fact.relation == "SPOUSE_OF" else sides
        if not answers or (answers[0], *sides) in seen:
            continue
        seen.add((answers[0], *sides))
        matches = {
            label.relation: label
            for label in reversed(outcome.missed)
            if label.relation in answers and all(map(_overlap, sides, label[1:]))
        }
        for label in matches.values():
            outcome.missed.remove(label)
            outcome.found.append(label)
        if answers[0] in sentence.judged:
            outcome.judged.append((fact, bool(matches)))
            if not (sentence.answers is CONLL04 and _beyond_conll04(fact, sentence)):
                outcome.testable.append((fact, bool(matches)))
    return outcome


def _beyond_conll04(fact: Fact, sentence: Sentence) -> bool:
    """It has no label for ruling a place or for an adjective, and may take "Town, State" whole."""
    if fact.rule in ("LEADS office", "LEADS party", "MEMBER_OF party", "CITIZEN_OF title"):
        return True
    spans = [label.object for label in sentence.labels]
    return any(_overlap(span, fact.subject) and _overlap(span, fact.object) for span in spans)


def _overlap(one: Span, other: Span) -> bool:
    return min(one[1], other[1]) > max(one[0], other[0])


def print_scores(title: str, outcomes: list[Outcome]) -> None:
    right = [ok for outcome in outcomes for _, ok in outcome.judged]
    found: dict[str, list[bool]] = defaultdict(list)
    for outcome in outcomes:
        for labels, ok in ((outcome.found, True), (outcome.missed, False)):
            for label in labels:
                found[label.relation].append(ok)
    precision, recall = _share(right), _share([ok for row in found.values() for ok in row])
    f1 = 2 * precision * recall / (precision + recall or 1)
    print(f"{title}: precision {precision:.1%}, recall {recall:.1%}, F1 {f1:.1%}")
    for name, row in sorted(found.items()):
        print(f"  {name:<24} recall {_share(row):6.1%} of {len(row)}")


def print_calibration(outcomes: list[Outcome]) -> None:
    by_rule: dict[tuple[str, float], list[bool]] = defaultdict(list)
    for outcome in outcomes:
        for fact, ok in outcome.testable:
            by_rule[fact.rule, fact.confidence].append(ok)
    print(f"{'rule':<26}{'facts':>6}{'confidence':>12}{'precision':>11}")
    for (rule, confidence), row in sorted(by_rule.items()):
        print(f"{rule:<26}{len(row):>6}{confidence:>12.2f}{_share(row):>11.2f}")
    gaps = [abs(c - _share(row)) for (_, c), row in by_rule.items() for _ in row]
    print(f"Mean gap between a fact's confidence and its rule's precision: {_share(gaps):.3f}")


def _share(values: list[bool] | list[float]) -> float:
    return sum(values) / max(len(values), 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--conll04", type=Path, nargs="+", default=[])
    parser.add_argument("--knowledgenet", type=Path, nargs="+", default=[])
    parser.add_argument("--pipeline", default="en_core_web_md")
    arguments = parser.parse_args()
    sets = {
        "CoNLL04": [s for path in arguments.conll04 for s in read_conll04(path)],
        "KnowledgeNet": [s for path in arguments.knowledgenet for s in read_knowledgenet(path)],
    }
    if not any(sets.values()):
        parser.error("name at least one labelled file")
    nlp = load_pipeline("en", ExtractionSettings(pipelines={"en": arguments.pipeline}), Rules())
    everything = []
    for title, sentences in sets.items():
        if sentences:
            docs = nlp.pipe((sentence.text for sentence in sentences), batch_size=64)
            outcomes = [judge(s, doc._.facts) for s, doc in zip(sentences, docs, strict=True)]
            print_scores(title, outcomes)
            everything += outcomes
    print_calibration(everything)


if __name__ == "__main__":
    main()
