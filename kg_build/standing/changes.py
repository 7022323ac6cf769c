"""How appointments, departures, deaths and takeovers open and close standing facts."""

import polars as pl

from kg_build.standing.titles import HEAD, TOP_POSTS, title_key
from newsdata.graph_schema import FACTS, HAS_OFFICE_AS_OBJECT, RELATION_KEY

# The confidence that a report needs to open or close a relation, and to give a fact of its own.
MIN_CONFIDENCE, MIN_FACT_CONFIDENCE = 0.7, 0.9
KINDS = ("appointment", "departure", "death", "acquisition")
AFFILIATIONS = ("LEADS", "WORKS_FOR", "MEMBER_OF")

_KIND = pl.col("kind")


def changes_that_happened(reports: pl.DataFrame, events: pl.DataFrame) -> pl.DataFrame:
    """The reports that such an event happened, if the event's other reports agree.

    Each gains the key of its post's title, as `post`.
    """
    happened = _KIND.is_in(KINDS), pl.col("status") == "happened"
    kept = events.filter(status="happened").select(event_id="id")
    changes = reports.filter(*happened, pl.col("confidence") >= MIN_CONFIDENCE)
    changes = changes.join(kept, on="event_id", how="semi")
    return changes.with_columns(post=title_key(changes["detail"]))


def opened_facts(changes: pl.DataFrame, facts: pl.DataFrame) -> pl.DataFrame:
    """FACTS for the takeovers and top appointments whose article has no fact about the two."""
    ends = "article_id", "actor_id", "target_id"
    typed = facts.filter(pl.col("predicate").is_null())
    stated = pl.concat(
        typed.select("article_id", actor_id=one, target_id=other)
        for one, other in (("subject_id", "object_id"), ("object_id", "subject_id"))
    )
    is_takeover = (_KIND == "acquisition") & ~pl.col("sentence").str.contains("(?i)merg")
    is_top_post = (_KIND == "appointment") & pl.col("post").is_in(list(TOP_POSTS))
    post = pl.when(is_top_post).then("detail")
    return (
        changes.filter(is_takeover | is_top_post, pl.col("confidence") >= MIN_FACT_CONFIDENCE)
        .drop_nulls([*ends, "actor_start", "target_start"])
        .join(stated, on=ends, how="anti")
        .sort(-pl.col("confidence"), "id")
        .unique(ends, keep="first", maintain_order=True)
        .select(
            *("article_id", "field", "sentence", "confidence", "share"),
            pl.col("^actor_(id|start|end)$").name.replace("actor", "subject"),
            pl.col("^target_(id|start|end)$").name.replace("target", "object"),
            id="f" + pl.col("id"),
            relation=pl.when(is_takeover).then(pl.lit("OWNS")).otherwise(pl.lit("LEADS")),
            former=False,
            role=post,
            office=post,
            since="date",
        )
        .match_to_schema(FACTS, missing_columns="insert")
    )


def event_observations(changes: pl.DataFrame, facts: pl.DataFrame) -> pl.DataFrame:
    """A row for each relation or tenure that a change opens or closes. See `periods`.

    `facts` have their offices, and their `position` and `holder`.
    """
    ties = *RELATION_KEY, "position", "holder", "has_office_as_object"
    facts = facts.with_columns(has_office_as_object=HAS_OFFICE_AS_OBJECT)
    takeovers = changes.filter(_KIND == "acquisition").join(
        facts.filter(pl.col("owned").is_not_null()).select(*ties, "owned").unique(),
        left_on=["actor_id", "target_id"],
        right_on=["holder", "owned"],
        coalesce=False,
    )
    columns = *ties, "article_id", "kind", "date"
    matches = pl.concat(
        each.select(columns) for each in (takeovers, _of_people(changes, facts, ties))
    )
    closes = _KIND.is_in(["departure", "death"])
    return matches.unique().select(
        *ties,
        "article_id",
        former=closes,
        since=pl.when(~closes).then("date"),
        until=pl.when(closes).then("date"),
        event=True,
    )


def _of_people(changes: pl.DataFrame, facts: pl.DataFrame, ties: tuple[str, ...]) -> pl.DataFrame:
    """Each change of a person's, joined to the jobs and offices that it is about."""
    person = pl.when(_KIND == "death").then("target_id").otherwise("actor_id")
    changes = changes.filter(_KIND != "acquisition").with_columns(subject_id=person)
    jobs = facts.filter(pl.col("relation").is_in(AFFILIATIONS) | pl.col("has_office_as_object"))
    jobs = jobs.join(changes, on="subject_id", how="semi")
    leads = (pl.col("relation") == "LEADS") | pl.col("position").is_not_null()
    jobs = (
        jobs.with_columns(
            job=pl.coalesce("key", title_key(jobs["role"])),
            body=pl.when("has_office_as_object").then("entity_id").otherwise("object_id"),
            leads=leads,
        )
        .with_columns(leads_body=pl.col("leads").any().over("subject_id", "body"))
        .select(*ties, "job", "body", "leads", "leads_body", "article_id", "sentence")
    )
    # Marking the few jobs of the change's own article first keeps the join below small.
    near = changes.select("id", "subject_id", "article_id", said="sentence")
    near = (
        near.join(jobs, on=["subject_id", "article_id"])
        .group_by("id", *ties, "job")
        .agg(pl.col("leads").any(), in_sentence=(pl.col("said") == pl.col("sentence")).any())
        .with_columns(
            only_post=pl.col("leads")
            & (pl.coalesce("position", "object_id").filter("leads").n_unique().over("id") == 1)
        )
        .drop("leads")
    )
    pairs = changes.join(jobs.drop("article_id", "sentence").unique(), on="subject_id").join(
        near, on=["id", *ties, "job"], how="left", nulls_equal=True
    )
    post, job, body, target = map(pl.col, ("post", "job", "body", "target_id"))
    named = (post != HEAD).fill_null(False)
    same_body, same_post = body == target, named & (post == job)
    # A party's leader who resigns stays a member.
    stays = (pl.col("relation") == "MEMBER_OF") & (named | pl.col("leads_body")) & job.is_null()
    by_post = same_post & (same_body | body.is_null() | target.is_null())
    closes = by_post | (same_body & (~named | job.is_null() | (job == HEAD)) & ~stays)
    closes |= target.is_null() & ~named & pl.col("only_post")
    # "Quill joined Norvik in 1990" does not date the day on which she became its chairman.
    opens = by_post | (same_body & pl.col("in_sentence") & (~named | job.is_null()) & ~stays)
    return pairs.filter(
        pl.when(_KIND == "appointment")
        .then(opens)
        .when(_KIND == "departure")
        .then(closes)
        .otherwise(True)
    )
