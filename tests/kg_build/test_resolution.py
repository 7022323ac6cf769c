"""Which mentions are one entity, from real text through the real pipeline."""

from collections.abc import Callable

import polars as pl
import pytest

from tests.kg_build.sample_articles import Extraction
from tests.kg_build.written_mentions import group_mentions, mentions_of

Grouped = Callable[..., pl.DataFrame]


@pytest.fixture
def grouped(extracted: Callable[..., Extraction]) -> Grouped:
    return lambda *texts: group_mentions(extracted(*texts).mentions)


def names_of(mentions: pl.DataFrame, part: str) -> list[str]:
    """The entity's name for each mention with `part` in it, in reading order."""
    found = mentions.filter(pl.col("text").str.contains(part)).sort("article_id", "field", "start")
    assert found["group"].n_unique() == found["group_name"].n_unique()
    return found["group_name"].to_list()


def count(mentions: pl.DataFrame, part: str) -> tuple[int, int]:
    """How many mentions have `part` in them, and how many entities those are."""
    found = mentions.filter(pl.col("text").str.contains(part))
    return found.height, found["group"].n_unique()


def test_company_suffixes_make_no_difference(grouped: Grouped) -> None:
    mentions = grouped(
        "Norvik reported a loss.", "She sued Norvik Inc. in May.", "Norvik Incorporated grew."
    )
    assert names_of(mentions, "Norvik") == ["Norvik"] * 3
    assert set(mentions["group_type"]) == {"Organization"}


def test_a_title_a_surname_and_a_possessive_are_the_person(grouped: Grouped) -> None:
    mentions = grouped("Ada Quill spoke. Ms. Quill was calm. Quill left, and Quill's aide stayed.")
    assert names_of(mentions, "Quill") == ["Ada Quill"] * 4
    assert set(mentions["group_type"]) == {"Person"}


def test_a_surname_stays_with_its_own_articles_person(grouped: Grouped) -> None:
    mentions = grouped("Ada Quill spoke. Quill left.", "Tom Quill sang. Quill bowed.")
    assert names_of(mentions, "Quill") == ["Ada Quill"] * 2 + ["Tom Quill"] * 2


def test_a_title_chooses_between_two_people_of_one_surname(grouped: Grouped) -> None:
    mentions = grouped("Tom Quill met Ada Quill. Mrs Quill spoke first, and Mr Quill agreed.")
    assert names_of(mentions, "Quill") == ["Tom Quill", "Ada Quill", "Ada Quill", "Tom Quill"]


def test_mrs_quill_is_not_the_only_man_of_that_name(grouped: Grouped) -> None:
    assert count(grouped("Tom Quill spoke, while Mrs Quill waited outside."), "Quill") == (2, 2)


def test_a_bare_surname_joins_nobody_without_evidence(grouped: Grouped) -> None:
    mentions = grouped("Ada Quill spoke.", "Mr Quill mends pipes.", "Mr Quill sells fish.")
    assert count(mentions, "Quill") == (3, 3)


def test_the_other_names_in_an_article_choose_a_bare_surnames_owner(grouped: Grouped) -> None:
    mentions = grouped(
        "Ada Quill runs Norvik Inc. with Ola Berg.",
        "Tom Quill sang in Lisbon.",
        "Ola Berg said that Dr Quill would leave Norvik Inc. soon.",
    )
    assert names_of(mentions, "Quill") == ["Ada Quill", "Tom Quill", "Ada Quill"]


def test_a_headlines_surname_means_the_person_in_the_news(grouped: Grouped) -> None:
    mentions = grouped(
        {"title": "Senator Ada Zorvath wins vote"}, {"title": "Sen. Zorvath promises tax cuts"}
    )
    assert names_of(mentions, "Zorvath") == ["Ada Zorvath"] * 2


def test_a_middle_initial_is_one_person_until_there_are_two(grouped: Grouped) -> None:
    texts = "Ada Quill spoke.", "Ada M. Quill spoke.", "Ada K. Quill spoke.", "Tom Quill Jr. spoke."
    assert count(grouped(*texts[:2]), "Quill") == (2, 1)
    assert count(grouped(*texts, "Tom Quill spoke."), "Quill") == (5, 5)


def test_an_acronym_defined_once_is_known_everywhere(grouped: Grouped) -> None:
    mentions = grouped(
        "The Federal Trade Commission (FTC) sued.",
        "The FTC lost.",
        "Ada Quill joined the FTC.",
        "A judge praised the F.T.C. in Ohio.",
    )
    assert names_of(mentions, "F") == ["Federal Trade Commission"] * 5


def test_an_acronym_with_two_meanings_goes_by_its_context(grouped: Grouped) -> None:
    mentions = grouped(
        "The Halden Port Authority (HPA) hired Ada Quill.",
        "The Health Planning Agency (HPA) hired Tom Reed.",
        "Tom Reed has left the HPA.",
    )
    assert names_of(mentions, "HPA")[-1] == "Health Planning Agency"


