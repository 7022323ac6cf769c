"""Recording the user's corrections to the graph: merges, splits and rejections.

Every build applies them again. `kg_build.resolution.merges_and_splits` does so for entities.
"""

import copy
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import polars as pl

from kg_build.resolution.names import plain
from newsdata.catalogue import Catalogue
from newsdata.decisions import Decision, list_decisions, record, rejected_ids, rewrite
from newsdata.entity_ids import some_keys
from newsdata.errors import NewskgError, unknown

Entity = Mapping[str, Any]
"""A row of ENTITIES."""

MAX_WITNESSES = 200
ARTICLES_SHOWN = 5
REMOVED = "(removed)"


def merge(catalogue: Catalogue, first: Entity, second: Entity) -> Decision:
    """Make two entities one. The older id survives, and the other redirects to it."""
    if first["id"] == second["id"]:
        raise NewskgError(
            f"Both names mean '{first['name']}' already, so there is nothing to merge."
        )
    summary = f"'{first['name']}' and '{second['name']}' are one entity"
    entities = [_reference(catalogue, entity) for entity in (first, second)]
    return record(catalogue, "merge", summary, entities=entities)


def split(
    catalogue: Catalogue, entity: Entity, aliases: Sequence[str], articles: Sequence[str] = ()
) -> Decision:
    """Move some of an entity's names, or its mentions in some articles, to one new entity.

    With both, those names move in those articles only. The articles must mention the entity.
    """
    name, details = entity["name"], {"entities": [_reference(catalogue, entity)]}
    if aliases or not articles:
        kept, aliases = _names_after_split(entity, aliases)
        summary = f"'{kept}' is not " + " or ".join(f"'{alias}'" for alias in aliases)
    else:
        summary = f"'{name}' is a namesake"
    if not articles:
        return record(catalogue, "split", summary, aliases=aliases, **details)
    articles = sorted(set(articles))
    summary += " in " + ", ".join(f"'{article}'" for article in articles[:ARTICLES_SHOWN])
    if len(articles) > ARTICLES_SHOWN:
        summary += f" and {len(articles) - ARTICLES_SHOWN} more"
    return record(catalogue, "split", summary, aliases=list(aliases), articles=articles, **details)


def _names_after_split(entity: Entity, aliases: Sequence[str]) -> tuple[str, list[str]]:
    """The name that the entity keeps, and its own spellings of the names that leave."""
    name = entity["name"]
    names = {plain(spelling): spelling for spelling in entity["aliases"]} | {plain(name): name}
    if len(names) == 1:
        raise NewskgError(
            f"'{name}' has no other names, so there is nothing to split off.",
            terminal="To part two namesakes, give the articles about one of them: --article ID.",
            web="To part two namesakes, choose the articles about one of them.",
        )
    for alias in aliases:
        if plain(alias) not in names:
            raise unknown("alias", alias, names.values())
    leaving = sorted({names[plain(alias)] for alias in aliases})
    staying = set(names.values()) - set(leaving)
    if not leaving or not staying:
        choices = ", ".join(sorted(names.values()))
        raise NewskgError(
            f"Split off some articles or names of '{name}', but not all. It has: {choices}."
        )
    return min(staying, key=lambda other: (other != name, -len(other), other)), leaving


def _reference(catalogue: Catalogue, entity: Entity) -> dict[str, Any]:
    """What later builds need to find this entity. See `kg_build.resolution.merges_and_splits`."""
    witnesses = some_keys(catalogue, entity["id"], MAX_WITNESSES)
    return {"id": entity["id"], "name": entity["name"], "witnesses": witnesses}


def reject(
    catalogue: Catalogue, fact_ids: Sequence[str], what: str, **others: list[str]
) -> Decision:
    """Keep facts out of the graph. `what` describes them in the list of decisions.

    `others` are events, reports and quotes, as `kg_build.events.curation` prepares them.
    """
    return record(catalogue, "reject", what, facts=sorted(set(fact_ids)), **others)


def without_rejected(rows: pl.DataFrame, decisions: Iterable[Decision]) -> pl.DataFrame:
    """The facts, quotes or reports whose `id` the user has not rejected."""
    rejected = rejected_ids(decisions, "facts", "quotes", "reports")
    return rows.filter(~pl.col("id").is_in(list(rejected)))


def forget(catalogue: Catalogue, fact_ids: set[str], names: set[str], articles: set[str]) -> None:
    """Erase these facts, names and article ids from decisions. The decisions still apply."""
    gone = set(map(plain, names))
    for decision in list_decisions(catalogue):
        details = copy.deepcopy(decision.details)
        if fact_ids.intersection(details.get("facts", ())):
            details["summary"] = "facts of a removed article, and perhaps of others"
        for name in names | articles.intersection(details.get("articles", ())):
            details["summary"] = details["summary"].replace(f"'{name}'", REMOVED)
        for entity in details.get("entities", ()):
            entity["name"] = "" if plain(entity["name"]) in gone else entity["name"]
        if "articles" in details:
            details["articles"] = [a for a in details["articles"] if a not in articles]
        if details.get("aliases"):
            details["aliases"] = [a for a in details["aliases"] if plain(a) not in gone]
            # With no names left, a split of some names in some articles would move every name.
            if "articles" in details and not details["aliases"]:
                details["articles"] = []
        if details != decision.details:
            rewrite(catalogue, decision.id, details)
