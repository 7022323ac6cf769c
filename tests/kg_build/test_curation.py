"""Merging, splitting and rejecting, over later builds."""

import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from kg_build.curation import forget, merge, reject, split, without_rejected
from newsdata.catalogue import Catalogue
from newsdata.decisions import list_decisions, undo
from newsdata.entity_ids import current_id
from newsdata.errors import NewskgError
from tests.kg_build.written_mentions import build, entity

ARTICLES = {
    "a": ["Norvik/o", "Ada Quill/p", "Quill/p"],
    "b": ["Halden Freight/o", "Tom Reed/p", "Reed/p"],
    "c": ["Norvik Holdings/o", "Norvik/o"],
    "d": ["Norvik/o"],
}
MORE = ARTICLES | {f"n{number}": ["Halden Freight/o", "Norvik Holdings/o"] for number in range(9)}


@pytest.fixture
def catalogue(tmp_path: Path) -> Catalogue:
    return Catalogue(tmp_path)


def together(catalogue: Catalogue, first: str, second: str, articles: dict = ARTICLES) -> bool:
    resolved = build(catalogue, articles)
    return entity(resolved, first) == entity(resolved, second)


def test_a_merge_survives_new_articles_and_a_knowledge_base(catalogue: Catalogue) -> None:
    built = build(catalogue, ARTICLES)
    first, second = entity(built, "Ada Quill"), entity(built, "Tom Reed")
    merge(catalogue, first, second)
    for qids in ({}, {"Ada Quill": "Q1", "Tom Reed": "Q2"}):
        resolved = build(catalogue, MORE | {"e": ["Tom Reed/p"]}, qids)
        merged = entity(resolved, "Quill")
        assert merged == entity(resolved, "Reed")
        assert (
            current_id(catalogue, first["id"])
            == current_id(catalogue, second["id"])
            == merged["id"]
        )


def test_a_merge_outlasts_the_articles_that_it_was_made_on(catalogue: Catalogue) -> None:
    old, new = {"a": ["Norvik/o"], "b": ["Halden/o"]}, {"c": ["Norvik/o"], "d": ["Halden/o"]}
    built = build(catalogue, old)
    merge(catalogue, entity(built, "Norvik"), entity(built, "Halden"))
    for articles in (old | new, new, new):
        assert together(catalogue, "Norvik", "Halden", articles)


def test_undoing_a_merge_gives_each_its_id_back_however_they_grew(catalogue: Catalogue) -> None:
    built = build(catalogue, ARTICLES)
    before = [entity(built, name) for name in ("Norvik", "Halden Freight")]
    decision = merge(catalogue, *before)
    assert together(catalogue, "Norvik", "Halden Freight", MORE)
    undo(catalogue, decision.id)
    built = build(catalogue, MORE)
    assert [entity(built, e["name"])["id"] for e in before] == [e["id"] for e in before]


def test_merges_hold_when_the_entity_between_them_leaves_the_news(catalogue: Catalogue) -> None:
    built = build(catalogue, {"a": ["Norvik/o"], "b": ["Halden/o"], "c": ["Zorvath/o"]})
    merge(catalogue, entity(built, "Norvik"), entity(built, "Halden"))
    merge(catalogue, entity(built, "Norvik"), entity(built, "Zorvath"))
    assert together(catalogue, "Halden", "Zorvath", {"b": ["Halden/o"], "c": ["Zorvath/o"]})


def test_a_split_leaves_the_id_and_the_link_with_the_name(catalogue: Catalogue) -> None:
    articles = {"a": ["Ada Quill/p"], "b": ["Ada Quill/p"], "c": ["Ada M. Quill/p", "Quill/p"]}
    before = entity(build(catalogue, articles), "Ada Quill")
    split(catalogue, before, ["ada m quill"])
    articles |= {f"n{number}": ["Ada M. Quill/p"] for number in range(5)}
    resolved = build(catalogue, articles, {"Ada Quill": "Q1", "Ada M. Quill": "Q1"})
    stayed, left = entity(resolved, "Ada Quill"), entity(resolved, "Ada M. Quill")
    assert (stayed["id"], stayed["qid"], stayed["aliases"]) == (before["id"], "Q1", [])
    assert (left["qid"], left["aliases"]) == (None, ["Quill"])


