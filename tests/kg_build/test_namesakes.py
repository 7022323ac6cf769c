"""Equal names that stay apart, different names that join, and how namesakes are described."""

from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

import polars as pl
import pytest

from cypher.lookup import only_match
from newsdata.catalogue import Catalogue
from newsdata.errors import NewskgError
from tests.kg_build.sample_articles import Extraction
from tests.kg_build.written_mentions import build, group_mentions, mentions_of

KEEPER = "Tom Reed/p|role=goalkeeper|affiliation=Halden, Halden/t"
FINANCE = "Tom Reed/p|role=finance director|affiliation=Norvik Bank, Norvik Bank/o"


def articles_of(*articles: str) -> dict[str, list[str]]:
    return {f"a{number:02}": names.split(", ") for number, names in enumerate(articles)}


def pattern(groups: pl.Series) -> str:
    """A letter for each row, the same for the rows of one entity: `ABA`."""
    order = groups.unique(maintain_order=True).to_list()
    return "".join(chr(ord("A") + order.index(group)) for group in groups)


def first_names(*articles: str) -> str:
    """The pattern of each article's first mention."""
    return pattern(group_mentions(mentions_of(articles_of(*articles))).filter(start=0)["group"])


@pytest.mark.parametrize(
    ("expected", "articles"),
    [
        ("ABAB", [KEEPER, FINANCE, "Tom Reed/p, Halden/t", "Tom Reed/p, Norvik Bank/o"]),
        ("AB", [FINANCE, "Tom Reed/p, Halden/t, Bergen/t"]),
        ("AB", ["Tom Reed/p|age=61", "Tom Reed/p|age=34"]),
        ("AB", [f"{KEEPER.replace(',', '|region=Kenya,')}", "Tom Reed/p|region=Peru, Lima/t"]),
        ("ABA", ["Treasury/o|region=Norway", "US Treasury/o", "Treasury/o, Norway/l"]),
        ("AB", ["Supreme Court/o, Kenya/l", "Supreme Court/o, Peru/l"]),
        ("AB", ["Labour Party/o|region=Norway", "Labour/o|region=Israel"]),
        ("ABB", ["Parliament/o", "Scottish Parliament/o", "Parliament/o|region=Scotland"]),
        ("ABA", ["Georgia/l, Russia/l", "Georgia/l, Alabama/l", "Georgia/l, Tbilisi/l"]),
        ("AB", ["Tom Quill/p, Norway/l", "Quill/p/mr, Norway/l"]),
        ("AB", ["Tom Quill/p, Oslo/l", "Quill/p/mr|affiliation=Norvik, Norvik/o, Oslo/l"]),
    ],
    ids=lambda value: value if isinstance(value, str) else value[1],
)
def test_namesakes_stay_apart(expected: str, articles: list[str]) -> None:
    assert first_names(*articles) == expected


@pytest.mark.parametrize(
    "articles",
    [
        ["Ada Quill/p|role=health minister, Norway/l", "Ada Quill/p|role=home secretary, Peru/l"],
        [f"{KEEPER}, Norway/l", "Tom Reed/p|role=keeper|affiliation=Lima, Lima/t, Peru/l"],
        ["Ada Quill/p|role=singer, Norway/l", "Ada Quill/p|age=40, High Court/o, Peru/l"],
        ["Tom Reed/p|role=actor, Ola Berg/p", "Tom Reed/p|role=senator, Ola Berg/p"],
        ["Tom Reed/p|region=Scotland", "Tom Reed/p|region=United Kingdom"],
        ["Treasury/o, Norway/l, Ola Berg/p", "Treasury/o, Peru/l, Ola Berg/p"],
        ["World Bank/o, Kenya/l", "World Bank/o, Peru/l"],
    ],
    ids=["post", "club", "court", "career", "nation", "abroad", "international"],
)
def test_one_entity_in_two_settings_stays_one(articles: list[str]) -> None:
    assert first_names(*articles) == "AA"


