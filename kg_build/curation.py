"""The user's corrections to the graph. They are recorded here, and every build applies them."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from kg_build.alignment.names import plain
from newsdata.catalogue import Catalogue
from newsdata.decisions import Decision, list_decisions, record
from newsdata.errors import NewskgError, unknown

Entity = Mapping[str, Any]
"""A row of ENTITIES."""


def merge(catalogue: Catalogue, first: Entity, second: Entity) -> Decision:
    """Make two entities one. The older id survives, and the other redirects to it."""
    if first["id"] == second["id"]:
        raise NewskgError(
            f"Both names mean '{first['name']}' already, so there is nothing to merge."
        )
    summary = f"'{first['name']}' and '{second['name']}' are one entity"
    return record(catalogue, "merge", summary, ids=[first["id"], second["id"]])


def split(catalogue: Catalogue, entity: Entity, aliases: Sequence[str]) -> Decision:
    """Take some of an entity's other names away from it, to be one entity of their own."""
    name = entity["name"]
    others = {plain(alias): alias for alias in entity["aliases"] if plain(alias) != plain(name)}
    if not others:
        raise NewskgError(f"'{name}' has no other names, so there is nothing to split off.")
    choices = ", ".join(sorted(others.values()))
    if not aliases:
        raise NewskgError(f"Name the aliases that are not '{name}'. It has: {choices}.")
    for alias in aliases:
        if plain(alias) == plain(name):
            raise NewskgError(f"'{alias}' is the entity's own name. Split off others: {choices}.")
        if plain(alias) not in others:
            raise unknown("alias", alias, others.values())
    leaving = sorted({others[plain(alias)] for alias in aliases})
    summary = f"'{name}' is not " + " or ".join(f"'{alias}'" for alias in leaving)
    return record(catalogue, "split", summary, id=entity["id"], name=name, aliases=leaving)


def reject(catalogue: Catalogue, fact_ids: Sequence[str], what: str) -> Decision:
    """Keep facts out of the graph. `what` says which they are, for the list of decisions."""
    return record(catalogue, "reject", what, facts=sorted(set(fact_ids)))


def without_rejected(facts: pl.DataFrame, catalogue: Catalogue) -> pl.DataFrame:
    """The facts whose `id` the user has not rejected."""
    rejections = [decision for decision in list_decisions(catalogue) if decision.kind == "reject"]
    rejected = [fact for decision in rejections for fact in decision.details["facts"]]
    return facts.filter(~pl.col("id").is_in(rejected))
