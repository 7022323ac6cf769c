"""From a table of mentions to groups of them, whatever the order of its rows."""

from itertools import groupby
from operator import attrgetter

import polars as pl

from kg_build.alignment.across import group_referents
from kg_build.alignment.mention import Mention
from kg_build.alignment.naming import describe
from kg_build.alignment.referents import Referent
from kg_build.alignment.votes import FIRM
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
    grouped = mentions.hstack(_aligned(mentions))
    described = describe(grouped, "group").rename({"name": "group_name", "type": "group_type"})
    return grouped.join(described, on="group", how="left", maintain_order="left")


def _aligned(mentions: pl.DataFrame) -> pl.DataFrame:
    ordered = (
        mentions.with_row_index("row")
        .select(Mention._fields)
        .sort("article_id", pl.col("field").replace_strict(_READING_ORDER), "start", "end")
    )
    articles = groupby(map(Mention._make, ordered.iter_rows()), attrgetter("article_id"))
    referents = [referent for _, rows in articles for referent in referents_of(list(rows))]
    groups = group_referents(referents)

    heads = [_fullest(referent, groups) for referent in referents]
    columns = {
        "group": [groups[referent] for referent in referents],
        "head": list(map(_name, heads)),
        "vote": [head.type for head in heads],
        "weight": [_weight(head, groups[head]) for head in heads],
    }
    of_row = [0] * mentions.height
    for index, referent in enumerate(referents):
        for row in referent.rows:
            of_row[row] = index
    return pl.DataFrame(columns, schema=_ADDED)[pl.Series(of_row, dtype=pl.UInt32)]


def _name(referent: Referent) -> str:
    national = referent.team and place_named(referent.name)
    return f"{referent.name} (team)" if national else referent.name


def _weight(referent: Referent, group: str) -> int:
    """What each of its mentions counts for, as evidence of its type."""
    weight = max(referent.votes[referent.type] // len(referent.rows), 1)
    if referent.type in referent.firm:
        # "Gas firm Norvik" speaks for every Norvik in its article.
        return max(weight, FIRM)
    if len(referent.words) > 1:
        return weight
    # The recogniser knows little of a word that is short for a name, and guesses that any word
    # that it does not know is a person.
    return weight // 4 + 1 if referent.type == "Person" or group != referent.key else weight


def _fullest(referent: Referent, groups: dict[Referent, str]) -> Referent:
    long = referent.short_for
    return long if long and groups.get(long) == groups[referent] else referent
