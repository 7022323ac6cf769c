"""Results as data frames and as a notebook's tables. tests/cypher has their graphs."""

import pickle
import subprocess
import sys
from datetime import UTC, date, datetime, time, timedelta, timezone

import lxml.html
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from newskg import NewskgError, Workspace
from newskg.results import Results

OSLO = timezone(timedelta(hours=1))
NOON = datetime(2024, 3, 1, 12, 0, 0, 250, tzinfo=UTC)
BIG = 2**63 - 1


def column(*values):
    return Results([{"x": value} for value in values], ["x"])


@pytest.fixture(scope="module")
def built(built_once):
    return Workspace(built_once)


@pytest.mark.parametrize(
    ("values", "in_polars", "in_pandas"),
    [
        (["007", "7", "NA", "null"], pl.String, pd.Series(["text"]).dtype),
        ([BIG, -BIG], pl.Int64, "int64"),
        ([BIG, None], pl.Int64, "Int64"),
        ([None] * 200 + [True], pl.Boolean, "boolean"),
        ([1, 2.5], pl.Float64, "float64"),
        ([BIG, 2.5], pl.Object, "object"),
        ([7, "7", True, None], pl.Object, "object"),
        ([NOON, NOON.astimezone(OSLO), None], pl.Datetime("us", "UTC"), "datetime64[us, UTC]"),
        ([datetime(1, 1, 1), datetime(9999, 12, 31)], pl.Datetime("us"), "datetime64[us]"),
        ([NOON, datetime(2024, 3, 1)], pl.Object, "object"),
        ([date(2024, 3, 1), None], pl.Date, "object"),
        ([time(9, tzinfo=OSLO)], pl.Object, "object"),
        ([[], None, [BIG, None]], pl.List(pl.Int64), "object"),
        ([[1, "a"], [2, "b"]], pl.Object, "object"),
        (
            [{"a": [NOON.astimezone(OSLO)]}],
            pl.Struct({"a": pl.List(pl.Datetime("us", "UTC"))}),
            "O",
        ),
        ([{}, None], pl.Object, "object"),
        ([None, None], pl.Null, "object"),
    ],
)
def test_a_column_gets_the_type_that_keeps_its_values(values, in_polars, in_pandas):
    series = column(*values).to_polars()["x"]
    assert (series.dtype, series.to_list()) == (in_polars, values)
    series = column(*values).to_pandas()["x"]
    assert series.dtype == in_pandas
    assert [None if null else v for v, null in zip(series, series.isna(), strict=True)] == values


SCALARS = (
    st.none()
    | st.booleans()
    | st.integers(-BIG, BIG)
    | st.floats(allow_nan=False)
    | st.sampled_from(["007", NOON, NOON.astimezone(OSLO), NOON.date(), NOON.time()])
)
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner, max_size=2) | st.fixed_dictionaries({"a": inner})
)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(VALUES, max_size=3))
def test_polars_gives_back_whatever_cypher_can_return(values):
    assert column(*values).to_polars()["x"].to_list() == values


def test_nodes_in_cells_become_structs_with_every_property(built):
    query = "MATCH (n) WHERE (n:Article AND n.id = 'a1') OR n.name = 'Oslo' RETURN n"
    rows = built.graph.query(query)
    table = rows.to_polars().unnest("n").sort("title").select("labels", "name", "published_at")
    assert table.rows() == [
        (["Entity", "Place"], "Oslo", None),
        (["Article"], None, datetime(2025, 3, 1, tzinfo=UTC)),
    ]


