"""Standing facts over time: relations and offices, each with when it began and whether it ended.

- `titles` and `offices` find the office that a fact is about.
- `changes` finds the relations that an appointment, a departure or a takeover opens or closes.
- `periods` weighs what the articles say of one relation.
- `succession` decides among rivals, where one holder is possible.

A fact always keeps what its own sentence says. Only edges are ended.
"""

from typing import NamedTuple

import polars as pl

from kg_build.disputes import undisputed
from kg_build.standing.changes import event_observations
from kg_build.standing.offices import office_nodes, with_offices
from kg_build.standing.periods import OBSERVATION, periods
from kg_build.standing.succession import TENURE, successions
from kg_build.standing.titles import TOP_POSTS
from newsdata.graph_schema import FACTS, HAS_OFFICE_AS_OBJECT, HOLDINGS, RELATION_KEY, RELATIONS

# In a sentence that gives no figure, these words mean that the owner has only a part.
PART_OWNER = r"(?i)\b(stake|share|investor|minority|joint|co-?own|part-?own)"
MAJORITY_OWNER = r"(?i)\b(majority|controlling)\b"

_PERIOD = "former", "since", "until"
_RELATION = pl.col("relation")


class Standing(NamedTuple):
    facts: pl.DataFrame
    relations: pl.DataFrame
    offices: pl.DataFrame
    holdings: pl.DataFrame


def standing_tables(
    facts: pl.DataFrame,
    changes: pl.DataFrame,
    entities: pl.DataFrame,
    articles: pl.DataFrame,
    mentions: pl.LazyFrame,
) -> Standing:
    """The facts that are not disputed, and the relations, offices and holdings that they give.

    `changes` come from `changes_that_happened`.
    """
    dates = articles.select(
        "published_at", article_id="id", published=pl.col("published_at").dt.to_string("%FT%T")
    )
    facts = undisputed(with_offices(facts, entities, mentions), entities, articles)
    facts = _with_positions(facts).join(dates, on="article_id", maintain_order="left")
    reported = event_observations(changes, facts).join(dates.drop("published_at"), on="article_id")
    tenures, own = _periods(facts, reported)
    displaced = successions(tenures.join(_exclusive_tenures(facts, entities), on=TENURE))
    misread = displaced.filter("misread").select(*TENURE, misread=True)
    tenures = tenures.update(displaced.with_columns(former=True), on=TENURE)
    tenures = tenures.join(misread, on=TENURE, how="anti").select(*TENURE, *_PERIOD)
    # A captain who is not believed to be one is still a player.
    is_about_position = ~_RELATION.is_in(["WORKS_FOR", "MEMBER_OF"])
    facts = facts.join(misread, on=TENURE, how="left", maintain_order="left").filter(
        pl.col("misread").is_null() | ~is_about_position
    )
    held = facts.drop_nulls(["office", "office_id"]).filter(pl.col("misread").is_null())
    return Standing(
        facts.select(FACTS.names()),
        _relations(facts, own, tenures),
        office_nodes(held),
        _holdings(held, tenures),
    )


