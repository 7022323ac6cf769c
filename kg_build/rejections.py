"""Keeping a fact rejected when extraction changes.

A fact's id is a digest of its relation, its names and its sentence. Another version of the model
may give the same wrong fact with other bounds or a sibling relation, and so with another id. So a
rejection also records where its fact stood. It records no text, because articles can be erased.
"""

from collections.abc import Iterable
from typing import Any

import polars as pl

from kg_build.record import REJECTED, digest, last_record
from kg_build.tables import BuildOutput
from newsdata.decisions import Decision, list_decisions, rewrite
from newsdata.ontology import HOLDS, OPEN_RELATION
from newsdata.storage import WorkspaceStorage

Row = dict[str, Any]

# The key in a decision's details: for each fact's id, what `_location` gives.
LOCATIONS = "locations"
# Relations that one statement may be taken for.
SIBLINGS = (
    {"WORKS_FOR", "MEMBER_OF", "LEADS", HOLDS},
    {"LIVES_IN", "BORN_IN", "CITIZEN_OF"},
    {"BASED_IN", "LOCATED_IN"},
    {"CREATED", "APPEARS_IN"},
)
# Pairs of relations that say the same with subject and object swapped.
REVERSED = ({"SPOUSE_OF"}, {"OWNS", "SUBSIDIARY_OF"})
# A fact's evidence may start earlier, to include the name behind a pronoun. So its sentence is
# known by its last words. The shortest sentence that states a fact has this many.
ENDING = 3


def locate_rejected(storage: WorkspaceStorage) -> None:
    """Add to each rejection where its facts stood in the last build, unless it has that already."""
    decisions = list_decisions(storage.catalogue, "reject")
    wanted = {fact for one in decisions for fact in one.details["facts"]}
    wanted -= _locations(decisions).keys()
    if not wanted or not last_record(storage):
        return

    def rows(table: pl.LazyFrame) -> list[Row]:
        return table.filter(pl.col("id").is_in(list(wanted))).collect().to_dicts()

    built = BuildOutput(storage)
    found = {row["id"]: row for name in ("facts", REJECTED) for row in built.use(name, rows)}
    for one in decisions:
        if new := {fact: _location(found[fact]) for fact in one.details["facts"] if fact in found}:
            details = one.details | {LOCATIONS: one.details.get(LOCATIONS, {}) | new}
            rewrite(storage.catalogue, one.id, details)


def rejected_in(article_ids: Iterable[str], decisions: Iterable[Decision]) -> set[str]:
    """The ids under which facts of these articles were rejected."""
    articles = set(map(digest, article_ids))
    return {fact for fact, where in _locations(decisions).items() if where["article"] in articles}


def without_restated(facts: pl.DataFrame, decisions: Iterable[Decision]) -> pl.DataFrame:
    """Drop the facts that say what a rejected one said, if that one's id no longer occurs."""
    lost = _locations(decisions)
    for fact in facts.filter(pl.col("id").is_in(list(lost)))["id"]:
        del lost[fact]
    if not lost:
        return facts
    by_article: dict[str, list[Row]] = {}
    for where in lost.values():
        by_article.setdefault(where["article"], []).append(where)
    articles = [one for one in facts["article_id"].unique() if digest(one) in by_article]
    restated = [
        row["id"]
        for row in facts.filter(pl.col("article_id").is_in(articles)).iter_rows(named=True)
        if any(_says_the_same(old, _location(row)) for old in by_article[digest(row["article_id"])])
    ]
    return facts.filter(~pl.col("id").is_in(restated))


def _locations(decisions: Iterable[Decision]) -> dict[str, Row]:
    return {
        fact: where for one in decisions for fact, where in one.details.get(LOCATIONS, {}).items()
    }


def _location(fact: Row) -> Row:
    ending = fact["sentence"].split()[-ENDING:]
    return {
        "article": digest(fact["article_id"]),
        "sentence": digest((fact["field"], ending)),
        "relation": fact["relation"],
        "predicate": fact["predicate"] and digest(fact["predicate"]),
        "ends": [
            [fact[f"{end}_id"], fact[f"{end}_start"], fact[f"{end}_end"]]
            for end in ("subject", "object")
        ],
    }


def _says_the_same(old: Row, new: Row) -> bool:
    if old["sentence"] != new["sentence"]:
        return False
    relations = {old["relation"], new["relation"]}
    forwards = list(map(_is_same_party, old["ends"], new["ends"]))
    backwards = all(map(_is_same_party, old["ends"], new["ends"][::-1]))
    if relations == {OPEN_RELATION}:
        return all(forwards) and old["predicate"] == new["predicate"]
    # A verb gives a typed relation if the model is sure of it, and an open one if not.
    if OPEN_RELATION in relations:
        return all(forwards) or backwards
    if relations in REVERSED and backwards:
        return True
    if len(relations) > 1 and not any(relations <= siblings for siblings in SIBLINGS):
        return False
    # The object of HOLDS is a post, and that of its siblings is an organization.
    return all(forwards) or (HOLDS in relations and len(relations) > 1 and forwards[0])


def _is_same_party(old: list[Any], new: list[Any]) -> bool:
    """The same entity, or overlapping words. Each is an entity's id, a start and an end."""
    return bool(old[0] == new[0] or (old[1] < new[2] and new[1] < old[2]))
