"""Unwrapping and recasing, which must never move a character."""

import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kg_build.mentions.derive_spellings import spelling_lines
from kg_build.mentions.preprocessing import unwrap_lines
from kg_build.mentions.truecasing import ListedNames, truecase

LISTED = ListedNames()
PARAGRAPH = (
    "Ada Quill told the Halden Harbour Board on Monday that Norvik would leave. "
    "The Board asked Tom Reed, Ola Berg and Kari Dahl to find another tenant by June."
)


@pytest.mark.parametrize("width", [45, 60, 72, 80, 120])
def test_hard_wrapped_paragraphs_are_unwrapped(width: int) -> None:
    wrapped = textwrap.fill(PARAGRAPH, width)
    assert (
        unwrap_lines(f"Norvik leaves\n{wrapped}\n\n{wrapped}")
        == f"Norvik leaves\n{PARAGRAPH}\n\n{PARAGRAPH}"
    )


@pytest.mark.parametrize("text", [f"{PARAGRAPH}\n{PARAGRAPH}", "Ada Quill\nTom Reed\nOla Berg"])
def test_a_line_that_was_not_wrapped_keeps_its_break(text: str) -> None:
    assert unwrap_lines(text) == text


@pytest.mark.parametrize(
    ("headline", "expected"),
    [
        ("Norvik Buys Halden For $2bn", "Norvik buys Halden for $2bn"),
        ("NASA Picks New York Firm: Here's Why", "NASA picks New York firm: Here's why"),
        ("Fire Closes Halden County School", "Fire closes Halden County School"),
        ("Why The White House Fears The iPhone", "Why the White House fears the iPhone"),
        ("ADA QUILL'S FIRM DOESN'T FEAR THE FBI", "Ada Quill's firm doesn't fear the FBI"),
        ("U.S. SAYS ZX1603 FAILED IN OSLO", "U.S. says ZX1603 failed in Oslo"),
        ("HALDEN, Norway (AP) - It rained.", "Halden, Norway (AP) - It rained."),
    ],
)
def test_a_headline_is_put_in_sentence_case(headline: str, expected: str) -> None:
    assert truecase(headline, LISTED) == expected


@pytest.mark.parametrize(
    "text",
    [PARAGRAPH, "Ada Quill is at Norvik Bank.", "Halden Air Force Base, Md.", "NASA, FBI warn"],
)
def test_ordinary_text_is_left_as_it_is(text: str) -> None:
    assert truecase(text, LISTED) == text


def test_the_body_settles_which_words_of_its_headline_are_names() -> None:
    body = "\n\nShares in Ladder fell after it cut jobs."
    assert truecase("Profits At Ladder Fall", LISTED) == "Profits at ladder fall"
    assert truecase("Profits At Ladder Fall" + body, LISTED) == "Profits at Ladder fall" + body


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.lists(st.sampled_from([*"İßŉǅﬁ'’.-\n\r\t\xa0 ", " Buys", " THE", " White House", "A"])).map(
        "".join
    )
)
def test_no_character_moves(text: str) -> None:
    plain = truecase(unwrap_lines(text), LISTED)
    assert len(plain) == len(text)
    assert [letter.isspace() for letter in plain] == [letter.isspace() for letter in text]


def test_spellings_are_derived_from_word_probabilities() -> None:
    # e^-9 is 73% of e^-9 + e^-10, and 95% of e^-9 + e^-12.
    probabilities = {"bank": -9, "Bank": -10, "NASA": -9, "nasa": -12, "Halden": -9, "zzyx": -19}
    assert spelling_lines(probabilities) == ["2 bank", "9 NASA"]
