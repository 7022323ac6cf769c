"""What the news says of each group of mentions, gathered for linking."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from kg_build.knowledge.index import lookup_key
from newsdata.tables import TEXT_FIELDS

# A group's context is read from this many of its mentions, which keeps the cost linear.
MENTIONS_READ = 30
CHARACTERS_READ = 80


class Passage(NamedTuple):
    """A mention, with the text on either side of it."""

    article: str
    sentence: int
    name: str
    before: str
    after: str


@dataclass(frozen=True, eq=False)
class Group:
    id: str
    name: str
    type: str
    keys: dict[str, str]
    """The key of each of its names."""
    types: Counter[str]
    """How often each type was given to its mentions."""
    is_team: bool
    """Whether a town's or a country's name stands here for its team."""
    articles: list[str]
    passages: list[Passage]
    """An even sample of its mentions."""
    qid: str | None
    """The publisher's annotation."""

    @property
    def key(self) -> str:
        return self.keys[self.name]


def read_groups(grouped: pl.DataFrame, articles: pl.DataFrame | None) -> list[Group]:
    """The groups, in an order and with contents that do not depend on the order of the rows."""
    rows = grouped.group_by("group").agg(
        pl.col("group_name", "group_type").min(),
        pl.col("name", "article_id").unique().sort(),
        pl.col("type").value_counts(),
        pl.col("cue").eq_missing("Team").any(),
        pl.col("qid").drop_nulls().mode().min(),
    )
    rows = rows.join(_passages(grouped, articles), on="group").sort("group")
    return [
        Group(
            id=row["group"],
            name=row["group_name"],
            type=row["group_type"],
            keys={name: lookup_key(name) for name in (row["group_name"], *row["name"])},
            types=Counter({vote["type"]: vote["count"] for vote in row["type"]}),
            is_team=row["group_type"] == "Organization" and row["cue"],
            articles=row["article_id"],
            passages=[Passage(**passage) for passage in row["passages"]],
            qid=row["qid"],
        )
        for row in rows.iter_rows(named=True)
    ]


def _passages(grouped: pl.DataFrame, articles: pl.DataFrame | None) -> pl.DataFrame:
    step = (pl.len() + MENTIONS_READ - 1) // MENTIONS_READ
    sample = grouped.sort("article_id", "field", "start").filter(
        (pl.int_range(pl.len()) % step == 0).over("group")
    )
    if articles is None:
        sample = sample.with_columns(before=pl.lit(""), after=pl.lit(""))
    else:
        texts = articles.unpivot(TEXT_FIELDS, index="id", variable_name="field", value_name="whole")
        whole, opening = pl.col("whole").fill_null(""), (pl.col("start") - CHARACTERS_READ).clip(0)
        sample = sample.join(
            texts.rename({"id": "article_id"}),
            ["article_id", "field"],
            "left",
            maintain_order="left",
        ).with_columns(
            before=whole.str.slice(opening, pl.col("start") - opening),
            after=whole.str.slice("end", CHARACTERS_READ),
        )
    passage = pl.struct("sentence", "name", "before", "after", article="article_id")
    return sample.group_by("group").agg(passages=passage)
