"""From reports to events, and rejecting them."""

import random
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

from kg_build.curation import reject, without_rejected
from kg_build.events.curation import forget_articles, prepare_rejection
from kg_build.events.kinds import KINDS
from kg_build.events.nodes import assemble_events
from kg_build.events.rows import PARSED_REPORT
from kg_build.record import REJECTED_REPORTS
from kg_build.tables import BuildOutput, table_path
from newsdata import graph_schema
from newsdata.decisions import list_decisions, undo
from newsdata.files import new_version
from newsdata.ontology import EVENT_KINDS
from newskg import Workspace

TYPES = {"Quill": "Person", "Reed": "Person", "Oslo": "Place"}
TYPES |= dict.fromkeys(["Norvik", "Halden", "Fjord", "Rovers", "United"], "Organization")
ENTITIES = pl.DataFrame({"id": list(TYPES), "name": list(TYPES), "type": list(TYPES.values())})
SCHEMA = PARSED_REPORT | dict.fromkeys(
    ["id", "article_id", "actor_id", "target_id", "place_id"], pl.String
)
WEDNESDAY = datetime(2004, 12, 1, 12, tzinfo=UTC)


def report(article, kind, actor, target, status="happened", position=0, **more):
    """An article named by a number appeared that many days after WEDNESDAY. Others have no date."""
    key = f"{article} {kind} {actor} {target} {position}"
    row = {"id": key, "article_id": str(article), "field": "body", "position": position}
    row |= {"kind": kind, "status": status, "actor_id": actor, "target_id": target}
    row |= dict.fromkeys(["coming", "headline", "another"], False)
    return row | {"sentence": key.upper(), "confidence": 0.9, "people": 2} | more


def assembled(*rows, decisions=()):
    ids = sorted({row["article_id"] for row in rows})
    times = [None if one.isalpha() else WEDNESDAY + timedelta(int(one)) for one in ids]
    schema = graph_schema.select(graph_schema.ARTICLES, "id", "published_at")
    articles = pl.DataFrame({"id": ids, "published_at": times}, schema)
    return assemble_events(pl.DataFrame(list(rows), SCHEMA), ENTITIES, articles, decisions)


def dollars(amount):
    return {"amount": amount, "currency": "USD"}


BID = [
    report(0, "acquisition", "Norvik", "Halden", "planned", date_text="Monday", **dollars(5e6)),
    report(20, "acquisition", "Norvik", "Halden", "denied"),
    report(90, "acquisition", "Norvik", "Halden", "planned", **dollars(7e6)),
    report(200, "acquisition", "Norvik", "Halden", date_text="Friday"),
]


def test_every_kind_is_described():
    assert tuple(KINDS) == EVENT_KINDS


def test_no_reports_give_empty_tables():
    events, reports, _ = assembled()
    assert (events.schema, reports.schema) == (graph_schema.EVENTS, graph_schema.REPORTS)


def test_a_bid_is_one_event_whose_reports_show_its_course():
    events, reports, _ = assembled(*BID)
    # Day 200 is Sunday, 19 June 2005.
    assert events["status", "date", "amount", "support"].rows() == [
        ("happened", "2005-06-17", 7e6, 4)
    ]
    course = dict(reports["article_id", "status"].rows())
    assert course == {"0": "planned", "20": "denied", "90": "planned", "200": "happened"}


def test_a_later_article_keeps_the_id():
    assert assembled(*BID).events["id"].equals(assembled(BID[0]).events["id"])


def test_among_undated_reports_one_stray_does_not_complete_a_takeover():
    bids = [report(article, "acquisition", "Norvik", "Halden", "planned") for article in "abcd"]
    done = [report(article, "acquisition", "Norvik", "Halden") for article in "xyz"]
    assert assembled(*bids, done[0]).events["status"].to_list() == ["planned"]
    assert assembled(*bids, *done).events["status"].to_list() == ["happened"]