def test_an_article_that_fits_two_namesakes_equally_goes_to_neither() -> None:
    assert first_names(KEEPER, FINANCE, "Tom Reed/p, Ola Berg/p") == "ABC"


def test_someone_known_by_one_name_is_not_the_person_with_that_surname() -> None:
    articles = [
        "Tom Reed/p, Halden/t, Ola Berg/p",
        "Reed/p|region=Peru, Lima/t, Kari Dahl/p",
        "Reed/p, Lima/t, Kari Dahl/p, Halden/t",
        "Reed/p, Ola Berg/p",
    ]
    assert first_names(*articles) == "ABBA"


def test_a_foreign_institution_is_not_the_one_whose_country_goes_without_saying() -> None:
    home = ["Treasury/o, Norway/l, Ola Berg/p"] * 3 + ["Treasury/o, Ola Berg/p"]
    assert first_names(*home, *["US Treasury/o, Ola Berg/p"] * 2) == "AAAABB"


def test_one_article_may_name_two_countries_institutions() -> None:
    articles = articles_of("US Treasury/o, Treasury/o, UK Treasury/o, Treasury/o")
    assert pattern(group_mentions(mentions_of(articles))["group"]) == "AABB"


@pytest.mark.parametrize(("later", "expected"), [(2024, "AA"), (2005, "AB")])
def test_ages_are_compared_by_the_dates_of_their_articles(later: int, expected: str) -> None:
    mentions = mentions_of(articles_of("Tom Reed/p|age=30", "Tom Reed/p|age=50"))
    dates = [datetime(year, 6, 1, tzinfo=UTC) for year in (2004, later)]
    articles = pl.DataFrame({"id": ["a00", "a01"], "published_at": dates})
    assert pattern(group_mentions(mentions, articles)["group"]) == expected


@pytest.mark.parametrize(
    ("one", "other", "joins"),
    [
        ("Norvikneftegas/o", "Norvikneftegaz/o", True),
        ("Moammar Gaddafi/p", "Muammar Qadhafi/p", True),
        ("Muammar Gaddafi/p", "Qaddafi/p/col", True),
        ("Halden Capital Markets/o", "Halden Captial Markets/o", True),
        ("Daniel Quill/p", "Daniela Quill/p", False),
        ("Ada Petrov/p", "Ada Petrova/p", False),
        ("Mark Quill/p", "Mary Quill/p", False),
        ("Norvik 3000/o", "Norvik 4000/o", False),
    ],
)
def test_another_spelling_joins_only_in_the_same_company(one: str, other: str, joins: bool) -> None:
    assert first_names(f"{one}, Ola Berg/p", f"{other}, Ola Berg/p") == ("AA" if joins else "AB")
    assert first_names(f"{one}, Ola Berg/p", f"{other}, Kari Dahl/p") == "AB"


@pytest.mark.parametrize(
    ("short", "long"),
    [("Haldensk/o", "Haldenskneftegas/o"), ("Halden/t", "Halden Rovers/t")],
)
def test_a_short_name_joins_only_in_the_same_company(short: str, long: str) -> None:
    assert first_names(f"{short}, Ola Berg/p", f"{long}, Ola Berg/p") == "AA"
    assert first_names(f"{short}, Ola Berg/p", f"{long}, Kari Dahl/p") == "AB"


def test_a_partys_nickname_is_the_party_of_its_own_country() -> None:
    articles = "Tories/o, UK/l", "Conservative Party/o, UK/l", "Tories/o|region=Canada"
    assert first_names(*articles) == "AAB"


def test_an_initial_joins_the_one_first_name_that_fits_if_the_articles_agree() -> None:
    full, short = "Tom Reed/p, Halden/t, Ada Quill/p", "T Reed/p, Halden/t, Ada Quill/p"
    assert first_names(full, short, "T Reed/p, Lima/l") == "AAB"
    assert first_names(full, short, "Ted Reed/p, Halden/t") == "ABC"


def test_an_owners_acronym_may_be_left_out_of_a_name() -> None:
    companions = "Ada Quill/p, Tom Reed/p"
    assert first_names(f"NRK Radio Nord/o, {companions}", f"Radio Nord/o, {companions}") == "AA"


