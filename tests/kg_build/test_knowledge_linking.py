import polars as pl
import pytest

from kg_build.knowledge import link_entities
from kg_build.tables import LINKS
from tests.kg_build.knowledge_samples import EX, NO_TEXTS, grouped, knowledge_of, linked

NEWSROOM = """
ex:ada a foaf:Person ; foaf:name "Ada Quill" ; skos:altLabel "Quill" ; schema:worksFor ex:norvik .
ex:zoe skos:prefLabel "Zoë O’Brien"@nb .
ex:norvik a schema:Corporation ; schema:name "Norvik ASA" ; skos:altLabel "Big Fish", "NVK" ;
    rdfs:comment "A trawler company" ; owl:sameAs wd:Q901 .
ex:cpp rdfs:label "C++" .
ex:apple a skos:Concept ; skos:prefLabel "apple" ; skos:definition "a fruit" .
ex:Halden a owl:Class ; rdfs:label "Halden" .
ex:smith1 a foaf:Person ; rdfs:label "Kim Smith" ; schema:worksFor ex:norvik .
ex:smith2 a foaf:Person ; rdfs:label "Kim Smith" ; schema:memberOf ex:choir .
ex:choir rdfs:label "Fjord Choir" .
"""

# Made-up items. The filler makes the base too large to have been chosen for this news.
ITEMS = {
    101: ("Velmar", "capital city of Norway", "wdt:P17 wd:Q20"),
    102: ("Velmar Province", "province of Norway", "wdt:P17 wd:Q20"),
    103: ("Tarn", "city in Norway", "wdt:P17 wd:Q20"),
    104: ("Tarn Province", "province of Norway", "wdt:P17 wd:Q20"),
    105: ("Dray", "Norwegian rock band", "wdt:P740 wd:Q103"),
    106: ("Dray", "Norwegian shipping company", "wdt:P159 wd:Q101"),
    107: ("Senate of Chile", "upper house", "wdt:P17 wd:Q298"),
    108: ("Senate of Italy", "upper house", "wdt:P17 wd:Q38"),
    109: ("Ola Brekkestad", "president of Norway", "wdt:P27 wd:Q20"),
    110: ("Fjord Safety Agency", "government agency of Norway", "wdt:P159 wd:Q101"),
    111: ("World Timber Organization", "trade body", 'skos:altLabel "WTB"'),
    112: ("Norvik Airlines", "American airline", "wdt:P17 wd:Q30"),
    113: ("Lan\\\\u0161kov", "town in Czechia", "wdt:P17 wd:Q213"),
    114: ("Ostwick", "family name", "wdt:P17 wd:Q30"),
    115: ("青岚", "city", "wdt:P17 wd:Q148"),
    90000001: ("Sable", "village in France", "wdt:P17 wd:Q142"),
}
WIDE = " ".join(
    f'wd:Q{number} rdfs:label "{label}"@en ; schema:description "{description}"@en ; {more} .'
    for number, (label, description, more) in ITEMS.items()
) + " ".join(f'wd:Q{number} rdfs:label "filler {number}"@en .' for number in range(1000, 6001))


@pytest.fixture(scope="module")
def newsroom(tmp_path_factory):
    return knowledge_of(tmp_path_factory.mktemp("newsroom"), NEWSROOM)


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    return knowledge_of(tmp_path_factory.mktemp("wide"), WIDE)


@pytest.mark.parametrize(
    ("names", "kind", "subject"),
    [
        ("Ada Quill|Quill", "Person", "ada"),
        ("ZOE O'BRIEN", "Person", "zoe"),
        ("Norvik", "Organization", "norvik"),
        ("Norvik", "Person", "norvik"),
        ("Big Fish", "Organization", "norvik"),
        ("NVK", "Organization", "norvik"),
        ("C++", "Product", "cpp"),
        ("C", "Product", None),
        ("Tom Quill|Quill", "Person", None),
        ("O'Brien", "Person", None),
        ("Norvik Savings Bank|Norvik", "Organization", None),
        ("Apple Inc.|Apple", "Organization", None),
        ("Halden", "Place", None),
        ("Kim Smith", "Person", None),
    ],
)
def test_a_newsrooms_own_names_link_and_lookalikes_do_not(newsroom, names, kind, subject):
    assert linked(newsroom, (names, kind, "1")).get(names) == subject


def test_a_link_carries_the_label_description_and_wikidata_id(newsroom):
    links = link_entities(grouped(("Norvik", "Organization", "1")), newsroom, NO_TEXTS)
    assert links.schema == LINKS
    assert links.rows() == [("Norvik", EX + "norvik", "Q901", "Norvik ASA", "A trawler company")]


