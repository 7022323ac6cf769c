import polars as pl
import pytest
from polars.testing import assert_frame_equal

from newsdata.errors import NewskgError
from recommend.link_prediction import SUGGESTIONS, suggest

FIRMS = "ABC"
EDGES = dict.fromkeys(["subject_id", "relation", "object_id", "origin"], pl.String)
PAIRS = {"source_id": pl.String, "target_id": pl.String, "count": pl.Int64}


def graph(*more):
    """Three firms, each in its town with five staff. Nothing says where a0, b0 and c0 work."""
    types, edges, pairs = {}, list(more), []
    for firm in FIRMS:
        town, staff = f"{firm}-town", [f"{firm.lower()}{n}" for n in range(5)]
        types |= {firm: "Organization", town: "Place"} | dict.fromkeys(staff, "Person")
        edges += [(firm, "BASED_IN", town), *((person, "BORN_IN", town) for person in staff)]
        edges += [(person, "WORKS_FOR", firm) for person in staff[1:]]
        pairs += [(staff[0], person, 1) for person in staff[1:]]
    # Every firm is as near to a0 as its own, so only the vectors can tell them apart.
    pairs += [("a0", firm, 2) for firm in FIRMS] + [("a0", "B-town", 9)]
    types["loner"] = "Person"
    return (
        pl.DataFrame({"id": list(types), "name": list(types), "type": list(types.values())}),
        pl.DataFrame([(*edge, "extracted") for edge in edges], EDGES, orient="row"),
        pl.DataFrame(pairs, PAIRS, orient="row"),
    )


def links(entity, tables, cache, **options):
    found = suggest(entity, *tables, cache, **options)
    return found.select("subject_id", "relation", "object_id").rows()


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("vectors [1] *")


@pytest.mark.parametrize("method", ["transe", "transr"])
def test_a_missing_link_comes_first_from_either_end(cache, method):
    for firm in FIRMS:
        link = (f"{firm.lower()}0", "WORKS_FOR", firm)
        assert links(link[0], graph(), cache, method=method, k=1) == [link]
    assert links("B", graph(), cache, method=method, k=1) == [("b0", "WORKS_FOR", "B")]


def test_a_rejected_pair_is_not_offered_again(cache):
    rejected = pl.DataFrame({"subject_id": ["a0"], "object_id": ["A"]})
    assert {link[2] for link in links("a0", graph(), cache, rejected=rejected)} == {"B", "C"}


def test_someone_married_is_offered_no_second_spouse_from_either_end(tmp_path):
    tables = graph(("a1", "SPOUSE_OF", "a2"), ("a2", "SPOUSE_OF", "a1"))
    assert "SPOUSE_OF" in {link[1] for link in links("a3", tables, tmp_path)}
    assert "SPOUSE_OF" not in {link[1] for link in links("a1", tables, tmp_path)}


def test_a_suggestion_says_what_the_two_share(cache):
    best = suggest("a0", *graph(), cache).row(0, named=True)
    assert best["why"] == "named together in 2 sentences; both linked to a1, a2, a3 and 2 more"
    assert 0 < best["score"] < 1


def test_known_links_wrong_types_and_second_birthplaces_are_left_out(cache):
    found = {link for entity in graph()[0]["id"] for link in links(entity, graph(), cache)}
    assert found
    assert found <= {(f"{a.lower()}0", "WORKS_FOR", b) for a in FIRMS for b in FIRMS}


@pytest.mark.parametrize("relation", ["KILLED", "RELATED_TO"])
def test_damaging_and_open_relations_are_never_suggested(tmp_path, relation):
    def suggested(name):
        tables = graph(("a1", name, "a2"), ("a3", name, "a2"))
        return {link[1] for link in links("a2", tables, tmp_path)}

    assert "ADVISES" in suggested("ADVISES")
    assert relation not in suggested(relation)


def test_vectors_are_reused_in_any_row_order_and_replaced_when_the_graph_changes(tmp_path):
    first = suggest("a0", *graph(), tmp_path)
    (file,) = tmp_path.iterdir()
    written = file.stat().st_ino
    assert_frame_equal(first, suggest("a0", *(table.reverse() for table in graph()), tmp_path))
    assert [path.stat().st_ino for path in tmp_path.iterdir()] == [written]
    for firm in "BC":
        suggest("a0", *graph((f"{firm.lower()}0", "WORKS_FOR", firm)), tmp_path)
    assert len(list(tmp_path.iterdir())) == 2
    assert not file.exists()


def test_nothing_is_fitted_when_nothing_can_be_suggested(tmp_path):
    entities, edges, pairs = graph()
    assert_frame_equal(suggest("loner", entities, edges, pairs, tmp_path), SUGGESTIONS.to_frame())
    assert links("a0", (entities, edges.clear(), pairs), tmp_path) == []
    assert links("a0", (entities, edges.clear(), pairs.clear()), tmp_path) == []
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("entity", "options", "message"),
    [
        ("nobody", {}, "No entity has the id 'nobody'"),
        ("a0", {"method": "transee"}, "Did you mean 'transe'"),
        ("a0", {"k": 0}, "at least 1"),
    ],
)
def test_a_mistake_is_named(cache, entity, options, message):
    with pytest.raises(NewskgError, match=message):
        suggest(entity, *graph(), cache, **options)