def test_a_split_parts_what_a_knowledge_base_joined(catalogue: Catalogue) -> None:
    qids = {"Ada Quill": "Q1", "Tom Reed": "Q1"}
    joined = entity(build(catalogue, ARTICLES, qids), "Ada Quill")
    split(catalogue, joined, ["Tom Reed"])
    resolved = build(catalogue, ARTICLES, qids)
    assert entity(resolved, "Quill")["id"] == joined["id"] != entity(resolved, "Reed")["id"]
    assert (entity(resolved, "Quill")["qid"], entity(resolved, "Reed")["qid"]) == ("Q1", None)


def test_the_later_decision_wins(catalogue: Catalogue) -> None:
    names = "Ada Quill", "Tom Reed"
    for _ in range(2):
        built = build(catalogue, ARTICLES)
        merge(catalogue, *(entity(built, name) for name in names))
        assert together(catalogue, *names)
        split(catalogue, entity(build(catalogue, ARTICLES), "Ada Quill"), ["Tom Reed"])
        assert not together(catalogue, *names)
    assert [d.kind for d in list_decisions(catalogue)] == ["merge", "split"] * 2


def test_two_splits_before_one_build_both_hold(catalogue: Catalogue) -> None:
    articles = {"a": ["Norvik/o"], "b": ["Norvik Inc/o"], "c": ["Norvik Ltd/o"]}
    norvik = entity(build(catalogue, articles), "Norvik")
    split(catalogue, norvik, ["Norvik Inc"])
    split(catalogue, norvik, ["Norvik Ltd"])
    for _ in range(2):
        resolved = build(catalogue, articles)
        assert resolved.entities.height == 3
        assert entity(resolved, "Norvik")["id"] == norvik["id"]


@pytest.mark.parametrize(
    ("aliases", "message"),
    [(["Quil"], "Did you mean 'Quill'"), (["ADA QUILL", "Quill"], "not all"), ([], "It has: Ada")],
)
def test_a_wrong_split_is_refused(catalogue: Catalogue, aliases: list[str], message: str) -> None:
    with pytest.raises(NewskgError, match=message):
        split(catalogue, entity(build(catalogue, ARTICLES), "Ada Quill"), aliases)
    assert list_decisions(catalogue) == []


NAMESAKES = {"a": ["Tom Reed/p"], "b": ["Tom Reed/p", "Reed/p"], "c": ["Tom Reed/p", "Reed/p"]}


def ids_by_article(catalogue: Catalogue, articles: dict) -> dict[str, str]:
    rows = build(catalogue, articles).mentions.select("article_id", "entity_id").unique().rows()
    assert len(rows) == len(articles)
    return dict(rows)


def test_a_split_by_article_lasts_until_it_is_undone(catalogue: Catalogue) -> None:
    reed = entity(build(catalogue, NAMESAKES), "Tom Reed")
    decision = split(catalogue, reed, [], ["c", "b"])
    assert split(catalogue, reed, [], ["b", "c"]).id == decision.id
    first = ids_by_article(catalogue, NAMESAKES)
    assert first["a"] == reed["id"] != first["b"] == first["c"]
    assert ids_by_article(catalogue, NAMESAKES | {"d": ["Tom Reed/p"]}) == first | {"d": reed["id"]}
    undo(catalogue, decision.id)
    assert set(ids_by_article(catalogue, NAMESAKES).values()) == {reed["id"]}


def test_two_splits_by_article_before_one_build_both_hold(catalogue: Catalogue) -> None:
    reed = entity(build(catalogue, NAMESAKES), "Tom Reed")
    split(catalogue, reed, [], ["b"])
    split(catalogue, reed, [], ["c"])
    ids = ids_by_article(catalogue, NAMESAKES)
    assert (ids["a"], len(set(ids.values()))) == (reed["id"], 3)


