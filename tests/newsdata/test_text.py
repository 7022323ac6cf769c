"""Folded texts are stored, so a change in any of these results needs a migration."""

import polars as pl
import pytest

from newsdata import text

NAME = " Zoë  O’Neil-Straße ﬁ ＡT&T कि"


@pytest.mark.parametrize(
    ("fold", "expected"),
    [
        (text.strip_accents, " Zoe  O’Neil-Straße fi AT&T कि"),
        (text.fold, "zoe o'neil-strasse fi at&t कि"),
        (text.fold_case, "zoë  o’neil-strasse fi ａt&t कि"),
    ],
)
def test_a_text_is_folded_as_it_was_stored(fold, expected):
    assert fold(NAME) == expected


@pytest.mark.parametrize(
    ("fold", "expected"),
    [
        (text.strip_accents_column, " Zoe  O’Neil-Straße fi AT&T कि"),
        (text.lower_column, " zoë  o’neil-straße fi at&t कि"),
        (text.name_words_column, " zoe oneil strasse fi at&t कि "),
    ],
)
def test_a_column_is_folded_as_it_was_stored(fold, expected):
    assert pl.select(fold(pl.lit(NAME))).item() == expected