def test_every_kind_of_result_converts_and_keeps_its_columns_when_empty(built):
    graph, articles = built.graph, built.articles
    for full, empty in [
        (graph.query("RETURN 1 AS b, 2 AS a"), graph.query("UNWIND [] AS b RETURN b, 2 AS a")),
        (graph.path("Ada Quill", "Oslo"), graph.path("Ada Quill", "Oslo", limit=0)),
        (graph.search("quill"), graph.search(" ")),
        (graph.similar("Ada Quil"), graph.similar("zzzzzz")),
        (graph.of_article("a1"), graph.of_article("none")),
        (graph.entity("Norvik").relations, graph.entity("Madrid").relations),
        (articles.many(["a1"]), articles.page(search="zzzzzz").articles),
        (built.feed.recommend(history=["a1"]), built.feed.recommend(history=["a1"])[:0]),
        (built.status(), built.status()[:0]),
    ]:
        names = list(full[0] if isinstance(full[0], dict) else vars(full[0]))
        assert empty == []
        for result in (full, empty):
            assert result.to_polars().columns == list(result.to_pandas().columns) == names
            assert len(result.to_polars()) == len(result.to_pandas()) == len(result)
    for frame in (articles.table(), graph.mentions(), graph.facts()):
        assert type(frame.to_polars()) is pl.DataFrame
        assert frame.to_pandas().shape == frame.to_polars().shape == frame.shape


def test_edges_given_by_id_get_their_entities_names_and_types_even_after_pickling(built):
    hops = pickle.loads(pickle.dumps(built.graph.path("Ada Quill", "Oslo", limit=1)))
    for result in (hops, built.graph.facts()):
        network = result.to_networkx()
        kinds = dict(network.nodes(data="type"))
        ties = {(kinds[a], kind, kinds[b]) for a, b, kind in network.edges(data="type")}
        assert ties >= {("Person", "LEADS", "Organization"), ("Organization", "BASED_IN", "Place")}
        assert {"Ada Quill", "Oslo"} <= {name for _, name in network.nodes(data="name")}


def test_the_whole_graph_converts_as_the_store_holds_it(built):
    stored = built.graph.query("MATCH (a) OPTIONAL MATCH (a)-[r]->() RETURN a, r").to_networkx()
    assert list(built.graph.to_networkx().edges(data=True)) == list(stored.edges(data=True))
    data = built.graph.to_torch_geometric()
    assert data.ids["Article"] == ["a1", "a2", "a3", "a4", "a5", "a6"]
    assert (data.num_nodes, data.num_edges) == (len(stored), stored.size())


def test_a_cut_result_says_so_wherever_it_goes(built, recwarn):
    query = "UNWIND [1, 2, 3] AS n RETURN n"
    whole, cut = built.graph.query(query, first=3), built.graph.query(query, first=2)
    whole.to_pandas()
    assert (whole.truncated, cut.truncated, len(cut), recwarn.list) == (False, True, 2, [])
    assert "more rows" in cut._repr_html_()
    assert "more rows" not in whole._repr_html_()
    for convert in (cut.to_pandas, cut[:1].to_polars):
        with pytest.warns(UserWarning, match="only the query's first rows"):
            convert()
    with pytest.raises(NewskgError, match="first must be 1 or more"):
        built.graph.query(query, first=0)


def test_a_notebook_shows_the_top_rows_with_text_as_text(built):
    hostile = "<script>alert(1)</script> & $1 or $2"
    query = """MATCH p = (:Place {name: 'Oslo'})<-[:BASED_IN]-()<-[:LEADS]-()
               UNWIND range(1, 60) AS n RETURN $text AS `<b>`, p, null AS nothing"""
    page = lxml.html.fromstring(built.graph.query(query, {"text": hostile})._repr_html_())
    assert page.xpath("//th/text()") == ["<b>", "p", "nothing"]
    path = "(Oslo)<-[BASED_IN]-(Norvik)<-[LEADS]-(Ada Quill)"
    assert [td.text for td in page.xpath("//td")] == [hostile, path, None] * 50
    assert page.xpath("//small/text()") == ["50 of 60 rows"]


@pytest.mark.parametrize("missing", ["pandas", "pyarrow"])
def test_without_pandas_the_error_names_the_extra(built, monkeypatch, missing):
    monkeypatch.setitem(sys.modules, missing, None)
    for result in (column(1), built.articles.table()):
        with pytest.raises(NewskgError, match=rf"needs {missing}.*\[notebooks\]"):
            result.to_pandas()


def test_no_library_is_imported_before_it_is_converted_to():
    code = "import sys, newskg; newskg.Workspace(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "newskg.results" in loaded
    assert not {"pandas", "polars", "networkx", "torch"} & set(loaded)
