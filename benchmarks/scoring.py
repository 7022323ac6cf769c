"""What the graph's scorers share: spans, precision and recall, and the two systems under test."""

import gzip
import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import spacy
import spacy.tokens

from kg_build.spacy_pipelines import find_pipeline
from newsdata.settings import ExtractionSettings
from newskg import Workspace

Span = tuple[int, int]
"""A start and an end, in characters. The end is not included."""

DEFAULT_PIPELINE = "en_core_web_md"
# The baselines' own table, so that a change to newskg's typing cannot move them.
# spaCy's other labels, such as DATE and MONEY, are not names.
TYPE_OF_SPACY_LABEL = {
    "PERSON": "Person",
    "ORG": "Organization",
    "GPE": "Place",
    "LOC": "Place",
    "FAC": "Place",
    "NORP": "Group",
    "EVENT": "Event",
    "WORK_OF_ART": "Work",
    "LAW": "Work",
    "PRODUCT": "Product",
}


class Scores(NamedTuple):
    precision: float
    recall: float

    @property
    def f1(self) -> float:
        return share(2 * self.precision * self.recall, self.precision + self.recall)

    def __str__(self) -> str:
        return f"precision {self.precision:.1%}, recall {self.recall:.1%}, F1 {self.f1:.1%}"


def share(part: float, whole: float) -> float:
    """0 if there is nothing to count."""
    return part / whole if whole else 0.0


def mean(values: Sequence[float]) -> float:
    return share(sum(values), len(values))


def overlap(one: Span, other: Span) -> float:
    """The Jaccard index of two spans' characters: 0 if they are apart or only touch."""
    shared = max(0, min(one[1], other[1]) - max(one[0], other[0]))
    return share(shared, one[1] - one[0] + other[1] - other[0] - shared)


def read_json_lines(path: Path) -> list[dict[str, Any]]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines if line.strip()]


@contextmanager
def workspace_with(articles: Iterable[Mapping[str, Any]], pipeline: str) -> Iterator[Workspace]:
    """A temporary workspace that has ingested these articles. It is not built yet."""
    # These may name the user's own databases, which a benchmark must never write to.
    for name in ("NEO4J_URI", "NEWSKG_DATABASE_URL"):
        os.environ.pop(name, None)
    with TemporaryDirectory() as folder:
        path = Path(folder, "articles.jsonl")
        path.write_text("\n".join(map(json.dumps, articles)), encoding="utf-8")
        settings = f"[extraction.pipelines]\nen = {json.dumps(pipeline)}\n"
        Path(folder, "newskg.toml").write_text(settings, encoding="utf-8")
        workspace = Workspace(folder)
        workspace.articles.ingest(path)
        yield workspace


def spacy_names(texts: Iterable[str], pipeline: str) -> Iterator[list[spacy.tokens.Span]]:
    """Each text's names, as the pipeline finds them with none of newskg's components."""
    found = find_pipeline("en", ExtractionSettings(pipelines={"en": pipeline}))
    assert found
    found.make_ready()
    for doc in spacy.load(found.folder).pipe(texts, batch_size=64):
        yield [name for name in doc.ents if name.label_ in TYPE_OF_SPACY_LABEL]
