"""Offices, and how later facts and events end earlier relations."""

from datetime import UTC, datetime

import polars as pl
import pytest

from kg_build.standing import Standing, standing_tables
from kg_build.standing.changes import changes_that_happened, opened_facts
from kg_build.standing.titles import parse_title
from newsdata import graph_schema

TYPES = {
    "Person": ["Ada", "Tom", "Kari", "Tom Reed"],
    "Organization": ["Norvik", "Halden", "Brae", "Fjord Party", "Bergen FC", "England (team)"],
    "Place": ["Norway", "Kenya", "United Kingdom"],
}
ENTITIES = pl.DataFrame(
    [{"id": name, "name": name, "type": kind} for kind, names in TYPES.items() for name in names],
    graph_schema.ENTITIES,
)


def fact(text: str, month: int | None = None, **more) -> dict:
    """`text` is "subject|relation|object|office". Its article is of that month of 2024."""
    parts = [part or None for part in f"{text}|".split("|")]
    row = dict(zip(("subject_id", "relation", "object_id", "office"), parts, strict=False))
    return row | {"role": row["office"], "month": month, "former": False} | more


def event(text: str, month: int | None = None, **more) -> dict:
    """`text` is "actor|kind|target|detail"."""
    parts = [part or None for part in f"{text}|".split("|")]
    row = dict(zip(("actor_id", "kind", "target_id", "detail"), parts, strict=False))
    return row | {"month": month, "status": "happened", "actor_start": 0, "target_start": 9} | more


def standing(*rows: dict) -> Standing:
    """Each row is an article of its own, unless it has an `article_id`."""
    rows = tuple(
        {"id": f"{n}", "event_id": f"{n}", "article_id": f"a{n}", "sentence": f"Sentence {n}."}
        | {"confidence": 0.95}
        | row
        for n, row in enumerate(rows)
    )
    months = {row["article_id"]: row["month"] for row in rows}
    dates = [(a, month and datetime(2024, month, 15, tzinfo=UTC)) for a, month in months.items()]
    schema = graph_schema.select(graph_schema.ARTICLES, "id", "published_at")
    facts = pl.DataFrame([row for row in rows if "relation" in row], graph_schema.FACTS)
    reports = pl.DataFrame([row for row in rows if "kind" in row], graph_schema.REPORTS)
    changes = changes_that_happened(reports, reports.select("id", "status"))
    named = [
        {"article_id": row["article_id"], "entity_id": name}
        for row in rows
        for name in row.get("names", ())
    ]
    return standing_tables(
        pl.concat([facts, opened_facts(changes, facts)]).reverse(),
        changes,
        ENTITIES,
        pl.DataFrame(dates, schema, orient="row"),
        pl.LazyFrame(named, graph_schema.MENTION_EDGES),
    )


def described(name: str, row: dict) -> str:
    dates = f" {row['since'] or ''}..{row['until'] or ''}" if row["since"] or row["until"] else ""
    return f"{'former ' * row['former']}{name}{dates}"


def holdings(*rows: dict) -> dict[str, list[str]]:
    """Each office's holders. An office with no entity shows its holder in brackets."""
    found = standing(*rows)
    held = found.holdings.join(found.offices, left_on="office_id", right_on="id").sort("person_id")
    result: dict[str, list[str]] = {}
    for row in held.iter_rows(named=True):
        whose = row["entity_id"] or f"({row['person_id']})"
        result.setdefault(f"{whose} {row['name']}", []).append(described(row["person_id"], row))
    return result


def edges(*rows: dict) -> list[str]:
    return [
        described(f"{row['subject_id']} {row['relation']} {row['object_id']}", row)
        for row in standing(*rows).relations.iter_rows(named=True)
    ]


ADA, TOM = "Ada|LEADS|Norvik|CEO", "Tom|LEADS|Norvik|chief executive officer"


def ada(*months: int | None) -> list[dict]:
    return [fact(ADA, month) for month in months]


def test_spellings_of_one_title_have_one_key():
    same = [
        ("CEO", "acting Chief Executive Officer", "chief executive"),
        ("Gov.", "Governor"),
        ("Minister of Finance", "finance minister"),
        ("Secretary of State for Defence", "Defense Secretary"),
        ("chairwoman", "chair", "executive chairman"),
        ("Secretary of State",),
        ("deputy leader",),
        ("leader of",),
    ]
    keys = [{parse_title(text).key for text in texts} for texts in same]
    assert [len(each) for each in keys] == [1] * len(same)
    assert len(set.union(*keys)) == len(same)
    assert parse_title("and") is None


