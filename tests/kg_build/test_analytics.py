import random
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from kg_build.analytics import analyse
from kg_build.tables import GraphTables
from newsdata import graph_schema
from newsdata.tables import ARTICLES

START = datetime(2024, 3, 1, tzinfo=UTC)
OTHER_NEWS = [
    "Parliament delays a vote on fishing quotas",
    "Museum returns bronze statues after long dispute",
    "Striker signs a new contract until 2027",
]
FIRE = "Fire destroys historic Norvik paper mill overnight"
FIRE_AGAIN = "Historic Norvik paper mill destroyed by overnight fire, police say"


def frame(schema, rows):
    return pl.DataFrame([dict.fromkeys(schema) | row for row in rows], schema)


def network(pairs, alone="", relations=()):
    links = [{"subject_id": a, "object_id": b, **more} for a, b, more in relations]
    together = [{"source_id": a, "target_id": b, "count": count} for a, b, count in pairs]
    ids = {*alone, *(end for row in (*pairs, *relations) for end in row[:2])}
    return GraphTables(
        entities=frame(
            graph_schema.ENTITIES, [{"id": name, "aliases": [name]} for name in sorted(ids)]
        ),
        relations=frame(graph_schema.RELATIONS, links),
        co_occurrences=frame(graph_schema.CO_OCCURRENCES, together),
    )


def by_entity(graph, column):
    return dict(analyse(graph, ARTICLES.to_frame()).entities.select("id", column).iter_rows())


def news(**articles):
    """Articles by id, as a title or as fields, among which `day` and `about` (entity ids)."""
    articles |= {f"other{n}": title for n, title in enumerate(OTHER_NEWS)}
    rows, mentions = [], []
    for name, given in articles.items():
        fields = {"title": given} if isinstance(given, str) else given
        published = START + timedelta(fields["day"]) if "day" in fields else None
        rows.append(
            {"id": name, "published_at": published, "dated_at": published or START} | fields
        )
        for entity in fields.get("about", ()):
            mentions.append({"article_id": name, "entity_id": entity, "count": 1, "salience": 1.0})
    graph = GraphTables(
        frame(graph_schema.ARTICLES, rows), mentions=frame(graph_schema.MENTION_EDGES, mentions)
    )
    return graph, frame(ARTICLES, rows)


def found(column, **articles):
    return dict(analyse(*news(**articles)).articles.select("id", column).drop_nulls().iter_rows())


def text(start, stop):
    """Distinct words, so that two texts overlap just as their ranges do."""
    return " ".join(f"w{n}" for n in range(start, stop))


def test_pagerank_of_a_star_is_the_hand_calculation():
    # hub = 0.15 + 0.85 * 3 * leaf and leaf = 0.15 + 0.85 * hub / 3.
    ranks = by_entity(network([("a", leaf, 1) for leaf in "bcd"], alone="z"), "pagerank")
    assert ranks == {"a": 1.92, "b": 0.694, "c": 0.694, "d": 0.694, "z": 0.15}


def test_unrelated_entities_leave_a_rank_as_it_was():
    pairs = [("a", "b", 3), ("a", "c", 1)]
    before = by_entity(network(pairs), "pagerank")
    after = by_entity(network([*pairs, ("x", "y", 9)], alone="z"), "pagerank")
    assert before["b"] > before["c"]
    assert before.items() < after.items()


def test_relations_count_unless_inferred():
    relations = [("a", "b", {"origin": "imported"}), ("a", "c", {"origin": "inferred"})]
    assert by_entity(network([], relations=relations), "pagerank") == {"a": 1, "b": 1, "c": 0.15}


def test_communities_are_numbered_by_size():
    cliques = [(a, b, 2) for names in ("abc", "wxyz") for a in names for b in names if a < b]
    numbers = by_entity(network([*cliques, ("a", "z", 1)], alone="m"), "community")
    assert numbers == dict.fromkeys("wxyz", 0) | dict.fromkeys("abc", 1) | {"m": 2}


def test_an_empty_graph_and_one_without_links_are_fine():
    assert analyse(GraphTables(), ARTICLES.to_frame()).articles.schema == graph_schema.ARTICLES
    assert by_entity(network([], alone="ab"), "community") == {"a": 0, "b": 1}