def test_an_acronym_of_ordinary_words_is_not_the_organization(grouped: Grouped) -> None:
    mentions = grouped(
        "The Halden Port Authority (HPA) met.", "They measured the heat pump angle (HPA) twice."
    )
    assert count(mentions, "HPA") == (2, 2)


@pytest.mark.parametrize(
    ("texts", "part"),
    [
        (("The ZX1603 was recalled.", "The ZX1605 was recalled."), "ZX"),
        (("North Korea warned South Korea.",), "Korea"),
        (("Michael Jordan scored twice.", "Jordan signed the treaty with Egypt."), "Jordan"),
        (("Michael Jordan flew to Jordan last week.",), "Jordan"),
        (("Ada Ford sued Ford Inc. last week.",), "Ford"),
        (("She was born in Portland, Maine.", "He was born in Portland, Oregon."), "Portland"),
        (("Norvik Bank lent money to Norvik Airlines.",), "Norvik"),
        (("The Bank of Lisbon opened in Lisbon.",), "Lisbon"),
        (("It rained in Wales.", "The Wales striker Tom Reed retired."), "Wales"),
    ],
)
def test_similar_names_stay_two(grouped: Grouped, texts: tuple[str, ...], part: str) -> None:
    assert count(grouped(*texts), part) == (2, 2)


def test_a_surname_that_is_a_country_goes_to_the_person_who_speaks(grouped: Grouped) -> None:
    mentions = grouped("Michael Jordan retired on Monday. Jordan said he was tired.")
    assert names_of(mentions, "Jordan") == ["Michael Jordan"] * 2


def test_a_company_is_one_whatever_the_recogniser_calls_it(
    extracted: Callable[..., Extraction],
) -> None:
    mentions = extracted("She joined Norvik.", "He left Norvik.").mentions.sort("article_id")
    labelled = mentions.with_columns(type=pl.Series(["Organization", "Person"]), probability=0.8)
    grouped = group_mentions(labelled)
    assert grouped.select("group_name", "group_type").unique().rows() == [
        ("Norvik", "Organization")
    ]
    assert grouped["group"].n_unique() == 1


def test_a_country_has_its_variants_and_its_adjective_but_not_its_people(grouped: Grouped) -> None:
    mentions = grouped("The U.S. and the UK met.", "American ships left Britain with two Britons.")
    expected = ["United States", "United Kingdom"] * 2 + ["Britons"]
    assert names_of(mentions, "") == expected


def test_a_short_name_is_the_organization_introduced_before_it(grouped: Grouped) -> None:
    mentions = grouped(
        "Norvik Marine Supply Ltd wrote to the Halden Fisheries Commission. "
        "Norvik said the Commission had not replied."
    )
    assert names_of(mentions, "") == ["Norvik Marine Supply Ltd", "Halden Fisheries Commission"] * 2


def test_a_name_that_stands_alone_in_many_articles_is_not_its_subsidiarys(grouped: Grouped) -> None:
    mentions = grouped(
        "Norvik Music Corp signed a band. Norvik shares rose.",
        "Norvik shares fell.",
        "Norvik employees went on strike.",
    )
    assert names_of(mentions, "Norvik") == ["Norvik Music Corp", "Norvik", "Norvik", "Norvik"]


def test_a_headline_in_any_case_names_the_bodys_entities(grouped: Grouped) -> None:
    body = "Ada Quill has left Norvik Inc. for the U.S. after a year."
    titles = "Quill Quits Norvik For US Job", "QUILL QUITS NORVIK FOR U.S. JOB\n"
    mentions = grouped(*({"title": title, "body": body} for title in titles))
    assert names_of(mentions, "") == ["Ada Quill", "Norvik Inc.", "United States"] * 4


def test_a_name_that_always_ends_in_a_possessive_keeps_it(grouped: Grouped) -> None:
    texts = [f"The retailer Zorvath's {verb}." for verb in ("grew", "shrank", "closed")]
    assert names_of(grouped(*texts), "Zorvath") == ["Zorvath's"] * 3


def test_the_publishers_qids_part_and_join(grouped: Grouped) -> None:
    def article(name: str, qid: str) -> dict[str, object]:
        note = {"field": "title", "start": 0, "end": len(name), "qid": qid, "type": "Person"}
        return {"title": f"{name} resigns", "annotations": [note | {"label": None}]}

    mentions = grouped(
        article("Ada Quill", "Q1"), article("Ada Quill", "Q2"), article("Ada Reed", "Q2")
    )
    first, second, third = mentions.sort("article_id")["group"]
    assert first != second == third


