"""From a table of mentions to groups of them, whatever the order of its rows."""

from collections.abc import Iterable, Iterator

import polars as pl

from kg_build.alignment.across import group_referents
from kg_build.alignment.memory import in_bulk
from kg_build.alignment.naming import describe, tally
from kg_build.alignment.notes import Reader, take_notes
from kg_build.alignment.referents import Referent
from kg_build.alignment.votes import FIRM
from kg_build.mentions.places import place_named

# `head` is the fullest name that the mention's own article has for it; `vote` and `weight` are
# what that article says of its type.
GROUPS = pl.Schema(
    {"group": pl.String(), "head": pl.String(), "vote": pl.String(), "weight": pl.Int64()}
)


def group_mentions(mentions: pl.DataFrame) -> pl.DataFrame:
    """Mentions that fit in memory, with GROUPS and each group's name and type."""
    (groups,) = group_parts([mentions.hstack(take_notes(mentions))])
    return described(mentions.hstack(groups))


def described(grouped: pl.DataFrame) -> pl.DataFrame:
    """The mentions with `group_name` and `group_type`."""
    groups = describe(tally(grouped, "group"), "group")
    groups = groups.rename({"name": "group_name", "type": "group_type"})
    return grouped.join(groups, on="group", how="left", maintain_order="left")


def group_parts(noted: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """GROUPS for each table of `article_id` and NOTES. A later table has greater ids."""
    with in_bulk():
        parts = list(map(Reader().read, noted))
        group_referents([referent for referents, _ in parts for referent in referents])
        while parts:
            yield _groups(*parts.pop(0))


def _groups(referents: list[Referent], of_mentions: pl.Series) -> pl.DataFrame:
    heads = [r.short_for if r.short_for and r.short_for.group == r.group else r for r in referents]
    columns = [
        [referent.group for referent in referents],
        [f"{h.name} (team)" if h.team and place_named(h.name) else h.name for h in heads],
        [head.type for head in heads],
        list(map(_weight, heads)),
    ]
    return pl.DataFrame(columns, schema=GROUPS, orient="col")[of_mentions]


def _weight(referent: Referent) -> int:
    """What each of its mentions counts for, as evidence of its type."""
    weight = referent.votes[referent.type] // referent.size or 1
    if referent.type in referent.firm:
        # "Gas firm Norvik" speaks for every Norvik in its article.
        return max(weight, FIRM)
    if len(referent.words) > 1:
        return weight
    # The recogniser knows little of a word that is short for a name, and guesses that any word
    # that it does not know is a person.
    doubtful = referent.type == "Person" or referent.group != referent.key
    return weight // 4 + 1 if doubtful else weight
