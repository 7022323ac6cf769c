"""Ids that last, and groups that do not depend on order."""

import tempfile
from pathlib import Path
from random import Random

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from sqlalchemy import event

from kg_build.curation import merge, split
from newsdata.catalogue import Catalogue
from newsdata.entity_ids import current_id, read_ids, read_keys
from newsdata.errors import NewskgError
from newsdata.graph_schema import ENTITIES
from tests.kg_build.written_mentions import (
    Articles,
    build,
    entity,
    group_mentions,
    mentions_of,
    partition,
)

TANGLED = """Ada Quill/p,Ada M. Quill/p,A. Quill/p,Tom Quill/p
Quill/p,Quill/o,Quill/p/mrs,Quill/p/mr
Quill Inc/o,Norvik/o,Norvik/p,Norvik Inc./o,Norvik Bank/o,Norvik Holdings/o,NB/o,Bank/o,Norviks/o
Halden Port Authority/o,Health Planning Agency/o,HPA/o,Jordan/l,Jordan/p,Ada Jordan/p
Jordanian/g,Ada Quill/p|role=singer,Ada Quill/p|role=judge|age=70,Ada Quill/p|age=20,Ada Qwill/p
Treasury/o,Treasury/o|region=Norway,US Treasury/o,Norway/l,Halden/t"""
ARCHIVES = st.lists(
    st.lists(st.sampled_from(TANGLED.replace("\n", ",").split(",")), min_size=1, max_size=6),
    min_size=2,
    max_size=10,
).map(lambda articles: {f"a{number}": names for number, names in enumerate(articles)})


@pytest.fixture
def catalogue(tmp_path: Path) -> Catalogue:
    return Catalogue(tmp_path)


@settings(derandomize=True, max_examples=15, deadline=None)
@given(ARCHIVES, st.integers(0, 99))
def test_the_order_of_rows_changes_nothing(articles: Articles, seed: int) -> None:
    mentions = mentions_of(articles)
    shuffled = group_mentions(mentions.sample(fraction=1, shuffle=True, seed=seed))
    assert_frame_equal(shuffled, group_mentions(mentions), check_row_order=False)


@settings(derandomize=True, max_examples=5, deadline=None)
@given(ARCHIVES, st.randoms(use_true_random=True))
def test_many_builds_give_the_entities_of_one(articles: Articles, random: Random) -> None:
    order = random.sample(list(articles), len(articles))
    with tempfile.TemporaryDirectory() as folder:
        stepwise, given_out = Catalogue(Path(folder, "steps")), set()
        for size in range(1, len(order) + 1):
            last = build(stepwise, {key: articles[key] for key in order[:size]})
            given_out.update(last.entities["id"])
        at_once = build(Catalogue(Path(folder, "once")), articles)
        assert partition(last.mentions) == partition(at_once.mentions)
        assert_frame_equal(
            last.entities.drop("id"), at_once.entities.drop("id"), check_row_order=False
        )
        assert None not in {current_id(stepwise, old) for old in given_out}


@settings(derandomize=True, max_examples=6, deadline=None)
@given(ARCHIVES, st.randoms(use_true_random=True))
def test_a_repeated_build_writes_nothing_whatever_was_decided(
    articles: Articles, random: Random
) -> None:
    with tempfile.TemporaryDirectory() as folder:
        catalogue = Catalogue(Path(folder))
        first = build(catalogue, articles)
        for _ in range(3):
            one, other = (random.choice(first.entities.to_dicts()) for _ in range(2))
            try:
                if random.random() < 0.5:
                    merge(catalogue, one, other)
                else:
                    split(catalogue, one, one["aliases"][:1])
            except NewskgError:
                continue
            first = build(catalogue, articles)
        stored = catalogue.path.read_bytes()
        second = build(catalogue, articles)
        assert_frame_equal(second.mentions, first.mentions)
        assert catalogue.path.read_bytes() == stored


def test_no_mentions_give_no_entities(catalogue: Catalogue) -> None:
    assert_frame_equal(build(catalogue, {}).entities, ENTITIES.to_frame())


def test_an_id_outlasts_a_new_name_and_the_loss_of_its_first_article(catalogue: Catalogue) -> None:
    before = entity(build(catalogue, {"a": ["HPA/o"]}), "HPA")
    later = {"b": ["Halden Port Authority/o", "HPA/o"]}
    assert entity(build(catalogue, {"a": ["HPA/o"]} | later), "HPA")["id"] == before["id"]
    after = entity(build(catalogue, later), "HPA")
    assert (after["id"], after["name"], after["aliases"]) == (
        before["id"],
        "Halden Port Authority",
        ["HPA"],
    )


def test_when_two_join_the_older_id_survives_and_the_other_redirects(catalogue: Catalogue) -> None:
    articles = {"a": ["HPA/o"]}
    older = entity(build(catalogue, articles), "HPA")["id"]
    articles["b"] = ["Halden Port Authority/o"]
    newer = entity(build(catalogue, articles), "Halden Port Authority")["id"]
    assert newer != older
    articles["c"] = ["Halden Port Authority/o", "HPA/o"]
    assert build(catalogue, articles).entities["id"].to_list() == [older]
    assert [current_id(catalogue, i) for i in (newer, older, "e0")] == [older, older, None]


def test_a_name_that_returns_has_its_old_id(catalogue: Catalogue) -> None:
    before = entity(build(catalogue, {"a": ["Norvik/o"]}), "Norvik")
    build(catalogue, {})
    assert entity(build(catalogue, {"b": ["Norvik/o"]}), "Norvik") == before


def test_groups_with_one_address_are_one_entity(catalogue: Catalogue) -> None:
    articles = {"a": ["Norvik/o", "Ada Quill/p"], "b": ["Halden Freight/o"], "c": ["Norvik/o"]}
    resolved = build(catalogue, articles, {"Norvik": "Q7", "Halden Freight": "Q7"})
    joined = entity(resolved, "Halden Freight")
    assert (joined["name"], joined["qid"], joined["iri"]) == (
        "Norvik",
        "Q7",
        "https://kb.example/Q7",
    )
    assert resolved.mentions["qid"].to_list() == ["Q7", None, "Q7", "Q7"]


def test_a_build_that_dies_while_writing_leaves_the_ids_as_they_were(catalogue: Catalogue) -> None:
    build(catalogue, {"a": ["Norvik/o"]})
    ids, keys = read_ids(catalogue), pl.concat(read_keys(catalogue))

    @event.listens_for(catalogue.engine, "before_cursor_execute")
    def die(_connection: object, _cursor: object, statement: str, *_: object) -> None:
        if statement.startswith("INSERT INTO entity_keys"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        build(catalogue, {"a": ["Norvik/o"], "b": ["Ada Quill/p"]})
    assert read_ids(catalogue) == ids
    assert_frame_equal(pl.concat(read_keys(catalogue)), keys)
