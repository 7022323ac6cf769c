"""After a split, taking from each part what alignment had lent it from the other."""

import polars as pl

from kg_build.alignment.mention import Mention
from kg_build.alignment.votes import UNSURE, vote


def loans(units: pl.DataFrame) -> pl.DataFrame:
    """Each `unit` of a group that is now in parts, and whether another part `lent` its head."""
    parted = units.filter(pl.col("entity_id").n_unique().over("group") > 1)
    names = set(parted.select("entity_id", "name").iter_rows())
    spelled = {name for _, name in names}
    heads = parted.select("entity_id", "head", "split_off").iter_rows()
    # A head that no mention spells, such as a country's usual name, stays with the id.
    lent = [(own, head) not in names and (left or head in spelled) for own, head, left in heads]
    return parted.select("unit", lent=pl.Series(lent, dtype=pl.Boolean))


def on_their_own(mentions: pl.DataFrame, loans: pl.DataFrame) -> pl.DataFrame:
    """Some articles' mentions, with a `head`, `vote` and `weight` from their own entity."""
    parted = mentions.join(loans, on="unit")
    if parted.is_empty():
        return mentions
    referent = "article_id", "group", "head"
    fullest = pl.col("name").sort_by(pl.col("name").str.len_chars(), "name").last()
    rows = parted.with_row_index("row").select(Mention._fields).iter_rows()
    kinds, weights = zip(*(vote(Mention._make(row)) for row in rows), strict=True)
    parted = parted.with_columns(
        own_vote=pl.Series(kinds), own_weight=pl.Series(weights)
    ).with_columns(
        mixed=pl.col("lent") | (pl.col("entity_id").n_unique().over(referent) > 1),
        head=pl.when("lent").then(fullest.over(*referent, "entity_id")).otherwise("head"),
    )
    # The recogniser knows little of a short name.
    weight = pl.when(pl.col("name") == pl.col("head")).then("own_weight").otherwise(UNSURE)
    parted = parted.with_columns(
        vote=pl.when("mixed").then("own_vote").otherwise("vote"),
        weight=pl.when("mixed").then(weight).otherwise("weight"),
    )
    return pl.concat([mentions.join(loans, on="unit", how="anti"), parted.select(mentions.columns)])
