"""MERGED: write one docstring.

The graph as one interactive HTML page that needs no other file or host.

What the interactive page shows. Rows are arrays, and refer to one another by position.
"""

import base64
import hashlib
import json
import logging
from collections import defaultdict
from string import Template
from typing import IO, Any

import polars as pl

from kg_build.exports.evidence import relations_with_evidence
from kg_build.mentions.english import LEGAL_FORMS, TITLE_PARTS
from kg_build.tables import GraphTables
from kg_build.web_assets import ASSETS, vis_network
from newsdata.ontology import relation_phrase

SCRIPTS = ("shared/canvas.js", "data.js", "drawing.js", "panel.js", "search.js", "main.js")
STYLES = ("shared/types.css", "page.css")


def write_page(graph: GraphTables, file: IO[bytes]) -> None:
    library = vis_network().read_text(encoding="utf-8")
    script = "\n".join((ASSETS / name).read_text(encoding="utf-8") for name in SCRIPTS)
    data = json.dumps(page_data(graph), ensure_ascii=False, separators=(",", ":"))
    page = Template((ASSETS / "page.html").read_text(encoding="utf-8")).substitute(
        allowed_scripts=f"{_hash(library)} {_hash(script)}",
        style="\n".join((ASSETS / name).read_text(encoding="utf-8") for name in STYLES),
        # With no `<` in it, no text can close its script element.
        data=data.replace("<", "\\u003c"),
        library=library,
        script=script,
    )
    file.write(page.encode())


def _hash(script: str) -> str:
    """How a content security policy names a script that may run."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"


log = logging.getLogger(__name__)

MOST_ENTITIES = 50_000
SENTENCES_PER_RELATION = 5
ARTICLES_PER_ENTITY = 10
COMPANIONS_PER_ENTITY = 8


def page_data(graph: GraphTables) -> dict[str, Any]:
    entities = _ranked(graph)
    if entities.height > MOST_ENTITIES:
        log.warning(
            f"The page holds the {MOST_ENTITIES:,} most mentioned of {entities.height:,} entities. "
            "The other formats hold them all."
        )
        entities = entities.head(MOST_ENTITIES)
    position = {entity: number for number, entity in enumerate(entities["id"])}
    articles: dict[str, int] = {}

    def cite(article_id: str) -> int:
        return articles.setdefault(article_id, len(articles))

    companions = _companions(graph, position)
    entity_rows = [
        [
            *(row[name] for name in ("id", "name", "type", "count", "description", "qid")),
            row["aliases"] or [],
            [cite(article) for article in row["article_id"] or ()],
            companions[row["id"]],
        ]
        for row in entities.iter_rows(named=True)
    ]
    relation_rows = [
        [
            position[row["subject_id"]],
            relation_phrase(row["relation"], row["predicate"]),
            position[row["object_id"]],
            row["predicate"] is None,
            *(row[name] for name in ("origin", "former", "support")),
            [
                [f["sentence"], cite(f["article_id"])]
                for f in row["evidence"][:SENTENCES_PER_RELATION]
            ],
        ]
        for row in relations_with_evidence(graph).iter_rows(named=True)
        if row["subject_id"] in position and row["object_id"] in position
    ]
    cited = pl.DataFrame({"id": list(articles)}, schema={"id": pl.String})
    article_rows = cited.join(graph.articles, on="id", how="left", maintain_order="left").select(
        pl.coalesce("title", "id"), "url", pl.col("published_at").dt.strftime("%Y-%m-%d")
    )
    return {
        "totals": {
            name: getattr(graph, name).height for name in ("articles", "entities", "relations")
        },
        "entities": entity_rows,
        "relations": relation_rows,
        "articles": article_rows.rows(),
        "titles": sorted(TITLE_PARTS | LEGAL_FORMS),
    }


def _ranked(graph: GraphTables) -> pl.DataFrame:
    """Entities, the most mentioned first, with the articles that are most about each."""
    coverage = (
        graph.mentions.sort("salience", "article_id", descending=[True, False])
        .group_by(id="entity_id")
        .agg(pl.col("article_id").head(ARTICLES_PER_ENTITY), count=pl.len())
    )
    return (
        graph.entities.join(coverage, on="id", how="left")
        .with_columns(pl.col("count").fill_null(0))
        .sort("count", "name", "id", descending=[True, False, False])
    )


def _companions(graph: GraphTables, position: dict[str, int]) -> dict[str, list[list[int]]]:
    """For each entity, those most often in a sentence with it, and how often."""
    pairs = graph.co_occurrences.select(one="source_id", other="target_id", count="count")
    both_ways = pl.concat([pairs, pairs.select(one="other", other="one", count="count")])
    best = both_ways.sort("count", "other", descending=[True, False])
    companions = defaultdict(list)
    for one, other, count in best.group_by("one").head(COMPANIONS_PER_ENTITY).iter_rows():
        if other in position:
            companions[one].append([position[other], count])
    return companions
