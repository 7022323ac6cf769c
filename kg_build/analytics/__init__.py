"""`build --analytics`: PageRank, community detection, near-duplicates and story clustering."""

from dataclasses import replace

import polars as pl

from kg_build.analytics.duplicates import find_originals
from kg_build.analytics.network import communities, entity_network, pagerank
from kg_build.analytics.stories import find_stories
from kg_build.tables import GraphTables
from newsdata.progress import task


def analyse(graph: GraphTables, articles: pl.DataFrame) -> GraphTables:
    """The graph with `pagerank`, `community`, `story` and `duplicate_of` filled in.

    `articles` are the catalogue's rows, with their text. Their order does not affect the result.
    """
    with task("Ranking entities and finding communities"):
        ids = graph.entities.select("id").sort("id")
        network = entity_network(graph, ids["id"])
        ranked = ids.with_columns(
            pagerank=pl.Series(pagerank(network)).round_sig_figs(3),
            community=pl.Series(communities(network)),
        )
    with task("Grouping stories and duplicates"):
        dated = articles.join(graph.articles.select("id", "dated_at"), on="id")
        grouped = _group_articles(dated.sort("dated_at", "id"), graph.mentions)
    return replace(
        graph,
        entities=graph.entities.update(ranked, on="id", include_nulls=True),
        articles=graph.articles.update(grouped, on="id", include_nulls=True),
    )


def _group_articles(articles: pl.DataFrame, mentions: pl.DataFrame) -> pl.DataFrame:
    """The `id`, `story` and `duplicate_of` of each article. The articles come earliest first."""
    ids = articles["id"]
    # The time of publication in days, or NaN if it is unknown.
    days = (articles["published_at"].dt.epoch("s") / 86_400).to_numpy()
    groups = pl.DataFrame({"id": ids, "original": ids.gather(find_originals(articles, days))})
    # Only originals are clustered. The copies of a syndicated article would dominate its story.
    is_original = ids == groups["original"]
    originals = articles.filter(is_original)
    earliest = find_stories(originals, days[is_original.to_numpy()], mentions)
    stories = originals.select(original="id", story=originals["id"].gather(earliest))
    return groups.join(stories, on="original").select(
        "id",
        story=pl.when(pl.len().over("story") > 1).then("story"),
        duplicate_of=pl.when(pl.col("original") != pl.col("id")).then("original"),
    )
