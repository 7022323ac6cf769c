"""Which entity comes first for a typed name."""

import polars as pl
import pytest

from newskg.entity_search import NameIndex

ENTITIES = [
    ("Tom Harlow", ["Harlow"], 160),
    ("Ines Harlow", ["Harlow"], 4),
    ("Harlo", [], 1),
    ("Norvasoft", [], 70),
    ("Norvasoft Mail", [], 90),
    ("Orak", [], 90),
    ("Oran", [], 20),
    ("Oraclia Benn", [], 2),
    ("Mikhail Khorsakovsky", ["Khorsakovsky"], 9),
    ("General Turbines", [], 5),
    ("Halden Turbines", ["Turbines"], 12),
    ("United Fjords", ["U.F."], 300),
    ("Søren O’Brien", [], 1),
    ("C++", [], 1),
    ("Vitamin C", ["C"], 9),
    ("北京大学", [], 1),
]


@pytest.fixture(scope="module")
def index():
    entities = pl.DataFrame(ENTITIES, ["name", "aliases", "articles"], orient="row")
    return NameIndex(entities.with_columns(id="name"))


@pytest.mark.parametrize(
    ("typed", "first", "guessed"),
    [
        ("Nrovasoft", "Norvasoft", True),
        ("Halrow", "Tom Harlow", True),
        ("Orac", "Orak", True),
        ("Korsakovski", "Mikhail Khorsakovsky", True),
        ("Ines Halrow", "Ines Harlow", True),
        ("Mr Harlow", "Tom Harlow", False),
        ("Prime Minister Harlow", "Tom Harlow", False),
        ("Harlow, Ines", "Ines Harlow", False),
        ("Norvasoft Corp.", "Norvasoft", False),
        ("Norva soft", "Norvasoft", False),
        ("General Turbines", "General Turbines", False),
        ("Harlo", "Harlo", False),
        ("harl", "Tom Harlow", False),
        ("uf", "United Fjords", False),
        ("soren obrien", "Søren O’Brien", False),
        ("c++", "C++", False),
        ("大学", "北京大学", False),
    ],
)
def test_the_obvious_entity_is_first(index, typed, first, guessed):
    best = index.search(typed, 1)[0]
    assert (best["name"], best["guessed"]) == (first, guessed)


@pytest.mark.parametrize(
    ("typed", "names"),
    [("Oran", ["Oran"]), ("Zelda Harlow", []), ("xq", []), (" (", []), ("c " * 999, [])],
    ids=["rightly spelt", "another person", "short", "no letters", "long"],
)
def test_nothing_is_guessed_without_need(index, typed, names):
    assert [row["name"] for row in index.search(typed, 9)] == names


def test_two_letters_match_only_the_start_of_a_word(index):
    assert [row["name"] for row in index.search("O.R.", 9)] == ["Orak", "Oran", "Oraclia Benn"]
