"""A build in parts, and what it keeps of each text for the next."""

import os
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from spacy.language import Language

from kg_build import extraction, parse_cache, parsing, pipeline, versions
from kg_build.build import open_extraction
from kg_build.inputs import take_snapshot
from kg_build.parse_cache import ParseCache
from kg_build.partitioned_table import PartitionedTable
from kg_build.pipeline import clustered_shards, write_tables
from kg_build.resolution.within_document import cluster_mentions
from kg_build.workers import jobs
from newsdata import catalogue
from newsdata.storage import WorkspaceStorage
from tests.kg_build.sample_articles import articles_of

STORIES = {
    "é": "Ada Quill leads Norvik Inc. in Oslo. Ms Quill met Tom Reed.",
    "Z": "The Halden Port Authority (HPA) sued Norvik. Tom Reed works for the HPA.",
    "a": "It rained.",
    "b": "Mr Reed left the HPA for Norvik, and lives in Oslo.",
    "c": "Ada Quill leads Norvik Inc. in Oslo. Ms Quill met Tom Reed.",
}


def test_rows_come_back_by_part_in_order_and_no_file_is_named(tmp_path: Path) -> None:
    parts = PartitionedTable(tmp_path, count=3)
    parts.scatter(pl.DataFrame({"n": [1, 2, 3], "name": [*"abc"], "part": [2, 0, 2]}))
    large = os.urandom(9 << 20).hex()
    parts.add(2, pl.DataFrame({"n": [4], "name": [large]}))
    wider = parts.with_columns(p.select(-pl.col("n"), half=pl.col("n") / 2) for p in parts.each())
    assert [part.rows() for part in wider.each("half", "n")] == [
        [(1.0, -2)],
        [],
        [(0.5, -1), (1.5, -3), (2.0, -4)],
    ]
    assert wider.whole()["name"].to_list() == ["b", "a", "c", large]
    assert not list(tmp_path.iterdir())


def test_a_part_for_each_article_gives_the_tables_of_one_part(
    nlp: Language, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    def tables(name: str, parts: int) -> dict[str, pl.DataFrame]:
        storage = WorkspaceStorage(tmp_path / name)
        storage.create()
        articles = pl.DataFrame({"id": list(STORIES), "body": list(STORIES.values())})
        storage.catalogue.store(
            articles.with_columns(published_at=pl.datetime(2025, 3, 1, time_zone="UTC"))
        )
        archive = open_extraction(storage)
        archive.parse_new()
        assert archive.articles.count == parts
        with take_snapshot(storage) as snapshot:
            write_tables(snapshot, archive, storage.catalogue, storage.root)
        return {path.stem: pl.read_parquet(path) for path in storage.root.glob("*.parquet")}

    monkeypatch.setattr(jobs, "load_pipeline", lambda *_: nlp)
    whole = tables("whole", 1)
    monkeypatch.setattr(catalogue, "BATCH", 1)
    monkeypatch.setattr(extraction, "PART_BYTES", 1)
    monkeypatch.setattr(pipeline, "PART_ARTICLES", 1)
    for name, table in tables("parts", len(STORIES)).items():
        assert_frame_equal(table, whole[name])
    assert whole["articles"]["id"].to_list() == ["Z", "a", "b", "c", "é"]
    assert whole["co_occurrences"]["count"].max() > 1


def results(*keys: str) -> pl.DataFrame:
    named = [[{"name": key}] for key in keys]
    tables = dict.fromkeys(("mentions", "facts", "reports", "quotes"), named)
    return pl.DataFrame({"key": keys, "foreign": False, **tables})


def noted(cache: ParseCache) -> pl.DataFrame:
    return pl.concat(shard.mentions for shard in clustered_shards(cache, 1)).sort("name")


@pytest.fixture
def clustered(monkeypatch: pytest.MonkeyPatch) -> list[str]:
    """The names that this process clusters. Their notes are the names in upper case."""
    names: list[str] = []

    def take(mentions: pl.DataFrame) -> pl.DataFrame:
        names.extend(mentions["name"])
        return mentions.select(note=pl.col("name").str.to_uppercase())

    monkeypatch.setattr(pipeline, "cluster_mentions", take)
    return names


def test_notes_are_taken_once_for_each_version_and_go_with_their_text(
    clustered: list[str], tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    cache = ParseCache(tmp_path)
    cache.add(results("a", "b"))
    noted(cache)
    cache.add(results("c"))
    assert noted(cache)["note"].to_list() == [*"ABC"]
    assert clustered == [*"abc"]
    monkeypatch.setattr(versions, "BUILD_VERSION", versions.BUILD_VERSION + 1)
    noted(cache)
    assert clustered == [*"abcabc"]
    cache.keep_only(pl.Series(["b", "c"]))
    assert [pl.read_parquet(path)["note"].item() for path in tmp_path.glob("*.notes")] == ["C"]


def test_a_long_parse_merges_as_it_goes_and_workers_take_its_notes(
    nlp: Language, clustered: list[str], tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(parse_cache, "FULL_SHARD", 2)
    cache = ParseCache(tmp_path)
    for article in articles_of(*STORIES.values()).head(4).with_columns(key="id").to_dicts():
        cache.add(parsing.parse(nlp, [article]))
    assert len(list(tmp_path.iterdir())) == 2

    for shard, found in zip(cache.shards(), clustered_shards(cache, workers=2), strict=True):
        notes = cluster_mentions(shard.mentions.rename({"text_number": "article_id"}))
        assert_frame_equal(found.mentions, shard.mentions.hstack(notes))
    assert clustered == []


def test_rows_that_a_killed_merge_left_twice_are_read_once(tmp_path: Path) -> None:
    cache = ParseCache(tmp_path)
    cache.add(results("a"))
    cache.add(results("a", "b"))
    cache.keep_only(pl.Series(["a", "b"]))
    assert [name for shard in cache.shards() for name in shard.mentions["name"]] == ["a", "b"]