@pytest.mark.parametrize(("other", "subject"), [("Norvik", "smith1"), ("Fjord Choir", "smith2")])
def test_the_other_names_in_the_article_tell_namesakes_apart(newsroom, other, subject):
    links = linked(newsroom, ("Kim Smith", "Person", "1"), (other, "Organization", "1"))
    assert links["Kim Smith"] == subject


def test_a_publishers_annotation_is_trusted_over_the_name(newsroom):
    groups = ("Ada Quill", "Person", "1", "Q901"), ("Norvik", "Organization", "1", "Q7")
    assert linked(newsroom, *groups) == {"Ada Quill": "norvik"}


def test_an_entity_that_two_bases_hold_is_not_ambiguous(tmp_path):
    bases = [f'ex:{iri} rdfs:label "Ada Quill" .' for iri in ("a", "b")]
    assert linked(knowledge_of(tmp_path, *bases), ("Ada Quill", "Person", "1")) == {
        "Ada Quill": "a"
    }


def test_no_mentions_give_no_links(newsroom):
    assert link_entities(grouped(), newsroom, NO_TEXTS).rows() == []


@pytest.mark.parametrize(
    ("names", "kind", "country", "subject"),
    [
        ("Senate", "Organization", "Chile", "Q107"),
        ("Senate", "Organization", "Italy", "Q108"),
        ("Senate", "Organization", "Kenya", None),
        ("Brekkestad", "Person", "Norway", "Q109"),
        ("Kari Brekkestad|Brekkestad", "Person", "Norway", None),
        ("FSA", "Organization", "Norway", "Q110"),
        ("Norwegian Fjord Safety Agency", "Organization", "Norway", "Q110"),
        ("Swedish Fjord Safety Agency", "Organization", "Sweden", None),
        ("World Timber Organisation", "Organization", "Kenya", "Q111"),
        ("Western Tourist Board|WTB", "Organization", "Kenya", None),
        ("Norvik Air Lines Inc.", "Organization", "Kenya", "Q112"),
        ("Norvik Airlines Plc", "Organization", "Kenya", None),
        ("Lanškov", "Place", "Kenya", "Q113"),
        ("青岚", "Place", "Kenya", "Q115"),
        ("Ostwick", "Person", "Kenya", None),
        ("Sable", "Organization", "Kenya", None),
    ],
)
def test_in_a_wide_base_a_short_name_needs_its_context(wide, names, kind, country, subject):
    assert linked(wide, (names, kind, "1"), (country, "Place", "1")).get(names) == subject


def linked_in(knowledge, body, kind, *names):
    start = pl.col("name").replace_strict({name: body.index(name) for name in names})
    mentions = grouped(*((name, kind, "1") for name in names)).with_columns(
        start=start, end=start + pl.col("name").str.len_chars()
    )
    articles = pl.DataFrame({"id": "1", "title": "", "abstract": "", "body": body})
    return dict(link_entities(mentions, knowledge, articles).select("group", "qid").rows())


@pytest.mark.parametrize(
    ("body", "qid"),
    [("The rock band Dray split up.", "Q105"), ("Dray, a shipping company, was sold.", "Q106")],
)
def test_the_words_around_a_mention_tell_namesakes_apart(wide, body, qid):
    assert linked_in(wide, body, "Organization", "Dray") == {"Dray": qid}


@pytest.mark.parametrize(
    ("body", "qids"),
    [
        ("Snow fell on Velmar, Tarn and Ise.", {"Velmar": "Q101", "Tarn": "Q103"}),
        ("Snow fell on Velmar, Tarn and Ise provinces.", {"Velmar": "Q102", "Tarn": "Q104"}),
    ],
)
def test_a_stated_rank_holds_for_a_whole_list_of_places(wide, body, qids):
    assert linked_in(wide, body, "Place", "Velmar", "Tarn", "Ise") == qids


def test_a_team_is_not_linked_to_the_town_whose_name_it_bears(wide):
    mentions = grouped(("Velmar", "Organization", "1 2 3 4"), ("Norway", "Place", "1 2 3 4"))
    assert link_entities(mentions, wide, NO_TEXTS)["qid"].to_list() == ["Q101"]
    assert link_entities(mentions.with_columns(fine_type=pl.lit("team")), wide, NO_TEXTS).is_empty()


def test_the_order_of_mentions_does_not_matter(wide):
    mentions = grouped(
        ("Senate", "Organization", " ".join(map(str, range(70)))),
        ("Chile", "Place", " ".join(map(str, range(50)))),
        ("Italy", "Place", "60 61"),
        ("Dray", "Organization", "3"),
        ("Velmar", "Place", "3"),
    )
    expected = [("Dray", "Q106"), ("Senate", "Q107"), ("Velmar", "Q101")]
    for seed in range(3):
        shuffled = mentions.sample(fraction=1, shuffle=True, seed=seed)
        assert link_entities(shuffled, wide, NO_TEXTS).select("group", "qid").rows() == expected