def test_an_edge_sums_up_its_facts():
    (edge,) = standing(
        fact("Ada|OWNS|Norvik", 1, confidence=0.6, share=10.0, article_id="a"),
        fact("Ada|OWNS|Norvik", 1, confidence=0.9, article_id="a"),
        fact("Ada|OWNS|Norvik", 2, confidence=0.7, share=30.0, role="owner"),
    ).relations.iter_rows(named=True)
    assert [edge[name] for name in ("confidence", "support", "share", "role")] == [
        0.9,
        2,
        30,
        "owner",
    ]
    assert (edge["first_seen"].month, edge["last_seen"].month) == (1, 2)


def test_a_boss_is_a_team_s_manager_and_a_party_s_leader_but_not_a_company_s_chief():
    assert holdings(
        fact("Ada|LEADS|Bergen FC|manager", 1),
        fact("Tom|LEADS|Bergen FC|boss", 2),
        fact("Ada|LEADS|Fjord Party|leader", 1),
        fact("Tom|LEADS|Fjord Party", 2),
        *ada(1),
        fact("Ada|LEADS|Norvik|boss", 1),
        fact("Tom|LEADS|Norvik|boss", 2),
        fact("Kari|LEADS|Norvik|chairman", 3),
        # A country has a team for each sport.
        fact("Ada|LEADS|England (team)|coach", 1),
        fact("Tom|LEADS|England (team)|coach", 2),
    ) == {
        "Bergen FC manager": ["former Ada", "Tom"],
        "Fjord Party leader": ["former Ada"],
        "Norvik chief executive": ["Ada"],
        "Norvik boss": ["Tom"],
        "Norvik chairman": ["Kari"],
        "England (team) coach": ["Ada", "Tom"],
    }


def test_a_bare_title_gets_its_country_only_from_evidence():
    assert holdings(
        fact("Ada|LEADS|Norway|Prime Minister", 1),
        fact("Ada|HOLDS||PM", 2, article_id="home", names=["Norway"]),
        fact("Kari|HOLDS||finance minister", 2, article_id="home"),
        fact("Ada|HOLDS||PM", 3, article_id="visit", names=["Norway", "Kenya"]),
        fact("Tom|HOLDS||Prime Minister", 3, article_id="visit"),
        fact("Tom|MEMBER_OF|Fjord Party|Prime Minister", 4),
        fact("Tom|HOLDS||Home Secretary", 1, former=True),
        fact("Kari|HOLDS||coach", 1),
        fact("Kari|HOLDS|Ada|chief of staff", 1),
        fact("Kari|HOLDS|Ada|finance minister", 1),
    ) == {
        "Ada chief of staff": ["Kari"],
        "Norway prime minister": ["Ada"],
        "Norway finance minister": ["Kari"],
        "United Kingdom prime minister": ["Tom"],
        "United Kingdom home secretary": ["former Tom"],
    }
    unknown = fact("Ada|HOLDS||Prime Minister", 1), fact("Tom|HOLDS||Prime Minister", 2)
    assert holdings(*unknown) == {"(Ada) prime minister": ["Ada"], "(Tom) prime minister": ["Tom"]}


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        # A later holder ends an earlier one, but one passing fact does not end three.
        ([*ada(1), fact(TOM, 2)], ["former Ada", "Tom"]),
        ([*ada(1, 2, 3), fact(TOM, 4)], ["Ada", "Tom"]),
        ([*ada(1, 2, 3), fact(TOM, 4), fact(TOM, 5)], ["former Ada", "Tom"]),
        ([*ada(1, 2, 4), fact(TOM, 3)], ["Ada"]),
        ([*ada(1, 2, 3), fact(ADA, 4, former=True)], ["Ada"]),
        ([*ada(1), fact(ADA, 2, former=True)], ["former Ada"]),
        ([*ada(2), fact(ADA, 1, former=True)], ["Ada"]),
        ([*ada(1, 3), fact(TOM, 2), fact(TOM, 4)], ["Ada", "Tom"]),
        ([fact(TOM, 1), fact("Tom Reed|LEADS|Norvik|CEO", 2)], ["Tom", "Tom Reed"]),
        # Events that happened do, and give the dates.
        (
            [*ada(1, 2, 3), event("Tom|appointment|Norvik|CEO", 4, date="2024-04-09")],
            ["former Ada ..2024-04-09", "Tom 2024-04-09.."],
        ),
        ([*ada(1), event("Tom|appointment|Norvik|CEO", 4, status="planned")], ["Ada"]),
        (
            [*ada(1, 2, 3, 5), event("Ada|departure|Norvik", 4, date="2024-04")],
            ["former Ada ..2024-04"],
        ),
        ([*ada(1), event("Ada|departure|Norvik|chairman", 4)], ["Ada"]),
        ([*ada(5, 6), event("Ada|departure|Norvik", 7, date="2001")], ["Ada"]),
        # Without articles' dates: the facts' own dates, then the weight of evidence.
        (
            [fact(ADA, since="1983"), fact(TOM, since="1994")],
            ["former Ada 1983..1994", "Tom 1994.."],
        ),
        ([*ada(None), fact(TOM)], ["Ada", "Tom"]),
        ([*ada(*[None] * 3), fact(TOM)], ["Ada"]),
        ([*ada(*[None] * 6), fact(TOM), fact(TOM)], ["Ada", "former Tom"]),
        ([*ada(None, None), fact(ADA, former=True)], ["Ada"]),
        ([*ada(*[None] * 6), *[fact(ADA, former=True)] * 2, fact(TOM)], ["former Ada", "Tom"]),
        ([*ada(None), event("Tom|appointment|Norvik|CEO")], ["former Ada", "Tom"]),
        ([*ada(*[None] * 3), event("Tom|appointment|Norvik|CEO")], ["Ada", "Tom"]),
    ],
)
def test_who_holds_an_office(rows, expected):
    assert holdings(*rows) == {"Norvik chief executive": expected}


