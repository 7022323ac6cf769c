import gzip
import json
from datetime import UTC, datetime

import pytest

from kg_build.knowledge import import_kb, link_entities, open_knowledge, statements_about
from newsdata.graph_schema import ENTITIES
from tests.kg_build.knowledge_samples import NO_TEXTS, entity, grouped, imported, linked, table


def item(qid, label, language="en", **claims):
    labels = {language: {"language": language, "value": label}}
    return {"type": "item", "id": qid, "labels": labels, "aliases": [], "claims": claims}


def claim(number, rank="normal", end=None):
    value = {"type": "wikibase-entityid", "value": {"entity-type": "item", "numeric-id": number}}
    made = {"rank": rank, "mainsnak": {"snaktype": "value", "datavalue": value}}
    if end in ("novalue", "somevalue"):
        made["qualifiers"] = {"P582": [{"snaktype": end}]}
    elif end:
        time = {"type": "time", "value": {"time": f"{end}T00:00:00Z"}}
        made["qualifiers"] = {"P582": [{"snaktype": "value", "datavalue": time}]}
    return made


def dump(*items):
    return "[\n" + ",\n".join(map(json.dumps, items)) + "\n]\n"


def knowledge_from(tmp_path, text, **options):
    (tmp_path / "dump.json.gz").write_bytes(gzip.compress(text.encode()))
    import_kb(tmp_path / "dump.json.gz", tmp_path / "knowledge")
    return open_knowledge(tmp_path / "knowledge", **options)


ADA, NORVIK = item("Q1", "Ada Quill", P108=[claim(2)]), item("Q2", "Norvik")
ADA_ENTITY = entity("ada", "Ada", "Person", qid="Q1")


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        (dump(ADA, NORVIK), ""),
        (dump(ADA, NORVIK).replace("\n]\n", ",\n"), "ends before its closing bracket"),
        (dump(ADA, NORVIK, item("Q3", "Halden"))[:-30], "cut off in line 4"),
        (f"{json.dumps(ADA)}\n{json.dumps(NORVIK)}", ""),
        (json.dumps([ADA, NORVIK]), ""),
        (json.dumps([ADA, NORVIK], indent=2), ""),
        (json.dumps({"entities": {"Q1": ADA, "Q2": NORVIK, "Q3": {"missing": ""}}}, indent=1), ""),
    ],
    ids=["dump", "head", "cut in a line", "lines", "one line", "indented", "from the API"],
)
def test_each_layout_gives_the_entities_that_are_whole(tmp_path, caplog, text, warning):
    knowledge = knowledge_from(tmp_path, text)
    assert imported(knowledge, ADA_ENTITY) == {("Ada", "WORKS_FOR", "Norvik", False)}
    assert warning in caplog.text if warning else not caplog.text


@pytest.mark.parametrize(
    ("claims", "employers"),
    [
        ([claim(2, "deprecated"), claim(3)], {"Halden": False}),
        ([{"mainsnak": {"snaktype": kind}} for kind in ("novalue", "somevalue")], {}),
        ([claim(2, end="+2019-00-00"), claim(3, "preferred")], {"Norvik": True, "Halden": False}),
        ([claim(2), claim(3, "preferred")], {"Halden": False}),
        (
            [claim(2, end="-0044-03-15"), claim(3, end="+2999-01-01")],
            {"Norvik": True, "Halden": False},
        ),
        ([claim(2, end="somevalue"), claim(3, end="novalue")], {"Norvik": True, "Halden": False}),
        ([claim(2, end="+00000002010-01-01"), claim(2)], {"Norvik": False}),
    ],
    ids=["deprecated", "no value", "ended", "outranked", "ends later", "unknown end", "came back"],
)
def test_ranks_and_end_times_decide_what_holds_now(tmp_path, claims, employers):
    text = dump(item("Q1", "Ada Quill", P108=claims), NORVIK, item("Q3", "Halden"))
    found = imported(knowledge_from(tmp_path, text), ADA_ENTITY)
    assert {name: former for _, _, name, former in found} == employers


def dated(**times):
    """Ada's job at Norvik, with each qualifier's date and Wikidata's precision for it."""
    values = {
        name: {"time": f"+{day}T00:00:00Z", "precision": p} for name, (day, p) in times.items()
    }
    snaks = {n: [{"snaktype": "value", "datavalue": {"value": v}}] for n, v in values.items()}
    return claim(2) | {"qualifiers": snaks}


YEAR = datetime.now(UTC).year


@pytest.mark.parametrize(
    ("claims", "expected"),
    [
        ([dated(P580=("2004-12-15", 11))], [(False, "2004-12-15", None)]),
        ([dated(P580=("1999-01-01", 9), P582=("2004-12-01", 10))], [(True, "1999", "2004-12")]),
        ([dated(P582=(f"{YEAR}-00-00", 9))], [(False, None, str(YEAR))]),
        ([dated(P582=(f"{YEAR}-01-01", 9))], [(False, None, str(YEAR))]),
        ([dated(P582=(f"{YEAR // 10}0-00-00", 8))], [(False, None, None)]),
        ([dated(P582=("1990-00-00", 8))], [(True, None, None)]),
        ([dated(P580=(f"{YEAR + 1}-00-00", 9))], []),
        (
            [dated(P580=("2015-00-00", 9)), dated(P580=("2001-00-00", 9), P582=("2003-00-00", 9))],
            [(False, "2015", None)],
        ),
    ],
    ids=[
        "day",
        "year and month",
        "this year",
        "1 January",
        "this decade",
        "decade",
        "future",
        "twice",
    ],
)
def test_dates_are_kept_as_exact_as_they_are(tmp_path, claims, expected):
    knowledge = knowledge_from(tmp_path, dump(item("Q1", "Ada Quill", P108=claims), NORVIK))
    _, relations = statements_about(table(ENTITIES, ADA_ENTITY), knowledge)
    assert relations.select("former", "since", "until").rows() == expected


def test_a_label_for_all_languages_names_an_item(tmp_path):
    knowledge = knowledge_from(tmp_path, dump(item("Q1", "Ada Quill", "mul", P31=[claim(5)])))
    assert linked(knowledge, ("Ada Quill", "Person", "1")) == {"Ada Quill": "Q1"}


@pytest.mark.parametrize(("languages", "labels"), [(["en"], []), (["no"], ["Det hvite tårn"])])
def test_names_are_matched_in_the_languages_of_the_news(tmp_path, languages, labels):
    text = dump(item("Q1", "Det hvite tårn", "nb"))
    knowledge = knowledge_from(tmp_path, text, languages=languages)
    links = link_entities(grouped(("Det hvite tårn", "Place", "1")), knowledge, NO_TEXTS)
    assert links["label"].to_list() == labels


def test_a_property_is_read_by_its_label_in_the_dump(tmp_path):
    mentor = item("P9999", "mentored by") | {"type": "property"}
    text = dump(item("Q1", "Ada Quill", P9999=[claim(2)]), item("Q2", "Tom Vik"), mentor)
    found = imported(knowledge_from(tmp_path, text), ADA_ENTITY)
    assert found == {("Ada", "mentored by", "Tom Vik", False)}
