"""The versions in `kg_build/versions.py` are raised whenever results can change.

Each version is recorded with a digest of its code's literals, operators and data files. When that
changes, the maintainer decides whether results can. Comments, names and the layout of files are not
in it, and it misses a change that only calls another function. The results themselves have no
digest, because the model's last digits differ between CPUs.
"""

import ast
import hashlib
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import polars as pl
import pytest

import kg_build
from kg_build import extraction, versions
from kg_build.build import open_extraction
from kg_build.inputs import current_inputs
from newsdata.storage import WorkspaceStorage


class Record(NamedTuple):
    version: str
    code: str


# A failing test prints the line to paste here.
EXTRACTOR = Record("3", "b1b5549729")
BUILD = Record("3-3", "4f47830015")

PACKAGE = Path(kg_build.__file__).parent
EXTRACTOR_PATHS = (
    *("mentions", "model", "coreference", "relations", "events", "quotes", "training/sentences"),
    *("parsing.py", "spacy_pipelines.py", "spacy_speedups.py", "values.py"),
)
# All the rest of the package counts as the build, so a new file is covered at once.
NOT_CACHED_PATHS = ("exports", "training", "workers", "versions.py", "web_assets.py")


def digest(values: Iterable[object]) -> str:
    """Of values in any order."""
    lines = sorted(json.dumps(value, sort_keys=True, default=str) for value in values)
    assert lines, "A digest of nothing would guard nothing."
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()[:10]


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
    else:
        advice = (
            "A literal, an operator or a data file in the code has changed. If any "
            f"article can give another result, raise {to_raise} and run this test again. "
            f"If none can, {paste}"
        )
    pytest.fail(advice.replace("'", '"'), pytrace=False)


def test_the_extractor_version_is_raised_when_its_results_change() -> None:
    found = Record(str(versions.EXTRACTOR_VERSION), code_digest(files_in(*EXTRACTOR_PATHS)))
    check("EXTRACTOR", EXTRACTOR, found)


def test_the_build_version_is_raised_when_its_tables_change() -> None:
    # Raising the extractor's version also makes the graph stale.
    version = f"{versions.EXTRACTOR_VERSION}-{versions.BUILD_VERSION}"
    files = files_in(".") - files_in(*EXTRACTOR_PATHS, *NOT_CACHED_PATHS)
    check("BUILD", BUILD, Record(version, code_digest(files)))


def test_only_a_new_extractor_version_discards_parses_and_either_makes_the_graph_stale(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    built = WorkspaceStorage(tmp_path / "workspace")
    built.create()
    built.catalogue.store(pl.DataFrame({"id": ["1"], "body": ["Ada Quill lives in Oslo."]}))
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