MATCH, BOMB = ("victory", "Rovers", "United"), ("attack", None, "Oslo")
RESULTS, CRITICISM = ("results", "Norvik", None), ("criticism", "Quill", "Reed")
BOMBED = "A car bomb killed 12 people outside a police station in Oslo."
ONE_EVENT = {
    "a match on two days": [report(0, *MATCH), report(1, *MATCH)],
    "a score from either side": [
        report("a", *MATCH, detail="2-1"),
        report("b", *MATCH, detail="1-2"),
    ],
    "a deal in either order": [
        report(0, "deal", "Norvik", "Fjord"),
        report(5, "deal", "Fjord", "Norvik"),
    ],
    "a merger from either side": [
        report(0, "acquisition", "Norvik", "Halden", sentence="Norvik merged with Halden."),
        report(1, "acquisition", "Halden", "Norvik", sentence="Halden merged with Norvik."),
    ],
    "an undated death": [report(one, "death", None, "Reed") for one in "ab"],
    "one account of a bomb": [report(day, *BOMB, sentence=BOMBED) for day in (0, 1)],
    "a look back at a takeover": [BID[3], report(2000, "acquisition", "Norvik", "Halden")],
    "a departure without its firm": [
        report(0, "departure", "Quill", "Norvik", "planned"),
        report(30, "departure", "Quill", None),
    ],
}
TWO_EVENTS = {
    "two matches": [report(0, *MATCH), report(100, *MATCH)],
    "two scores": [report(0, *MATCH, detail="2-1"), report(1, *MATCH, detail="3-0")],
    "two undated matches": [report("a", *MATCH), report("b", *MATCH)],
    "a look back at another match": [report(0, *MATCH), report(1, *MATCH, date_text="2001")],
    "two quarters": [report(0, *RESULTS), report(91, *RESULTS)],
    "results and a forecast": [report(0, *RESULTS), report(0, *RESULTS, "planned", 50)],
    "two bombs in a town": [report(0, *BOMB, sentence=BOMBED), report(1, *BOMB)],
    "a second bomb": [report(0, *BOMB), report(0, *BOMB, position=50, another=True)],
    "two criticisms": [report(0, *CRITICISM), report(60, *CRITICISM)],
    "rival bids": [BID[0], report(1, "acquisition", "Fjord", "Halden", "planned")],
    "a counter-bid": [BID[0], report(1, "acquisition", "Halden", "Norvik", "planned")],
    "two prizes": [report(one, "award", "Quill", None, detail="best actress") for one in "ab"],
    "a sale to someone": [BID[0], report(9, "acquisition", None, "Halden")],
    "two posts": [
        report(0, "appointment", "Quill", "Norvik", detail="finance director"),
        report(9, "appointment", "Quill", "Norvik", detail="chairman"),
    ],
    "an attack and an accusation": [
        report(0, "attack", "Quill", "Reed", "alleged"),
        report(1, "attack", None, "Reed"),
    ],
}


def test_which_reports_are_one_event():
    expected = dict.fromkeys(ONE_EVENT, 1) | dict.fromkeys(TWO_EVENTS, 2)
    cases = ONE_EVENT | TWO_EVENTS
    assert {name: assembled(*rows).events.height for name, rows in cases.items()} == expected


def test_the_order_of_reports_does_not_matter():
    rows = list({r["id"]: r for rows in (ONE_EVENT | TWO_EVENTS).values() for r in rows}.values())
    first, second = assembled(*rows), assembled(*random.Random(0).sample(rows, len(rows)))
    assert first.events.equals(second.events)
    assert first.reports.equals(second.reports)


def test_a_poorer_copy_goes_and_leaves_its_amount():
    full = report(0, "penalty", "Fjord", "Norvik", position=50)
    reports = assembled(report(0, "penalty", None, "Norvik", **dollars(1e3)), full).reports
    assert reports["id", "amount", "currency"].rows() == [(full["id"], 1e3, "USD")]


def test_the_text_corrects_and_completes_its_headline():
    headline = report(
        0, "acquisition", "Norvik", "Halden", headline=True, field="title", position=7
    )
    assert assembled(headline, BID[0]).reports["status", "amount"].rows() == [("planned", 5e6)] * 2


def test_an_entitys_type_overrules_one_sentence():
    assert assembled(report(0, "appointment", "Norvik", "Halden")).events.is_empty()
    assert assembled(report(0, "charge", None, "Quill", people=0)).events.is_empty()
    assert assembled(report(0, "charge", None, "Norvik", people=0)).events.height == 1


@pytest.fixture
def storage(tmp_path):
    storage = Workspace(tmp_path / "workspace").storage
    storage.create()
    return storage


def build(storage, *rows):
    """Write the tables that rejections use, and return the events."""
    events, reports, rejected = assembled(*rows, decisions=list_decisions(storage.catalogue))
    quote = {"id": "q", "article_id": "0", "text": "We won.", "speaker_id": "Quill"}
    tables = {"events": events, "reports": reports, REJECTED_REPORTS: rejected}
    tables |= {"entities": ENTITIES, "quotes": pl.DataFrame([quote])}
    with new_version(storage.graph_tables) as folder:
        for name, table in tables.items():
            table.write_parquet(table_path(folder, name))
    return events


def rejected(storage, *ids):
    summaries, details, facts = prepare_rejection(BuildOutput(storage), ids)
    return reject(storage.catalogue, facts, "; ".join(summaries), **details)


def test_a_rejected_event_stays_out_until_the_decision_is_undone(storage):
    decision = rejected(storage, *build(storage, BID[1])["id"])
    assert decision.summary == "acquisition: Norvik, Halden"
    # The earlier article would give the event another id.
    assert build(storage, *BID).is_empty()
    undo(storage.catalogue, decision.id)
    assert build(storage, *BID).height == 1


def test_a_rejected_report_leaves_its_event(storage):
    build(storage, *BID)
    rejected(storage, BID[3]["id"])
    assert build(storage, *BID)["status", "support"].rows() == [("planned", 3)]


def test_a_rejection_outlives_the_erasure_of_its_article(storage):
    rejected(storage, *build(storage, BID[0])["id"], "q")
    build(storage, *BID)
    forget_articles(storage.catalogue, BuildOutput(storage), {"0"})
    [decision] = list_decisions(storage.catalogue)
    assert not any(word in decision.summary for word in ("Norvik", "Quill", "won"))
    assert build(storage, *BID[1:]).is_empty()
    assert without_rejected(pl.DataFrame({"id": ["q", "r"]}), [decision])["id"].to_list() == ["r"]
