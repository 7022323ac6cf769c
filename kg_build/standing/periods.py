"""When a relation or a holding began and ended, from what the articles say of it alone.

An *observation* is a fact, or the report of an event that opens or closes one. Only `published_at`
dates it: the time of ingestion would make the result depend on the order of the articles.

Times are ISO text, which sorts in time order. "2004" sorts as the start of that year, and "2004~"
as its end.
"""

from collections.abc import Sequence

import polars as pl

# What this many articles state is not overturned by one passing statement, which may be misread.
WELL_SUPPORTED = 3
# Without dates, a change needs at least one article for this many that know nothing of it.
ARTICLES_PER_CHANGE = 5
END = "~"

OBSERVATION = "article_id", "published", "former", "since", "until", "event"


def periods(observations: pl.LazyFrame, key: Sequence[str]) -> pl.DataFrame:
    """One row for each `key`, with `former`, `since` and `until`.

    It also has what succession weighs: the number of `articles` that state it as holding, their
    sorted times in `seen`, and whether an event `opened` it.
    """
    former, event, since, until = map(pl.col, ("former", "event", "since", "until"))
    published, article, time = pl.col("published"), pl.col("article_id"), pl.col("time")
    ends = pl.col("ends")
    # A report in passing, as in "who resigned in 2001", says nothing of the article's own day.
    dated = pl.when(ends).then(until + END).when(event).then(since)
    rows = (
        observations.with_columns(ends=former | (until + END < published).fill_null(False))
        .with_columns(
            time=pl.min_horizontal(dated, published),
            # The story of a resignation still calls its subject "chairman Quill".
            holds=~ends.any().over(*key, "article_id"),
        )
        .with_columns(
            holds_at=pl.when(pl.col("holds") & pl.struct(*key, article).is_first_distinct()).then(
                time.max().over(*key, "article_id")
            )
        )
    )
    holds, seen = pl.col("holds"), pl.col("holds_at").drop_nulls().sort()
    recent = ends & (time >= pl.col("seen_before").fill_null(""))
    rows = rows.with_columns(
        last_end=time.filter(ends).max().over(key),
        last_until=until.filter(ends).max().over(key),
        seen_before=seen.slice(-2, 1).first().over(key),
        times_seen=seen.len().over(key),
    ).with_columns(seen_before=pl.when(pl.col("times_seen") > 1).then("seen_before"))
    start = pl.coalesce(since, pl.when(event & holds).then(time))
    groups = rows.group_by(key).agg(
        articles=article.filter(holds).n_unique().cast(pl.Int64),
        endings=article.filter(ends).n_unique().cast(pl.Int64),
        recent_endings=article.filter(recent).n_unique(),
        announced=(recent & (event | until.is_not_null())).any(),
        closed=(ends & (event | until.is_not_null())).any(),
        seen=seen,
        seen_later=(pl.col("holds_at") > pl.col("last_end")).sum(),
        restarted=(~ends & (start > pl.col("last_end"))).any(),
        opened=(event & ~ends).any(),
        last_end=pl.col("last_end").first(),
        last_until=pl.col("last_until").first(),
        planned_until=until.filter(~ends).max(),
        # With END, the most exact of "2004" and "2004-06" is the least.
        first_since=(since + END).min(),
        new_since=(since + END).filter(since > pl.col("last_until").fill_null("")).min(),
    )
    groups = groups.with_columns(former=_has_ended())
    first = pl.when(former).then("first_since").otherwise("new_since").str.strip_suffix(END)
    last = pl.when(former).then("last_until").otherwise("planned_until")
    first = pl.when((first <= last + END).fill_null(True)).then(first)
    return groups.select(
        *key, "former", "articles", "seen", "opened", since=first, until=last
    ).collect()


def _has_ended() -> pl.Expr:
    articles, endings, recent = map(pl.col, ("articles", "endings", "recent_endings"))
    weak = articles < WELL_SUPPORTED
    # The latest article decides, but it takes two to undo an end that was announced or repeated.
    firm = pl.col("announced") | (recent > 1)
    by_date = firm | (weak & (recent > 0) & (pl.col("seen_later") == 0))
    # An article that says "former" must be later than one that does not, unless it was misread.
    repeated = (endings > 1) & (endings * ARTICLES_PER_CHANGE >= articles)
    by_weight = (endings >= articles) | (weak & pl.col("closed")) | repeated
    is_dated = pl.col("last_end").is_not_null() & (pl.col("seen").list.len() > 0)
    return (
        (endings > 0) & ~pl.col("restarted") & pl.when(is_dated).then(by_date).otherwise(by_weight)
    )
