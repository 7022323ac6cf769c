"""What the news says of each group of mentions, gathered for linking."""

from collections import Counter
from dataclasses import dataclass

import polars as pl

from kg_build.alignment.names import name_key


@dataclass(frozen=True, eq=False)
class Group:
    id: str
    name: str
    type: str
    keys: dict[str, str]
    """The key of each of its names."""
    types: Counter[str]
    """How often each type was given to its mentions."""
    titles: frozenset[str]
    """The roles written before it, such as `senator`."""
    articles: list[str]
    mentions: int
    qid: str | None
    """The publisher's annotation."""

    @property
    def key(self) -> str:
        return self.keys[self.name]


def read_groups(grouped: pl.DataFrame) -> list[Group]:
    """The groups, in an order and with contents that do not depend on the order of the rows."""
    rows = grouped.group_by("group").agg(
        pl.col("group_name", "group_type").min(),
        pl.col("name", "article_id").unique().sort(),
        pl.col("type").value_counts(),
        pl.col("title").drop_nulls().unique(),
        pl.col("qid").drop_nulls().mode().min(),
        pl.len(),
    )
    return [
        Group(
            id=row["group"],
            name=row["group_name"],
            type=row["group_type"],
            keys={name: name_key(name) for name in (row["group_name"], *row["name"])},
            types=Counter({vote["type"]: vote["count"] for vote in row["type"]}),
            titles=frozenset(row["title"]),
            articles=row["article_id"],
            mentions=row["len"],
            qid=row["qid"],
        )
        for row in rows.sort("group").iter_rows(named=True)
    ]
