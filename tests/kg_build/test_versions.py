"""The versions in `kg_build/versions.py` are raised whenever results can change.

Each version is recorded with two digests. One is of the output for sample articles: if it changes,
the version must be raised. Samples reach few of the word lists and rules, so the other is of the
code's literals, operators and data files: if only that changes, the maintainer decides. Comments,
names and the layout of files are in neither. Both miss a change that only calls another function
and leaves the samples' output the same.
"""

import ast
import hashlib
import json
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import polars as pl
import pytest
from spacy.language import Language

import kg_build
from kg_build import extraction, versions
from kg_build.build import open_extraction
from kg_build.inputs import current_inputs, take_snapshot
from kg_build.knowledge import import_kb
from kg_build.pipeline import write_tables
from kg_build.workers import jobs
from newsdata.storage import WorkspaceStorage
from newskg.demo import read_stories
from tests.kg_build import harmful_cases, relation_cases
from tests.kg_build.knowledge_samples import turtle_file


class Record(NamedTuple):
    version: str
    samples: str
    output: str
    code: str


# A failing test prints the line to paste here.
EXTRACTOR = Record("2", "7007946f60", "e1c5fbf6ca", "6f00362c2a")
BUILD = Record("2-1", "0df4d11145", "9e1b271b6b", "1241d08051")

PACKAGE = Path(kg_build.__file__).parent
EXTRACTOR_PATHS = (
    "mentions",
    "relations",
    "parsing.py",
    "spacy_pipelines.py",
    "spacy_speedups.py",
)
# All the rest of the package counts as the build, so a new file is covered at once.
NOT_CACHED_PATHS = ("exports", "workers", "versions.py", "web_assets.py")

NOW = datetime(2002, 1, 1, tzinfo=UTC)
CASES = (
    *relation_cases.STATED,
    *relation_cases.ENDED,
    *relation_cases.NOT_STATED,
    *harmful_cases.CLAIMS,
    *harmful_cases.TAKEN_BACK,
)
ARTICLES = [{"title": story["title"], "body": story["body"]} for story in read_stories(NOW)[:8]]
ARTICLES += [{"title": None, "body": text} for text in CASES]
KNOWLEDGE = """
ex:siemens a schema:Organization; rdfs:label "Siemens"; schema:location ex:munich .
ex:munich a schema:Place; rdfs:label "Munich" .
"""


def digest(values: Iterable[object]) -> str:
    """Of values in any order."""
    lines = sorted(json.dumps(value, sort_keys=True, default=str) for value in values)
    assert lines, "A digest of nothing would guard nothing."
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()[:10]


def output_digest(tables: Iterable[pl.DataFrame]) -> str:
    rounded = (table.with_columns(pl.selectors.float().round(4)) for table in tables)
    return digest(
        value for table in rounded for value in (dict(table.schema), *table.iter_rows(named=True))
    )


def literals_and_operators(node: ast.AST) -> Iterator[str]:
    """Without docstrings, log lines, error messages, type annotations and `__all__`."""
    match node:
        case (
            ast.Raise()
            | ast.Expr(ast.Constant() | ast.Call(ast.Attribute(ast.Name("log"))))
            | ast.Assign([ast.Name("__all__")])
        ):
            return
        case ast.Constant(value):
            yield ascii(value)
        case ast.operator() | ast.boolop() | ast.unaryop() | ast.cmpop():
            yield type(node).__name__
    annotations = getattr(node, "annotation", None), getattr(node, "returns", None)
    for child in ast.iter_child_nodes(node):
        if child not in annotations:
            yield from literals_and_operators(child)


def code_digest(files: Iterable[Path]) -> str:
    values: list[str] = []
    for file in files:
        if file.suffix == ".py":
            values += literals_and_operators(ast.parse(file.read_bytes()))
        else:
            values.append(hashlib.sha256(file.read_bytes()).hexdigest())
    return digest(values)


def files_in(*names: str) -> set[Path]:
    found = set()
    for path in (PACKAGE / name for name in names):
        assert path.exists(), f"{path} has moved. Give its new place at the top of {__file__}."
        found |= {path, *path.rglob("[!.]*")}
    return {path for path in found if path.is_file() and "__pycache__" not in path.parts}


