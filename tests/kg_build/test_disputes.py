"""A fact that one article states against many."""

from datetime import UTC, datetime

import polars as pl
import pytest

from kg_build.disputes import undisputed

TYPES = {
    "Person": ["Ada", "Tom", "Kari"],
    "Organization": ["Norvik", "Halden", "Fjord Party", "Hill Party"],
    "Place": ["Norway", "Kenya", "Bergen"],
}
ENTITIES = pl.DataFrame(
    [(name, name, kind) for kind, names in TYPES.items() for name in names],
    schema=["id", "name", "type"],
    orient="row",
)


def survives(usual: str, odd: str, *, many: int = 5, odd_days: tuple = (None,)) -> bool:
    """Facts are "subject|relation|object|office". The usual one is stated from March 1 on."""
    stated = [(usual, day) for day in range(1, many + 1)] + [(odd, day) for day in odd_days]
    columns = "subject_id", "relation", "object_id", "office_id"
    rows = [
        dict(zip(columns, f"{fact}|".split("|"), strict=False))
        | {"id": str(number), "article_id": str(number), "former": fact.endswith("former")}
        | {"published_at": day and datetime(2025, 3, day, tzinfo=UTC)}
        for number, (fact, day) in enumerate(stated)
    ]
    facts = pl.DataFrame(rows).with_columns(pl.col("office_id").replace("", None))
    kept = undisputed(facts.drop("published_at"), ENTITIES, facts.select("id", "published_at"))
    assert kept["id"].to_list()[:many] == facts["id"].to_list()[:many]
    return len(kept) == len(facts)


@pytest.mark.parametrize(
    ("usual", "odd"),
    [
        ("Ada|LEADS|Fjord Party", "Ada|LEADS|Hill Party"),
        ("Ada|LEADS|Norvik|chief executive", "Tom|LEADS|Norvik"),
        ("Ada|MEMBER_OF|Fjord Party", "Ada|MEMBER_OF|Hill Party"),
        ("Ada|BORN_IN|Norway", "Ada|BORN_IN|Kenya"),
        ("Norvik|BASED_IN|Norway", "Norvik|BASED_IN|Kenya"),
        ("Ada|SPOUSE_OF|Tom", "Kari|SPOUSE_OF|Tom"),
    ],
)
def test_one_article_against_many_gives_no_fact_and_two_do(usual: str, odd: str) -> None:
    assert not survives(usual, odd)
    assert not survives(usual, odd, odd_days=(3,))
    assert survives(usual, odd, odd_days=(2, 3))
    assert survives(usual, odd, many=2)


@pytest.mark.parametrize(
    ("usual", "odd"),
    [
        ("Ada|LEADS|Norvik|chief executive", "Tom|LEADS|Norvik|chairman"),
        ("Ada|LEADS|Norvik", "Tom|LEADS|Norvik|former"),
        ("Ada|LEADS|Norway", "Ada|LEADS|Fjord Party"),
        ("Ada|BORN_IN|Norway", "Ada|BORN_IN|Bergen"),
        ("Ada|MEMBER_OF|Norvik", "Ada|MEMBER_OF|Halden"),
        ("Ada|WORKS_FOR|Norvik", "Ada|WORKS_FOR|Halden"),
    ],
)
def test_facts_that_can_both_hold_are_kept(usual: str, odd: str) -> None:
    assert survives(usual, odd)


def test_the_newest_article_may_report_a_successor_but_not_another_birthplace() -> None:
    assert survives("Ada|LEADS|Norvik", "Tom|LEADS|Norvik", odd_days=(20,))
    assert not survives("Ada|BORN_IN|Norway", "Ada|BORN_IN|Kenya", odd_days=(20,))