def test_a_split_by_article_outlasts_erasures_on_either_side(catalogue: Catalogue) -> None:
    reed = entity(build(catalogue, NAMESAKES), "Tom Reed")
    split(catalogue, reed, [], ["b", "c"])
    namesake = ids_by_article(catalogue, NAMESAKES)["c"]
    forget(catalogue, set(), set(), {"a", "b"})
    assert "'b'" not in repr(list_decisions(catalogue))
    left = {"c": NAMESAKES["c"]}
    assert ids_by_article(catalogue, left) == {"c": namesake}
    assert ids_by_article(catalogue, left | {"d": ["Tom Reed/p"]}) == {
        "c": namesake,
        "d": reed["id"],
    }


def test_a_name_can_be_split_off_in_one_article_only(catalogue: Catalogue) -> None:
    reed = entity(build(catalogue, NAMESAKES), "Tom Reed")
    split(catalogue, reed, ["Reed"], ["b"])
    moved = build(catalogue, NAMESAKES).mentions.filter(pl.col("entity_id") != reed["id"])
    assert moved.select("article_id", "name").rows() == [("b", "Reed")]


def test_an_entity_is_not_merged_with_itself(catalogue: Catalogue) -> None:
    ada = entity(build(catalogue, ARTICLES), "Ada Quill")
    with pytest.raises(NewskgError, match="nothing to merge"):
        merge(catalogue, ada, ada)


def test_a_rejected_fact_stays_out_until_that_is_undone(catalogue: Catalogue) -> None:
    facts = pl.DataFrame({"id": ["f1", "f2", "f3"]})
    decision = reject(catalogue, ["f1", "f3"], "Ada Quill works for Norvik")
    assert without_rejected(facts, list_decisions(catalogue))["id"].to_list() == ["f2"]
    assert list_decisions(catalogue) == [decision]
    assert undo(catalogue, decision.id).summary == "Ada Quill works for Norvik"
    assert without_rejected(facts, list_decisions(catalogue)).equals(facts)
    with pytest.raises(NewskgError, match="is not in force"):
        undo(catalogue, decision.id)


def test_curation_and_resolution_do_not_import_spacy() -> None:
    code = "import sys, kg_build.curation; sys.exit('spacy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize(
    ("written", "leaving", "expected"),
    [
        (["Ada Quill/p", "Quill/o"], "Quill", {"Ada Quill": "Person", "Quill": "Organization"}),
        (["Ada Quill/p", "Quill/o"], "Ada Quill", {"Ada Quill": "Person", "Quill": "Organization"}),
        (
            ["Norvik Inc./o", "Norvik Ltd/o"],
            "Norvik Ltd",
            {"Norvik Inc.": "Organization", "Norvik Ltd": "Organization"},
        ),
    ],
)
def test_each_part_of_a_split_is_named_and_typed_by_its_own_mentions(
    catalogue: Catalogue, written: list[str], leaving: str, expected: dict[str, str]
) -> None:
    split(catalogue, entity(build(catalogue, {"a": written}), leaving), [leaving])
    entities = build(catalogue, {"a": written}).entities
    assert sorted(entities.select("name", "type").rows()) == sorted(expected.items())


def test_a_part_takes_no_borrowed_name_into_a_later_merge(catalogue: Catalogue) -> None:
    articles = {"a": ["Ada Quill/p", "Quill/o"], "b": ["Norvik/o"], "c": ["Norvik/o"]}
    split(catalogue, entity(build(catalogue, articles), "Ada Quill"), ["Quill"])
    built = build(catalogue, articles)
    merge(catalogue, entity(built, "Quill"), entity(built, "Norvik"))
    company = entity(build(catalogue, articles), "Quill")
    assert (company["name"], company["type"]) == ("Norvik", "Organization")