def check(name: str, recorded: Record, found: Record) -> None:
    if found == recorded:
        return
    to_raise = f"{name}_VERSION in kg_build/versions.py"
    paste = f"replace the line in {__file__} with:\n\n{name} = Record{tuple(found)}"
    if found.version != recorded.version:
        advice = f"A version has changed, so {paste}"
    elif found.samples == recorded.samples and found.output != recorded.output:
        advice = (
            "The sample articles give other results, and users would keep their old ones. "
            f"Raise {to_raise}, and run this test again."
        )
    else:
        advice = (
            "The samples, or a literal, operator or data file in the code, have changed. If any "
            f"article can give another result, raise {to_raise} and run this test again. "
            f"If none can, {paste}"
        )
    pytest.fail(advice.replace("'", '"'), pytrace=False)


@pytest.fixture(scope="module")
def built(nlp: Language, tmp_path_factory: pytest.TempPathFactory) -> WorkspaceStorage:
    """A workspace of the samples, with the build's tables in its root."""
    storage = WorkspaceStorage(tmp_path_factory.mktemp("versions") / "workspace")
    storage.create()
    articles = pl.DataFrame(ARTICLES).with_row_index("id").cast({"id": pl.String})
    storage.catalogue.store(articles.with_columns(published_at=NOW))
    import_kb(turtle_file(storage.root.parent / "base.ttl", KNOWLEDGE), storage.knowledge)
    archive = open_extraction(storage)
    with pytest.MonkeyPatch.context() as patch, take_snapshot(storage) as snapshot:
        patch.setattr(jobs, "load_pipeline", lambda *_: nlp)
        archive.parse_new()
        write_tables(snapshot, archive, storage.catalogue, storage.root)
    return storage


def test_the_extractor_version_is_raised_when_its_results_change(built: WorkspaceStorage) -> None:
    shards = pl.concat(map(pl.read_parquet, built.extractions.glob("*.parquet")))
    found = Record(
        version=str(versions.EXTRACTOR_VERSION),
        samples=digest(ARTICLES),
        output=output_digest([shards.drop("key")]),
        code=code_digest(files_in(*EXTRACTOR_PATHS)),
    )
    check("EXTRACTOR", EXTRACTOR, found)


def test_the_build_version_is_raised_when_its_tables_change(built: WorkspaceStorage) -> None:
    notes = pl.concat(map(pl.read_parquet, built.extractions.glob("*.notes")))
    found = Record(
        # Raising the extractor's version also makes the graph stale.
        version=f"{versions.EXTRACTOR_VERSION}-{versions.BUILD_VERSION}",
        samples=digest([*ARTICLES, KNOWLEDGE]),
        output=output_digest([notes, *map(pl.read_parquet, built.root.glob("*.parquet"))]),
        code=code_digest(files_in(".") - files_in(*EXTRACTOR_PATHS, *NOT_CACHED_PATHS)),
    )
    check("BUILD", BUILD, found)


def test_only_a_new_extractor_version_discards_parses_and_either_makes_the_graph_stale(
    built: WorkspaceStorage, monkeypatch: pytest.MonkeyPatch
) -> None:
    keys, inputs = open_extraction(built).rows["key"], current_inputs(built)
    with monkeypatch.context() as patch:
        patch.setattr(versions, "BUILD_VERSION", versions.BUILD_VERSION + 1)
        assert current_inputs(built) != inputs
        assert open_extraction(built).rows["key"].equals(keys)
    for module in (extraction, versions):
        monkeypatch.setattr(module, "EXTRACTOR_VERSION", module.EXTRACTOR_VERSION + 1)
    assert current_inputs(built) != inputs
    assert set(open_extraction(built).rows["key"]).isdisjoint(keys)


def test_the_digest_of_code_ignores_comments_names_and_files_but_not_rules(tmp_path: Path) -> None:
    def of(*sources: str) -> str:
        for number, source in enumerate(sources):
            (tmp_path / f"{number}.py").write_text(source)
        return code_digest(tmp_path / f"{number}.py" for number in range(len(sources)))

    words, rule = 'TITLES = {"mr", "ms"}\n', "def short(name): return len(name) < 3\n"
    reworded = 'def brief(text: "str"):\n    """Why."""\n    return len(text) < 3  # Letters.\n'
    assert of(words, rule) == of(reworded + words)
    assert of(words, rule) != of(words.replace("ms", "dr"), rule)
    assert of(words, rule) != of(words, rule.replace("<", "<="))
