import random
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from kg_build.partitioned_table import PartitionedTable
from kg_build.stories.table import find_stories
from kg_build.stories.vectors import word_weights
from newsdata import graph_schema
from newsdata.tables import ARTICLES

START = datetime(2024, 3, 1, tzinfo=UTC)
OTHER_NEWS = {
    "fish": {"title": "Parliament delays a vote on fishing quotas", "day": 0},
    "bronze": {"title": "Museum returns bronze statues after long dispute", "day": 1},
    "striker": {"title": "Striker signs a new contract until 2027", "day": 2},
} | {f"other{n}": {"title": f"a{n} b{n} c{n}"} for n in range(40)}
ABOUT = ["quill", "norvik"]
TRIAL = {
    "charge": {"title": "Quill charged in Norvik fraud case", "day": 0, "about": ABOUT},
    "trial": {"title": "Norvik fraud case: Quill stands trial", "day": 60, "about": ABOUT},
    "jury": {"title": "Jury retires in Quill's Norvik fraud case", "day": 120, "about": ABOUT},
    "verdict": {"title": "Quill cleared in Norvik fraud case", "day": 180, "about": ABOUT},
}


@pytest.fixture
def find(tmp_path):
    """Articles by id, with `day`, `about` (entities) and `events`. Gives members and stories."""

    def find(articles, parts=1, others=OTHER_NEWS):
        rows, mentions, reports = [], [], []
        for name, fields in (articles | others).items():
            published = START + timedelta(fields["day"]) if "day" in fields else None
            rows.append(
                {"id": name, "published_at": published, "dated_at": published or START} | fields
            )
            mentions += [
                {"article_id": name, "entity_id": entity, "count": 1, "salience": 1.0}
                for entity in fields.get("about", ())
            ]
            reports += [{"article_id": name, "event_id": e} for e in fields.get("events", ())]
        edges = pl.DataFrame(mentions, graph_schema.MENTION_EDGES)
        texts = (pl.DataFrame(rows[part::parts], ARTICLES) for part in range(parts))
        nodes, stories = find_stories(
            pl.DataFrame(rows, graph_schema.ARTICLES).sort("id"),
            [(part["id"], word_weights(part), edges) for part in texts],
            pl.DataFrame(reports, graph_schema.REPORTS),
            PartitionedTable(tmp_path),
        )
        return dict(nodes.select("id", "story").drop_nulls().iter_rows()), stories

    return find


def test_an_affair_of_six_months_is_one_story_with_its_latest_typical_headline(find):
    members, stories = find(TRIAL)
    assert members == dict.fromkeys(TRIAL, "charge")
    assert stories.rows() == [
        ("charge", "Quill cleared in Norvik fraud case", START, START + timedelta(180))
    ]


def test_an_archive_about_one_affair_has_its_story(find):
    texts = {f"n{n}": " ".join(f"w{n}x{w}" for w in range(6)) for n in range(12)}
    affair = {name: {"body": text, "about": ABOUT} for name, text in texts.items()}
    assert find(affair, others={})[0] == dict.fromkeys(affair, "n0")


def test_a_removed_article_leaves_neither_its_id_nor_its_headline(find):
    members, stories = find({name: TRIAL[name] for name in ("trial", "jury")})
    assert members == {"trial": "trial", "jury": "trial"}
    assert stories["title"].to_list() == [TRIAL["jury"]["title"]]


def test_the_same_words_a_year_later_are_another_story(find):
    assert find({"a": TRIAL["charge"], "b": TRIAL["charge"] | {"day": 365}})[0] == {}


def test_other_news_of_one_person_stays_out(find):
    other = {"title": "Quill opens a village school for young sailors", "about": ["quill"]}
    assert find(TRIAL | {"school": other | {"day": 61}})[0].keys() == TRIAL.keys()


def test_a_shared_event_joins_articles_in_different_words(find):
    first = {"title": "Norvik swallows its old rival", "about": ["norvik"]}
    second = {"title": "Halden shareholders accept the offer", "about": ["norvik"]}
    assert find({"a": first, "b": second})[0] == {}
    bid = {"events": ["bid"]}
    assert find({"a": first | bid, "b": second | bid})[0] == {"a": "a", "b": "a"}


def test_an_undated_story_has_no_dates(find):
    undated = {"title": TRIAL["charge"]["title"]}
    assert find({"a": undated, "b": undated})[1].rows() == [("a", undated["title"], None, None)]


def test_neither_order_nor_partitions_change_the_stories(find):
    draws = random.Random(0)
    articles = {
        f"n{n}": {"title": " ".join(f"w{w}" for w in draws.sample(range(40), 8)), "day": n % 5}
        for n in range(60)
    }
    members, stories = find(articles)
    again = find(dict(reversed(articles.items())), parts=3)
    assert len(stories) > 5
    assert again[0] == members
    assert_frame_equal(again[1], stories)


def test_hundreds_of_copies_are_one_story(find):
    members, _ = find({f"n{n:03}": TRIAL["charge"] for n in range(300)})
    assert list(members.values()) == ["n000"] * 300


@pytest.mark.parametrize("titles", [(), ("Alone",), ("???", "!!!")])
def test_too_few_articles_or_words_give_no_story(find, titles):
    members, stories = find({title: {"title": title} for title in titles}, others={})
    assert members == {}
    assert stories.schema == graph_schema.STORIES
