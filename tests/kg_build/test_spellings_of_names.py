"""One name stays one entity however it was garbled, and two things with one name stay two."""

from collections.abc import Callable

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kg_build.mentions.preprocessing import RepairedText
from tests.kg_build.sample_articles import Extraction
from tests.kg_build.written_mentions import group_mentions

Named = Callable[..., list[str]]


@pytest.fixture
def named(extracted: Callable[..., Extraction]) -> Named:
    """For each mention with `part` in it, its entity's name. Namesakes are numbered."""

    def run(part: str, *texts: str) -> list[str]:
        mentions = group_mentions(extracted(*texts).mentions).sort("article_id", "start")
        found = mentions.filter(pl.col("text").str.contains(part))
        nth = pl.int_range(pl.len()).over("group_name")
        groups = found.unique("group", maintain_order=True).select("group", nth=nth)
        rows = found.join(groups, on="group", maintain_order="left").select("group_name", "nth")
        return [f"{name} {nth + 1}" if nth else name for name, nth in rows.iter_rows()]

    return run


def test_stray_characters_change_neither_entities_nor_facts(
    extracted: Callable[..., Extraction],
) -> None:
    spellings = [
        "René Halvorsen",
        "Re\xadné Hal\xadvor\xadsen",
        "René \u2060Halvor\u200bsen",
        "Ren&#233; Halvorsen",
        "Ren&amp;eacute; Hal&shy;vorsen",
        "RenÃ© Halvorsen",
    ]
    texts = [f"It&rsquo;s late. \ufeff{name}\u200c works for Sie\xadmens." for name in spellings]
    found = extracted(*texts)
    mentions = group_mentions(found.mentions).sort("article_id", "start")
    assert mentions["group_name"].to_list() == ["René Halvorsen", "Siemens"] * len(texts)
    assert mentions["group"].n_unique() == 2
    for text, name, fact in zip(texts, spellings, found.facts.iter_rows(named=True), strict=True):
        assert text[fact["subject_start"] : fact["subject_end"]] == name
        assert text[fact["object_start"] : fact["object_end"]] == "Sie\xadmens"
        assert fact["sentence"] == text[text.index(name) :]


def test_an_annotation_after_a_stray_character_keeps_its_name(
    extracted: Callable[..., Extraction],
) -> None:
    title = "Caf&eacute; own\xader praises blue fjord today"
    start = title.index("blue")
    note = {"field": "title", "start": start, "end": start + 10, "qid": "Q1", "type": "Product"}
    mentions = extracted({"title": title, "annotations": [note | {"label": None}]}).mentions
    assert mentions.filter(qid="Q1").select("start", "text").rows() == [(start, "blue fjord")]


def test_a_garbled_apostrophe_is_no_part_of_a_name(named: Named) -> None:
    marks = "&#191;", "¿", "â€™", "&#8217;", "\ufffd", "\x92", "´"
    texts = [f"Tom Reed spoke. Mr Reed{mark}s plan failed." for mark in marks]
    assert named("Reed", *texts) == ["Tom Reed"] * 2 * len(marks)


@pytest.mark.parametrize(
    "text", ["São João, “Århus” and Žižek’s café…", "AT&T; R&D", "¿Qué? ¡Sí!", "می\u200cروم"]
)
def test_sound_text_is_left_as_it_is(text: str) -> None:
    assert RepairedText(text).text == text


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.sampled_from(["a", " ", "\xad", "\u200b", "&eacute;", "&shy;", "&#233;"])))
def test_each_repaired_character_leads_back_to_its_stored_text(parts: list[str]) -> None:
    stored = "".join(parts)
    repaired = RepairedText(stored)
    spans = [repaired.stored_span(at, at + 1) for at in range(len(repaired.text))]
    visible = [part for part in parts if part not in ("\xad", "\u200b", "&shy;")]
    assert [stored[start:end] for start, end in spans] == visible


@pytest.mark.parametrize(
    ("part", "texts", "expected"),
    [
        ("Harrigan", ["She ate at Harrigan's.", "Harrigan's sales rose."], ["Harrigan's"] * 2),
        ("Dunmore", ["Dunmore’s said it would close. Dunmore’s staff wept."], ["Dunmore's"] * 2),
        ("Lloyd", ["The Lloyd's market lost money."], ["Lloyd's"]),
        ("Lloyd", ["Tom Lloyd scored. Lloyd's goal won the match."], ["Tom Lloyd"] * 2),
        ("Dunmore", ["Ada Dunmore shops at Dunmore's."], ["Ada Dunmore", "Dunmore's"]),
        (
            "Siemens",
            ["Siemens's sales rose. Siemens's boss and Siemens's staff smiled."],
            ["Siemens"] * 3,
        ),
        ("Blair", ["Blair's speech was long. A friend of Blair's said so."], ["Blair"] * 2),
        (
            "Blair",
            ["Tony Blair spoke. Reed's plan failed but Blair's was better."],
            ["Tony Blair"] * 2,
        ),
    ],
)
def test_a_name_keeps_its_s_only_where_that_possesses_nothing(
    named: Named, part: str, texts: list[str], expected: list[str]
) -> None:
    assert named(part, *texts) == expected


POLICE = "The Halden Federal Police (HFP) arrested Tom Reed in Norway."


@pytest.mark.parametrize(
    ("text", "joins"),
    [
        ("The HFP has charged a man.", True),
        ("HFP said Tom Reed had met Ada Quill, Ola Berg and Kari Dahl in Ohio.", True),
        ("A roof fell in, a witness told the HFP news agency.", False),
        ("A witness in Norway told HFP that a roof fell in.", False),
        ("HFP hired Ada Quill, Ola Berg and Kari Dahl from Siemens in Kenya.", False),
    ],
)
def test_an_acronym_takes_its_definition_only_where_the_article_allows(
    named: Named, text: str, joins: bool
) -> None:
    assert named("HFP", POLICE, text)[-1] == ("Halden Federal Police" if joins else "HFP")


def test_an_acronym_with_a_second_meaning_needs_shared_names(named: Named) -> None:
    texts = POLICE, "She told the HFP news agency.", "HFP gave no toll.", "The HFP held Tom Reed."
    assert named("HFP", *texts)[1:] == ["HFP", "HFP", "Halden Federal Police"]


def test_the_plural_of_an_acronym_is_not_a_longer_acronym(named: Named) -> None:
    texts = "Norvik Data Services (NDS) grew.", "The bank issued NDs to its staff."
    assert "Norvik Data Services" not in named("ND", *texts)[1:]


def test_the_people_of_a_town_are_not_a_people(extracted: Callable[..., Extraction]) -> None:
    texts = (
        "Valencia striker Tom Reed scored twice.",
        "Ada Quill said that the Valencia people had made an offer.",
        "Anna Lund was born in the city of Valencia and lives in Valencia.",
    )
    mentions = group_mentions(extracted(*texts).mentions).filter(text="Valencia")
    assert mentions["article_id"].n_unique() == 3
    assert "Group" not in mentions["group_type"].to_list()


def test_a_people_is_not_the_club_of_the_same_name(
    named: Named, extracted: Callable[..., Extraction]
) -> None:
    texts = (
        "Roma striker Tom Reed scored twice.",
        "Ada Quill said the law was unfair to Roma people in Slovakia.",
        "Tom Reed has left Roma.",
    )
    assert named("Roma", *texts) == ["Roma", "Roma 2", "Roma"]
    mentions = group_mentions(extracted(*texts).mentions).filter(text="Roma").sort("article_id")
    assert mentions["group_type"].to_list() == ["Organization", "Group", "Organization"]
