"""Which facts stand behind each relation."""

import polars as pl

from kg_build.tables import GraphTables
from newsdata.graph_schema import RELATION_KEY


def relations_with_evidence(graph: GraphTables) -> pl.DataFrame:
    """The relations in a fixed order, each with its `evidence`: its facts, the surest first."""
    evidence = (
        graph.facts.sort("confidence", "id", descending=[True, False])
        .group_by(RELATION_KEY)
        .agg(evidence=pl.struct("id", "article_id", "sentence"))
    )
    return (
        graph.relations.join(evidence, on=RELATION_KEY, how="left", nulls_equal=True)
        .with_columns(pl.col("evidence").fill_null([]))
        .sort([*RELATION_KEY, "origin"])
    )
