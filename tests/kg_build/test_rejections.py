"""A rejected fact stays out when a later extractor states it in another form."""

from pathlib import Path

import polars as pl
import pytest

from kg_build.curation import reject
from kg_build.record import REJECTED, BuildRecord
from kg_build.rejections import locate_rejected, rejected_in, without_restated
from kg_build.tables import table_path
from newsdata import graph_schema
from newsdata.decisions import Decision, list_decisions
from newsdata.files import new_version
from newskg import Workspace

OLD = {
    "id": "old", "article_id": "a1", "field": "body", "relation": "WORKS_FOR",
    "subject_id": "quill", "subject_start": 20, "subject_end": 29,
    "object_id": "norvik", "object_start": 40, "object_end": 46,
    "sentence": "Ada Quill works for Norvik in May.",
}  # fmt: skip


def table(*rows: dict) -> pl.DataFrame:
    return pl.DataFrame(list(rows), schema=graph_schema.FACTS)


@pytest.fixture(scope="module")
def decisions(tmp_path_factory: pytest.TempPathFactory) -> list[Decision]:
    """A rejection that holds only an id, as the release stored it, after a build has located it."""
    folder: Path = tmp_path_factory.mktemp("rejections")
    storage = Workspace(folder / "workspace").storage
    storage.create()
    reject(storage.catalogue, ["old"], "Ada Quill WORKS_FOR Norvik")
    with new_version(storage.graph_tables) as build:
        table().write_parquet(table_path(build, "facts"))
        table(OLD).write_parquet(table_path(build, REJECTED))
        BuildRecord("1", "w", {}, "", None, {}, 0).write(build)
    locate_rejected(storage)
    return list_decisions(storage.catalogue)


@pytest.mark.parametrize(
    ("change", "stays_out"),
    [
        ({"object_id": "norvik-inc", "object_end": 51}, True),
        ({"relation": "MEMBER_OF"}, True),
        ({"relation": "HOLDS", "object_id": "office", "object_start": 0, "object_end": 5}, True),
        ({"relation": "RELATED_TO", "predicate": "joins"}, True),
        (
            {"sentence": "Quill spoke. " + OLD["sentence"], "subject_start": 0, "subject_end": 5},
            True,
        ),
        ({"relation": "FOUNDED"}, False),
        ({"article_id": "a2"}, False),
        ({"sentence": "Norvik says that it employs Ada Quill."}, False),
        ({"object_id": "halden", "object_start": 50, "object_end": 56}, False),
    ],
)
def test_a_rejection_covers_the_same_statement_and_no_other(decisions, change, stays_out):
    assert without_restated(table(OLD | {"id": "new"} | change), decisions).is_empty() == stays_out


def test_a_sibling_that_stands_beside_the_rejected_fact_stays(decisions):
    facts = table(OLD, OLD | {"id": "new", "relation": "LEADS"})
    assert "new" in without_restated(facts, decisions)["id"]


def test_a_rejection_is_found_by_its_article_and_holds_none_of_its_text(decisions):
    assert (rejected_in(["a1"], decisions), rejected_in(["a2"], decisions)) == ({"old"}, set())
    assert "May" not in str(decisions[0].details)