def _periods(facts: pl.DataFrame, reported: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The periods of all tenures, and of the edges that have a date or may have ended."""
    stated = facts.with_columns(event=False, has_office_as_object=HAS_OFFICE_AS_OBJECT)
    columns = *RELATION_KEY, *TENURE, *OBSERVATION, "has_office_as_object"
    observations = pl.concat([stated.select(columns), reported.select(columns)]).lazy()
    of_edges = observations.filter(~pl.col("has_office_as_object"))
    timed = of_edges.filter(pl.col("former") | pl.coalesce("since", "until").is_not_null())
    of_edges = of_edges.join(timed, on=RELATION_KEY, how="semi", nulls_equal=True)
    return periods(observations.drop_nulls("position"), TENURE), periods(of_edges, RELATION_KEY)


def _with_positions(facts: pl.DataFrame) -> pl.DataFrame:
    """Add the `position` that a fact is about and its `holder`, and what an owner has `owned`."""
    owns, is_unit = _RELATION == "OWNS", _RELATION == "SUBSIDIARY_OF"
    owned = pl.when(owns).then("object_id").when(is_unit).then("subject_id")
    return facts.with_columns(
        owned=owned,
        position=pl.coalesce(owned, "office_id"),
        holder=pl.when(is_unit).then("object_id").otherwise("subject_id"),
    )


def _exclusive_tenures(facts: pl.DataFrame, entities: pl.DataFrame) -> pl.DataFrame:
    """The tenures that leave no room for another, each with the other fields of a `Tenure`."""
    facts = facts.drop_nulls("position")
    sentence = pl.col("sentence")
    whole = (_RELATION == "SUBSIDIARY_OF") | sentence.str.contains(MAJORITY_OWNER)
    whole |= ~sentence.str.contains(PART_OWNER)
    is_owner = pl.col("owned").is_not_null()
    share = pl.col("share").sort_by("published", "share").drop_nulls().last()
    tenures = facts.group_by(TENURE).agg(
        exclusive=pl.when(is_owner.any())
        .then(pl.coalesce(share > 50, whole.mean() >= 0.5))
        .otherwise(pl.col("exclusive").any())
    )
    tenures = tenures.filter("exclusive").filter(pl.len().over("position") > 1)

    current = facts.filter(~pl.col("former")).join(tenures, on=TENURE, how="semi")
    said = current.select(*TENURE, "article_id", "sentence", "since").unique()
    together = said.join(said, on=said.drop("holder").columns, nulls_equal=True)
    named_with = together.group_by(TENURE).agg(named_with=pl.col("holder_right").unique())
    owned = facts.filter(is_owner, ~pl.col("former")).select(holder="owned", owners="holder")
    return (
        tenures.join(
            entities.select(holder="id", holder_name="name", holder_type="type"), on="holder"
        )
        .join(named_with, on=TENURE, how="left")
        .join(owned.unique().group_by("holder").agg("owners"), on="holder", how="left")
        .with_columns(pl.col("named_with", "owners").fill_null([]))
    )


def _relations(facts: pl.DataFrame, own: pl.DataFrame, tenures: pl.DataFrame) -> pl.DataFrame:
    """One edge for all facts with the same subject, relation and object.

    Its confidence is that of its best fact: a phrase that is misread once is misread every time, so
    repeats are not independent evidence. `own` has the period of each edge by its own facts.
    """
    tenures = tenures.rename({"former": "over"})
    unused = "^.*_(start|end)$", "field", "id", "sentence", "since", "until", "name", "office_id"
    facts = facts.select(pl.exclude(unused)).join(tenures, on=TENURE, how="left")
    between = facts.filter(~HAS_OFFICE_AS_OBJECT)
    edges = between.group_by(RELATION_KEY).agg(
        confidence=pl.col("confidence").max(),
        support=pl.col("article_id").n_unique().cast(pl.Int64),
        first_seen=pl.col("published_at").min(),
        last_seen=pl.col("published_at").max(),
    )
    # A chief executive who stays on as chairman still leads.
    second_posts = facts.filter(HAS_OFFICE_AS_OBJECT, pl.col("key").is_in(list(TOP_POSTS)))
    second_posts = second_posts.with_columns(relation=pl.lit("LEADS"), object_id="entity_id")
    in_position = between.filter((_RELATION == "LEADS") | pl.col("owned").is_not_null())
    over = pl.col("over")
    by_tenure = (
        pl.concat([in_position, second_posts])
        .drop_nulls("over")
        .group_by(RELATION_KEY)
        .agg(
            former=over.all(),
            since=pl.col("since").filter(~over | over.all()).min(),
            until=pl.col("until").filter(~over | over.all()).max(),
        )
    )
    period = pl.concat([by_tenure, own.select(by_tenure.columns)]).unique(
        RELATION_KEY, keep="first"
    )
    described = pl.concat([between, second_posts])
    for part in period, _latest(described, "role"), _latest(between, "share"):
        edges = edges.join(part, on=RELATION_KEY, how="left", nulls_equal=True)
    edges = edges.with_columns(pl.col("former").fill_null(False), origin=pl.lit("extracted"))
    return edges.select(RELATIONS.names()).sort(RELATION_KEY)


def _latest(facts: pl.DataFrame, column: str) -> pl.DataFrame:
    """Each edge's value of a column: one that still holds, then the latest, then the commonest."""
    return (
        facts.drop_nulls(column)
        .group_by(*RELATION_KEY, column)
        .agg(
            pl.col("published").max(),
            holds=~pl.coalesce("over", "former").all(),
            count=pl.col("article_id").n_unique(),
        )
        .sort("holds", "published", "count", column)
        .unique(RELATION_KEY, keep="last")
        .select(*RELATION_KEY, column)
    )


def _holdings(facts: pl.DataFrame, tenures: pl.DataFrame) -> pl.DataFrame:
    """Each holding's `fact` is its most confident, of those that agree on whether it has ended."""
    return (
        facts.select(*TENURE, "confidence", fact="id", says_former="former")
        .join(tenures, on=TENURE)
        .sort(*TENURE, pl.col("says_former") != pl.col("former"), -pl.col("confidence"), "fact")
        .unique(TENURE, keep="first", maintain_order=True)
        .rename({"holder": "person_id", "position": "office_id"})
        .select(HOLDINGS.names())
    )
