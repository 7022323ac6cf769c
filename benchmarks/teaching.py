"""Teaching a relation by ten examples, on FewRel (Han et al. 2018), beside a rule of types alone.

    python -m benchmarks.teaching fewrel.jsonl.gz

Each relation is taught by its first ten sentences, and looked for in the next ones of every
relation, so one sentence in sixteen has it. A fact is right if its names overlap the labelled ones.
FewRel labels one pair in each sentence, so facts about other pairs are not judged.
"""

import argparse
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from spacy.language import Language
from spacy.tokens import Doc

from benchmarks.scoring import Scores, Span, mean, overlap, read_json_lines, share
from kg_build.mentions.components import make_doc
from kg_build.mentions.labels import entity_type
from kg_build.rules import Rules
from kg_build.spacy_pipelines import load_pipeline
from kg_build.training.corpora import detokenized
from newsdata.settings import ExtractionSettings

EXAMPLES = 10
# The model is trained on these under its own names: spouse, mother, child and member of.
TRAINED = ("P26", "P25", "P40", "P463")


class Sentence(NamedTuple):
    relation: str
    text: str
    subject: Span
    object: Span

    def marked(self) -> str:
        text = self.text
        for (start, end), role in sorted([(self.subject, "subject"), (self.object, "object")])[
            ::-1
        ]:
            text = f"{text[:start]}[{text[start:end]}|{role}]{text[end:]}"
        return text

    def is_about(self, subject: Span, target: Span) -> bool:
        return bool(overlap(subject, self.subject) and overlap(target, self.object))


def read_fewrel(path: Path) -> dict[str, list[Sentence]]:
    sentences = defaultdict(list)
    for line in read_json_lines(path):
        text, spans = detokenized(line["tokens"])
        ends = [
            (spans[words[0]][0], spans[words[-1]][1]) for words in (line[k][2][0] for k in "ht")
        ]
        if not overlap(*ends):
            sentences[line["relation"]].append(Sentence(line["relation"], text, *ends))
    return sentences


def read(nlp: Language, sentences: list[Sentence], given: bool) -> list[Doc]:
    """With `given`, the labelled pair is marked as two names, as a publisher could mark it."""
    note = {"qid": "Q1", "label": None, "type": None}
    docs = (
        make_doc(nlp, one.text, [note | {"start": a, "end": b} for a, b in one[2:] if given])
        for one in sentences
    )
    return list(nlp.pipe(docs))


def types_of(sentence: Sentence, doc: Doc) -> tuple[str | None, ...]:
    spans = (doc.char_span(*ends, alignment_mode="expand") for ends in sentence[2:])
    return tuple(span and entity_type(span.root.ent_type_) for span in spans)


def scores(relation: str, sentences: list[Sentence], found: list[bool]) -> Scores:
    right = sum(hit for one, hit in zip(sentences, found, strict=True) if one.relation == relation)
    wanted = sum(one.relation == relation for one in sentences)
    return Scores(share(right, sum(found)), share(right, wanted))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("fewrel", type=Path)
    parser.add_argument(
        "--skip", type=int, default=0, help="sentences of each relation to leave out"
    )
    parser.add_argument("--tests", type=int, default=40, help="sentences of each relation to score")
    arguments = parser.parse_args()
    by_relation = {k: rows[arguments.skip :] for k, rows in read_fewrel(arguments.fewrel).items()}
    tests = [one for rows in by_relation.values() for one in rows[EXAMPLES:][: arguments.tests]]
    taught = {
        k: {"examples": [one.marked() for one in rows[:EXAMPLES]]}
        for k, rows in by_relation.items()
    }
    nlp = load_pipeline("en", ExtractionSettings(), Rules.model_validate({"relations": taught}))
    for given in (True, False):
        print("The pair's names are given:" if given else "The names are found by the build:")
        docs, ours, rival = read(nlp, tests, given), {}, {}
        for relation, rows in by_relation.items():
            found = [
                any(
                    f.relation == relation and one.is_about(f.subject, f.object)
                    for f in doc._.facts
                )
                for one, doc in zip(tests, docs, strict=True)
            ]
            ours[relation] = scores(relation, tests, found)
            seen = list(map(types_of, rows[:EXAMPLES], read(nlp, rows[:EXAMPLES], given)))
            usual = max(seen, key=seen.count)
            alike = [types_of(one, doc) == usual for one, doc in zip(tests, docs, strict=True)]
            rival[relation] = scores(relation, tests, alike)
            print(f"  {relation:<6} {ours[relation]}")
        for name, results in (("newskg", ours), ("the examples' commonest types", rival)):
            new = [row.f1 for relation, row in results.items() if relation not in TRAINED]
            print(f"  {name}: mean F1 {mean(new):.1%} over the {len(new)} relations not trained on")


if __name__ == "__main__":
    main()
