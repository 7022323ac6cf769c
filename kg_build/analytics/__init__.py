"""`build --analytics`: PageRank, community detection, near-duplicates and the same news."""

from dataclasses import replace

import polars as pl

from kg_build.analytics.duplicates import find_originals
from kg_build.analytics.network import communities, entity_network, pagerank
from kg_build.stories.clustering import Linkage, cluster, publication_days
from kg_build.stories.table import earliest_id
from kg_build.stories.vectors import article_vectors, term_weights, word_weights
from kg_build.tables import GraphTables
from newsdata.progress import task

# Much narrower than a story, because a feed shows only one article of each group.
SAME_NEWS = Linkage(min_similarity=0.38, halved_after_days=10, running=False)
BATCH_ARTICLES = 20_000


def analyse(graph: GraphTables, articles: pl.DataFrame) -> GraphTables:
    """The graph with `pagerank`, `community`, `same_news` and `duplicate_of` filled in.

    `articles` are the catalogue's rows, with their text. Their order does not affect the result.
    """
    with task("Ranking entities and finding communities"):
        ids = graph.entities.select("id").sort("id")
        network = entity_network(graph, ids["id"])
        ranked = ids.with_columns(
            pagerank=pl.Series(pagerank(network)).round_sig_figs(3),
            community=pl.Series(communities(network)),
        )
    with task("Finding duplicates and the same news"):
        dated = articles.join(graph.articles.select("id", "dated_at"), on="id")
        grouped = _group_articles(dated.sort("dated_at", "id"), graph)
    return replace(
        graph,
        entities=graph.entities.update(ranked, on="id", include_nulls=True),
        articles=graph.articles.update(grouped, on="id", include_nulls=True),
    )


def _group_articles(articles: pl.DataFrame, graph: GraphTables) -> pl.DataFrame:
    """The `id`, `same_news` and `duplicate_of` of each article. The articles are earliest first."""
    ids = articles["id"]
    copied = find_originals(articles, publication_days(articles))
    groups = articles.select("id", "dated_at", original=ids.gather(copied))
    # Only originals are clustered. The copies of a syndicated article would dominate its group.
    originals = articles.filter(ids == groups["original"]).with_row_index("row")
    batches = (
        originals.slice(at, BATCH_ARTICLES) for at in range(0, len(originals) + 1, BATCH_ARTICLES)
    )
    weights = [
        term_weights(
            batch.select("row", article_id="id"), word_weights(batch), graph.mentions, graph.reports
        )
        for batch in batches
    ]
    vectors = article_vectors(lambda: weights, len(originals))
    labels = cluster(vectors, publication_days(originals), SAME_NEWS)
    return groups.join(originals.select(original="id", label=labels), on="original").select(
        "id",
        same_news=earliest_id("label"),
        duplicate_of=pl.when(pl.col("original") != pl.col("id")).then("original"),
    )
