"""Entities that share a name, and the few words that tell them apart: "Tim Howard, goalkeeper"."""

from collections import Counter, defaultdict
from functools import lru_cache
from pathlib import Path
from textwrap import shorten

import polars as pl

from kg_build.record import last_record
from kg_build.tables import BuildOutput
from newsdata.graph_schema import ENTITIES
from newsdata.storage import WorkspaceStorage
from newsdata.text import fold, name_words_column

# A knowledge base's description can be a whole sentence.
LONGEST_QUALIFIER = 48
# A national team's name has this suffix, which the site's pages leave out.
TEAM = " (team)"


class Namesakes:
    def __init__(self, entities: pl.LazyFrame) -> None:
        """`entities` has `id`, `name`, `type` and `description`."""
        key = name_words_column(pl.col("name").str.strip_suffix(TEAM))
        named = entities.select("id", "name", "type", "description", key=key)
        groups = defaultdict(list)
        for row in named.filter(pl.col("key").is_duplicated()).sort("id").collect().to_dicts():
            groups[row["key"]].append(row)
        self._groups: dict[str, list[str]] = {}
        self._qualifiers: dict[str, str] = {}
        self._ids_by_label: dict[str, str] = {}
        for group in groups.values():
            ids = [row["id"] for row in group]
            self._groups |= dict.fromkeys(ids, ids)
            self._qualifiers |= zip(ids, _qualifiers(group), strict=True)
            self._ids_by_label |= {fold(self.label(r["id"], r["name"])): r["id"] for r in group}

    def qualifier(self, entity_id: str) -> str:
        """What tells this entity from the others of its name. Empty if there are no others."""
        return self._qualifiers.get(entity_id, "")

    def label(self, entity_id: str, name: str) -> str:
        """The name, and then its qualifier if it has one."""
        qualifier = self.qualifier(entity_id)
        return f"{name.removesuffix(TEAM)}, {qualifier}" if qualifier else name

    def find(self, label: str) -> str | None:
        """The id of the namesake that has this label."""
        return self._ids_by_label.get(fold(label))

    def others(self, entity_id: str) -> list[str]:
        """The ids of the other entities of this one's name."""
        return [other for other in self._groups.get(entity_id, ()) if other != entity_id]


def namesakes(storage: WorkspaceStorage) -> Namesakes:
    """The namesakes of the last build. There are none before the first."""
    record = last_record(storage)
    return _read(storage.root.absolute(), record.id) if record else Namesakes(_no_entities())


@lru_cache(maxsize=1)
def _read(root: Path, _build: str) -> Namesakes:
    """`_build` is only part of the cache key, so that each build gives a new result."""
    return BuildOutput(WorkspaceStorage(root)).use("entities", Namesakes)


def _no_entities() -> pl.LazyFrame:
    return pl.LazyFrame(schema=ENTITIES)


def _qualifiers(group: list[dict[str, str]]) -> list[str]:
    """Each one's description, or else its type. Equal ones are numbered."""
    words = [
        shorten(row["description"] or row["type"].lower(), LONGEST_QUALIFIER, placeholder="…")
        for row in group
    ]
    totals, seen = Counter(words), Counter[str]()
    numbered = []
    for each in words:
        seen[each] += 1
        numbered.append(f"{each} no. {seen[each]}" if totals[each] > 1 else each)
    return numbered
