from pathlib import Path

import pytest

from kg_build.rules import Rules, parse_rules
from newsdata.errors import NewskgError


def read(folder: Path, text: str) -> Rules:
    (folder / "rules.toml").write_text(text, encoding="utf-8")
    return parse_rules((folder / "rules.toml").read_bytes(), folder / "rules.toml")


def test_a_missing_file_gives_no_rules(tmp_path: Path) -> None:
    assert parse_rules(None, tmp_path / "rules.toml") == Rules()


def test_a_file_as_people_type_it_is_read(tmp_path: Path) -> None:
    text = '\ufeff[names]\n" Blue  Fjord" = "organization"\n[relations.BACKS]\nverbs = "Invest in"'
    rules = read(tmp_path, text)
    assert rules.names == {"Blue Fjord": "Organization"}
    assert rules.relations["BACKS"].verbs == ["invest in"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[names", "not valid TOML"),
        ("[relation.BACKS]", "Unknown key 'relation'. Did you mean 'relations'?"),
        ('[relations.BACKS]\nverb = ["back"]', "relations.BACKS: Unknown key 'verb'"),
        ('[names]\nNorvik = "Organisation"', "Did you mean 'Organization'?"),
        ('[names]\nNorvik.com = "Organization"', "in quotes"),
        ('[names]\n" " = "Person"', "A name is empty"),
        ('[relations.backs]\nverbs = ["back"]', "'backs' cannot name a relation"),
        ('[relations."A]->(b"]\nverbs = ["back"]', "cannot name a relation"),
        ('[relations.MENTIONS]\nverbs = ["mention"]', "The graph uses MENTIONS"),
        ('[relations.BACKS]\nverbs = ["back"]\ninverse = "STATES"', "The graph uses STATES"),
        ("[relations.BACKS]\nsymmetric = true", "Nothing states BACKS"),
        ('[relations.BACKS]\nverbs = [""]', "must have 1 to 4 words"),
        ('[relations.BACKS]\nverbs = ["back"]\nconfidence = 70', "less than or equal to 1"),
        ('[relations.A]\nverbs = ["back"]\nsymmetric = true\ninverse = "B"', "its own inverse"),
    ],
)
def test_a_mistake_is_named(tmp_path: Path, text: str, message: str) -> None:
    with pytest.raises(NewskgError, match=r"rules\.toml") as error:
        read(tmp_path, text)
    assert message in str(error.value)