def test_the_order_of_rows_changes_nothing():
    chance = random.Random(0)
    pairs = {tuple(sorted(map(str, chance.sample(range(60), 2)))) for _ in range(150)}
    links = network([(*pair, 1) for pair in sorted(pairs)])
    graph, articles = news(a=FIRE, b=FIRE_AGAIN, c=FIRE)
    graph = replace(links, articles=graph.articles)
    turned = GraphTables(*(table.reverse() for table in vars(graph).values()))
    first, second = analyse(graph, articles), analyse(turned, articles.reverse())
    assert first.entities.schema == graph_schema.ENTITIES
    assert_frame_equal(first.entities, second.entities.reverse())
    assert_frame_equal(first.articles, second.articles.reverse())


def test_headlines_of_one_event_are_named_after_the_earliest():
    stories = found("same_news", a={"title": FIRE, "day": 1}, b={"title": FIRE_AGAIN, "day": 0})
    assert stories == {"a": "b", "b": "b"}


def test_the_same_words_a_year_later_are_other_news():
    assert (
        found("same_news", a={"title": FIRE, "day": 0}, b={"title": FIRE_AGAIN, "day": 365}) == {}
    )


def test_one_template_about_other_entities_is_other_news():
    title = "{} has one of the country's best late-night noodle restaurants"
    towns = {town: {"title": title.format(town), "about": [town]} for town in ("Norvik", "Halden")}
    assert found("same_news", **towns) == {}


def test_shared_entities_join_articles_that_words_alone_do_not():
    first, second = "Quill quits Norvik board", "Norvik board ousts Quill"
    assert found("same_news", a=first, b=second) == {}
    about = ["quill", "norvik"]
    stories = found(
        "same_news", a={"title": first, "about": about}, b={"title": second, "about": about}
    )
    assert stories == {"a": "a", "b": "a"}


def test_a_chain_of_overlapping_articles_is_not_one_group():
    chain = {f"n{n:02}": {"body": text(40 * n, 40 * n + 100)} for n in range(20)}
    stories = list(found("same_news", **chain).values())
    assert len(stories) > 10
    assert max(map(stories.count, stories)) <= 3


def test_chinese_headlines_are_compared_without_spaces():
    assert found("same_news", a="北城造纸厂深夜发生大火", b="北城造纸厂大火深夜被扑灭") == {
        "a": "a",
        "b": "a",
    }


def test_copies_point_to_the_earliest_and_share_its_group():
    articles = {
        "edited": {"title": "A new headline", "body": text(0, 190), "day": 40},
        "first": {"title": "The headline", "body": text(0, 200), "day": 0},
        "shouted": {"title": "THE HEADLINE!", "body": text(0, 200).upper(), "day": 1},
        "half": {"body": text(100, 300), "day": 90},
    }
    assert found("duplicate_of", **articles) == {"edited": "first", "shouted": "first"}
    assert found("same_news", **articles) == dict.fromkeys(["first", "edited", "shouted"], "first")


def test_a_run_of_small_edits_does_not_chain_duplicates():
    # Neighbours overlap by 173/223; a and c by 148/248.
    articles = {name: {"body": text(25 * n, 25 * n + 200)} for n, name in enumerate("abc")}
    assert found("duplicate_of", **articles) == {"b": "a"}


@pytest.mark.parametrize(
    ("title", "day", "expected"),
    [(f"{FIRE} 1.", 0.1, {"b": "a"}), (f"{FIRE} 2", 0.1, {}), (f"{FIRE} 1", 1, {})],
)
def test_a_headline_is_a_copy_only_word_for_word_and_within_hours(title, day, expected):
    first = {"title": f"{FIRE} 1", "day": 0}
    assert found("duplicate_of", a=first, b={"title": title, "day": day}) == expected


def test_articles_without_words_are_alone():
    assert found("same_news", a="???", b="!!!") == {}
    graph, articles = news(a="???")
    assert analyse(graph, articles.head(1)).articles["same_news"].count() == 0


def test_a_thousand_copies_have_one_original():
    copies = found("duplicate_of", **{f"n{n:04}": {"body": text(0, 60)} for n in range(1000)})
    assert list(copies.values()) == ["n0000"] * 999