def test_an_edge_ends_with_its_last_office_and_its_facts_stay_as_stated():
    both = fact(ADA, 1), fact("Ada|HOLDS|Norvik|chairman", 1), fact(TOM, 2)
    assert edges(*both) == ["Ada LEADS Norvik", "Tom LEADS Norvik"]
    found = standing(*both, fact("Kari|LEADS|Norvik|chair", 3))
    assert found.relations["subject_id", "former"].rows() == [
        ("Ada", True),
        ("Kari", False),
        ("Tom", False),
    ]
    assert not found.facts["former"].any()


def test_a_leader_who_resigns_stays_a_member():
    assert edges(
        fact("Ada|LEADS|Fjord Party|leader", 1, article_id="a"),
        fact("Ada|MEMBER_OF|Fjord Party", 1, article_id="a"),
        event("Ada|departure|", 1, article_id="a"),
    ) == ["former Ada LEADS Fjord Party", "Ada MEMBER_OF Fjord Party"]


def test_a_takeover_ends_the_parent_and_leaves_a_stake():
    same_sentence = {"article_id": "a", "sentence": "Brae bought Norvik's unit Halden."}
    assert edges(
        *[fact("Halden|SUBSIDIARY_OF|Norvik")] * 4,
        fact("Halden|SUBSIDIARY_OF|Norvik", **same_sentence),
        fact("Brae|OWNS|Halden", **same_sentence),
        event("Brae|acquisition|Halden"),
        fact("Bergen FC|OWNS|Halden", share=20.0),
        fact("Ada|OWNS|Halden", sentence="Ada has a stake in Halden."),
    ) == [
        "Ada OWNS Halden",
        "Bergen FC OWNS Halden",
        "Brae OWNS Halden",
        "former Halden SUBSIDIARY_OF Norvik",
    ]


def test_joint_owners_and_an_owner_s_owner_are_no_rivals():
    together = {"article_id": "a", "sentence": "Ada and Tom own Halden."}
    assert (
        not standing(
            fact("Ada|OWNS|Halden", 1, **together),
            fact("Tom|OWNS|Halden", 1, **together),
            fact("Tom|OWNS|Halden", 2),
            fact("Norvik|OWNS|Halden", 3),
            fact("Brae|OWNS|Halden", 4),
            fact("Brae|OWNS|Norvik", 4),
        )
        .relations["former"]
        .any()
    )


def test_a_user_s_own_holds_stays_a_relation_between_entities():
    assert edges(fact("Norvik|HOLDS|Halden")) == ["Norvik HOLDS Halden"]
