from datetime import UTC, datetime

import polars as pl

from kg_build.inference import LONGEST_CHAIN, MAX_FROM_ONE_ENTITY, infer
from kg_build.rules import Rules
from newsdata.graph_schema import RELATIONS


def edge(text: str, **fields: object) -> dict[str, object]:
    row = dict(zip(("subject_id", "relation", "object_id"), text.split(), strict=True))
    return {
        **row,
        "confidence": 0.9,
        "support": 1,
        "former": False,
        "origin": "extracted",
        **fields,
    }


def inferred(*edges: str | dict[str, object], **relations: dict[str, object]) -> pl.DataFrame:
    rows = [edge(one) if isinstance(one, str) else one for one in edges]
    rules = {name: {"verbs": ["x"], **flags} for name, flags in relations.items()}
    return infer(pl.DataFrame(rows, schema=RELATIONS), Rules.model_validate({"relations": rules}))


def written(relations: pl.DataFrame) -> set[str]:
    return {" ".join(row) for row in relations.select("subject_id", "relation", "object_id").rows()}


def test_no_relations_give_none() -> None:
    assert inferred().equals(RELATIONS.to_frame())


def test_a_marriage_holds_both_ways_and_ends_both_ways() -> None:
    result = inferred(edge("ada SPOUSE_OF tom", former=True))
    assert result.schema == RELATIONS
    assert result.select("subject_id", "former", "origin").rows() == [("tom", True, "inferred")]


def test_a_stated_edge_is_never_repeated() -> None:
    assert written(inferred("ada SPOUSE_OF tom", edge("tom SPOUSE_OF ada", former=True))) == set()


def test_a_subsidiary_is_owned_but_what_is_owned_is_no_subsidiary() -> None:
    result = inferred("a SUBSIDIARY_OF b", "b SUBSIDIARY_OF c", "x OWNS y")
    assert written(result) == {"a SUBSIDIARY_OF c", "b OWNS a", "c OWNS b", "c OWNS a"}


def test_a_chain_multiplies_confidence_and_dates_from_its_last_link() -> None:
    early, late = datetime(2020, 1, 1, tzinfo=UTC), datetime(2021, 1, 1, tzinfo=UTC)
    result = inferred(
        edge("oslo LOCATED_IN norway", confidence=0.8, support=3, first_seen=early),
        edge("norway LOCATED_IN europe", confidence=0.5, support=2, first_seen=late),
    )
    assert result.select("confidence", "support", "first_seen").rows() == [(0.4, 2, late)]


def test_an_ended_link_breaks_a_chain() -> None:
    result = inferred(edge("riga LOCATED_IN latvia"), edge("latvia LOCATED_IN ussr", former=True))
    assert written(result) == set()


def test_an_inference_goes_with_its_premise() -> None:
    premises = [edge("a LOCATED_IN b"), edge("b LOCATED_IN c"), edge("c LOCATED_IN d")]
    earlier = inferred(*premises).to_dicts()
    assert len(earlier) == 3
    assert written(inferred(*premises[1:], *earlier)) == {"b LOCATED_IN d"}


def test_nothing_passes_through_two_places_of_one_name() -> None:
    rivals = ["mill LOCATED_IN salem", "salem LOCATED_IN oregon", "salem LOCATED_IN ohio"]
    assert written(inferred(*rivals)) == set()
    better = edge("salem LOCATED_IN oregon", support=5)
    assert written(inferred(rivals[0], better, rivals[2])) == {"mill LOCATED_IN oregon"}


def test_two_parents_in_one_line_are_no_rivals() -> None:
    line = ["soho LOCATED_IN london", "london LOCATED_IN england", "london LOCATED_IN uk"]
    result = inferred(*line, "england LOCATED_IN uk")
    assert written(result) == {"soho LOCATED_IN england", "soho LOCATED_IN uk"}


def test_a_circle_of_places_gives_nothing() -> None:
    assert written(inferred("x LOCATED_IN a", "a LOCATED_IN b", "b LOCATED_IN a")) == set()


def test_a_users_flags_combine() -> None:
    result = inferred("a ALLY b", "b ALLY c", ALLY={"symmetric": True, "transitive": True})
    assert written(result) == {"b ALLY a", "c ALLY b", "a ALLY c", "c ALLY a"}


def test_a_users_inverse_holds_both_ways() -> None:
    result = inferred("a SUPPLIES b", "c BUYS_FROM d", SUPPLIES={"inverse": "BUYS_FROM"})
    assert written(result) == {"b BUYS_FROM a", "d SUPPLIES c"}


def test_growth_is_bounded_on_a_long_chain_and_around_a_hub() -> None:
    chain = [edge(f"{n} LOCATED_IN {n + 1}", confidence=1.0) for n in range(100)]
    assert inferred(*chain)["subject_id"].value_counts()["count"].max() == LONGEST_CHAIN - 1
    spokes = [f"{n} ALLY hub" for n in range(300)]
    result = inferred(*spokes, ALLY={"symmetric": True, "transitive": True})
    assert result.height <= 300 * (2 * MAX_FROM_ONE_ENTITY + 1)


def test_the_order_of_rows_does_not_matter() -> None:
    edges = [f"{n} ALLY {n * 7 % 90}" for n in range(90)] + [f"{n} ALLY hub" for n in range(90)]
    flags = {"symmetric": True, "transitive": True}
    assert inferred(*edges, ALLY=flags).equals(inferred(*reversed(edges), ALLY=flags))
