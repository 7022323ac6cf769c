"""From a table of mentions to groups of them, whatever the order of its rows."""

from itertools import groupby
from operator import attrgetter

import polars as pl

from kg_build.alignment.across import group_referents
from kg_build.alignment.mention import Mention
from kg_build.alignment.naming import describe
from kg_build.alignment.referents import Referent
from kg_build.alignment.within import referents_of
from kg_build.mentions.places import place_named

# A headline uses short names before the text introduces them, so it is read last.
_READING_ORDER = {"body": 0, "abstract": 1, "title": 2}

_ADDED = {"group": pl.String, "head": pl.String, "vote": pl.String, "weight": pl.Int64}


def group_mentions(mentions: pl.DataFrame) -> pl.DataFrame:
    """The mentions, each with its `group` and that group's `group_name` and `group_type`.

    `head` is the fullest name that the mention's own article has for it; `vote` and `weight` are
    what that article says of its type.
    """
    ordered = (
        mentions.with_row_index("row")
        .sort("article_id", pl.col("field").replace_strict(_READING_ORDER), "start", "end")
        .select(Mention._fields)
    )
    articles = groupby(map(Mention._make, ordered.iter_rows()), attrgetter("article_id"))
    referents = [referent for _, rows in articles for referent in referents_of(list(rows))]
    groups = group_referents(referents)

    added: list[tuple[str, str, str, int] | None] = [None] * mentions.height
    for referent in referents:
        head = _fullest(referent, groups)
        weight = max(head.votes[head.type] // len(head.rows), 1)
        if head.type == "Person" and len(head.words) == 1 and not head.firm:
            # This is the recogniser's guess for any word that it does not know.
            weight = weight // 4 + 1
        name = f"{head.name} (team)" if head.team and place_named(head.name) else head.name
        values = groups[referent], name, head.type, weight
        for row in referent.rows:
            added[row] = values
    grouped = mentions.hstack(pl.DataFrame(added, schema=_ADDED, orient="row"))
    described = describe(grouped, "group").rename({"name": "group_name", "type": "group_type"})
    return grouped.join(described, on="group", how="left", maintain_order="left")


def _fullest(referent: Referent, groups: dict[Referent, str]) -> Referent:
    long = referent.short_for
    return long if long and groups.get(long) == groups[referent] else referent
