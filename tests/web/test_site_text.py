"""How an article's text is set."""

from types import SimpleNamespace

import pytest

from newskg.web.site.articles import (
    headline_and_body,
    link_entities,
    paragraphs,
    shortened,
    typeset,
)

ADA = {"id": "ada", "names": ["Ada Quill", "Quill"]}


def article(title=None, abstract=None, body=None):
    return SimpleNamespace(title=title, abstract=abstract, body=body, paywalled=None)


def marked(runs):
    return "".join(f"[{text}|{entity}]" if entity else text for text, entity in runs)


@pytest.mark.parametrize(
    ("text", "entities", "expected"),
    [
        ("Ada Quill spoke. Quill left.", [ADA], "[Ada Quill|ada] spoke. Quill left."),
        ("Quills and Quill's", [ADA], "Quills and [Quill|ada]'s"),
        ("Quill met Tom Quill", [ADA, {"id": "tom", "names": ["Tom Quill", "Quill"]}],
         "Quill met [Tom Quill|tom]"),
        ("New York Times, York", [{"id": "y", "names": ["York"]},
                                  {"id": "t", "names": ["New York Times"]}],
         "[New York Times|t], [York|y]"),
        ("She writes C++ (well).", [{"id": "c", "names": ["C++"]}], "She writes [C++|c] (well)."),
        ("他在北京工作", [{"id": "b", "names": ["北京"]}], "他在[北京|b]工作"),
        ("Nobody", [], "Nobody"),
    ],
)  # fmt: skip
def test_the_first_whole_and_unambiguous_mention_is_the_link(text, entities, expected):
    assert marked(link_entities([text], entities)[0]) == expected


def test_a_title_carries_links_only_when_it_is_all_the_text():
    assert marked(typeset(article("Quill resigns"), [ADA]).headline) == "[Quill|ada] resigns"
    text = typeset(article("Quill resigns", body="Ada Quill has gone."), [ADA])
    assert marked(text.headline) == "Quill resigns"
    assert marked(text.body[0]) == "[Ada Quill|ada] has gone."


def test_an_abstract_that_only_repeats_the_opening_is_not_printed_twice():
    body = "The port is closed. Ferries wait."
    assert typeset(article("Storm", "The port is…", body), []).standfirst == []
    assert marked(typeset(article("Storm", "No ferries.", body), []).standfirst[0]) == "No ferries."


@pytest.mark.parametrize(
    ("body", "headline", "rest"),
    [
        ("Mr. Lund of Norvik Inc. Oslo resigned. He is 60.",
         "Mr. Lund of Norvik Inc. Oslo resigned.", "He is 60."),
        ("A first line\nAnd a second.", "A first line", "And a second."),
        ("word " * 80, "", "word " * 80),
    ],
)  # fmt: skip
def test_a_short_first_sentence_stands_in_for_a_missing_title(body, headline, rest):
    assert headline_and_body(article(body=body)) == (headline, rest)


def test_wrapped_lines_stay_in_their_paragraph():
    assert paragraphs("one\ntwo\r\n\r\nthree\n") == ["one\ntwo", "three"]
    assert paragraphs("one\ntwo") == ["one", "two"]


def test_long_text_is_cut_after_a_sentence_or_a_word_if_there_is_one():
    assert shortened("The port closed. Then Mr. Lund came home.", 30) == "The port closed."
    assert shortened("one two, three", 11) == "one two…"
    assert shortened("a " + "x" * 30, 10) == "a xxxxxxxx…"
    assert shortened("one\n two", 11) == "one two"