def test_a_teams_nickname_is_learned_from_the_team_that_it_always_appears_with() -> None:
    articles = [f"Otters/t, Halden/t, {rival}/t" for rival in ("Lima", "Bergen", "Tromso")]
    mentions = mentions_of(articles_of(*articles, "Halden/t"))
    grouped = group_mentions(mentions.with_columns(definite=pl.col("name") == "Otters"))
    assert set(grouped.filter(name="Otters")["group_name"]) == {"Halden"}


def descriptions(catalogue: Catalogue, *articles: str) -> list[str | None]:
    built = build(catalogue, articles_of(*articles))
    by_id = dict(built.entities.select("id", "description").rows())
    return [by_id[one] for one in built.mentions.filter(start=0).sort("article_id")["entity_id"]]


@pytest.mark.parametrize(
    ("articles", "expected"),
    [
        ([KEEPER, FINANCE], ["goalkeeper, Halden", "finance director, Norvik Bank"]),
        ([KEEPER], [None]),
        (["US Treasury/o, Treasury/o", "Treasury/o|region=Peru"], ["United States", "Peru"]),
        (["Georgia/l, Russia/l", "Georgia/l"], ["country", "state, United States"]),
        (
            [
                "Tom Reed/p|age=61|role=gang leader|affiliation=Halden Front, Alabama/l",
                "Tom Reed/p|age=34|role=disgraced finance chief|affiliation=Halden Front",
            ],
            ["mentioned with Alabama", "finance chief"],
        ),
    ],
)
def test_namesakes_are_described_in_harmless_words(
    tmp_path: Path, articles: list[str], expected: list[str | None]
) -> None:
    assert descriptions(Catalogue(tmp_path), *articles) == expected


def test_a_rejected_fact_describes_nobody(tmp_path: Path) -> None:
    catalogue, articles = Catalogue(tmp_path), articles_of(KEEPER, FINANCE)
    keeper = build(catalogue, articles).entities.filter(description="goalkeeper, Halden")["id"][0]
    entities = build(catalogue, articles, rejected=[("a00", keeper)]).entities
    assert entities.filter(id=keeper)["description"].to_list() == [None]


def test_the_larger_part_keeps_the_id_when_namesakes_are_found(tmp_path: Path) -> None:
    catalogue = Catalogue(tmp_path)
    plain = ["Tom Reed/p, Halden/t", "Tom Reed/p, Norvik Bank/o", "Tom Reed/p, Norvik Bank/o"]
    (old,) = build(catalogue, articles_of(*plain)).entities.filter(name="Tom Reed")["id"]
    built = build(catalogue, articles_of(*plain, KEEPER, KEEPER, KEEPER, FINANCE))
    assert built.entities.filter(id=old)["description"][0] == "finance director, Norvik Bank"


def test_an_ambiguous_name_lists_its_choices_with_their_descriptions() -> None:
    reed = {"name": "Tom Reed", "type": "Person", "aliases": []}
    rows = [reed | {"id": "e1", "description": "singer"}, reed | {"id": "e2", "description": None}]
    with pytest.raises(NewskgError, match=r"Tom Reed \(singer, e1\), Tom Reed \(Person, e2\)"):
        only_match("Tom Reed", lambda *_: rows)


def test_namesakes_are_told_apart_in_real_text(extracted: Callable[..., Extraction]) -> None:
    mentions = extracted(
        "Arsenal goalkeeper Tom Reed, 24, saved a penalty. The UK Treasury raised taxes.",
        "Norvik finance director Tom Reed, 58, resigned. The US Treasury sold bonds.",
    ).mentions
    reeds = mentions.filter(name="Tom Reed").select("role", "affiliation", "age").rows()
    assert reeds[0] == ("goalkeeper", "Arsenal", 24)
    named = group_mentions(mentions).filter(pl.col("name").str.contains("Reed|Treasury"))
    assert pattern(named["group"]) == "ABCD"