def test_a_genitive_with_no_apostrophe_joins_its_name_in_danish_alone() -> None:
    mentions = mentions_of({"a": ["Norviks/o"], "b": ["Norvik/o"]})
    danish = group_mentions(mentions.with_columns(language=pl.lit("da")))
    assert danish["group_name"].to_list() == ["Norvik", "Norvik"]
    assert group_mentions(mentions)["group"].n_unique() == 2


def test_fame_does_not_win_a_surname_from_an_article_about_other_things() -> None:
    articles = {f"n{number}": ["Tom Quill/p", "Norvik/o"] for number in range(30)}
    articles |= {"x": ["Quill/p/mr", "Halden Plumbing/o"], "y": ["Quill/p/mr", "Norvik/o"]}
    bare = group_mentions(mentions_of(articles)).filter(name="Quill").sort("article_id")
    assert bare["group_name"].to_list() == ["Quill", "Tom Quill"]


@pytest.mark.parametrize(
    ("articles", "groups"),
    [
        ([["US Harbour Safety Board/o"], ["Harbour Safety Board/o"]], 1),
        ([["US Harbour Board/o"], ["UK Harbour Board/o"], ["Harbour Board/o"]], 3),
        (
            [
                ["Liberal Democrats/g"],
                ["Liberal Democrats/g"],
                ["Liberal Democrats/g"],
                ["Lib Dem/o"],
            ],
            1,
        ),
        ([["Halden Port Authority/o"]] * 9 + [["HPA/o"]], 2),
        ([["Halden Port Authority/o", "Ada Quill/p"], ["HPA/o", "Ada Quill/p"]], 2),
        ([["Halden Parliament/o", "Parliament/o"]] * 9 + [["Parliament/o"]], 2),
    ],
    ids=["one country's", "two countries'", "clipped", "initials alone", "in company", "generic"],
)
def test_a_name_that_its_article_leaves_open(articles: list[list[str]], groups: int) -> None:
    mentions = mentions_of({str(number): names for number, names in enumerate(articles)})
    assert group_mentions(mentions)["group"].n_unique() == groups


def test_a_surname_mistaken_for_a_company_still_joins_no_strangers() -> None:
    mentions = mentions_of({"a": ["Ada Quill/p", "Quill/p"], "b": ["Quill/o"], "c": ["Quill/o"]})
    assert group_mentions(mentions)["group"].n_unique() == 3


def test_a_bare_name_goes_to_the_founder_or_the_company_by_its_own_words(grouped: Grouped) -> None:
    mentions = grouped("Ada Reed founded Reed LP. Reed employs Tom Quill. Reed was born in Oslo.")
    assert names_of(mentions, "Reed") == ["Ada Reed", "Reed LP", "Reed LP", "Ada Reed"]


def test_a_founder_is_not_the_company_with_his_whole_name(grouped: Grouped) -> None:
    mentions = grouped("Tom Reed founded the Tom Reed Company. Reed died. Reed cut its prices.")
    assert names_of(mentions, "Reed") == ["Tom Reed", "Tom Reed Company"] * 2
    assert mentions.sort("start")["group_type"][:2].to_list() == ["Person", "Organization"]


def test_what_people_post_on_is_no_person(grouped: Grouped) -> None:
    mentions = grouped("Ada Quill posted on Instagram. Her Twitter account was silent.")
    person, *sites = mentions.sort("start")["group_type"]
    assert (person, len(sites)) == ("Person", 2)
    assert set(sites) <= {"Organization", "Product"}


@pytest.mark.parametrize(
    "articles",
    [
        {"a": ["NVK Partners/o", "NP/o"]},
        {
            "a": ["Norvik Partners/o", "Halden/l", "Ada Quill/p"],
            "b": ["NP/o", "Halden/l", "Ada Quill/p"],
        },
    ],
)
def test_two_letters_are_not_joined_to_a_name_that_happens_to_fit(articles) -> None:
    assert count(group_mentions(mentions_of(articles)), "^N") == (2, 2)


def test_al_alone_makes_no_name_a_persons(grouped: Grouped) -> None:
    mentions = grouped("Al Qaeda claimed the attack on Monday.", "Al Gore lost the election.")
    types = dict(mentions.select("text", "group_type").rows())
    assert types == {"Al Qaeda": "Organization", "Al Gore": "Person"}


@pytest.mark.parametrize(
    "text", ["Ada Quill was born in Leeds.", "Tom Reed, 54, of Leeds, saw the fire."]
)
def test_a_home_town_that_looks_like_a_team_is_a_place(grouped: Grouped, text: str) -> None:
    assert grouped(text).filter(text="Leeds")["group_type"].to_list() == ["Place"]
    beside_the_club = grouped(text, "Leeds striker Ola Berg scored.").filter(text="Leeds")
    assert beside_the_club.sort("article_id")["group_type"].to_list() == ["Place", "Organization"]
