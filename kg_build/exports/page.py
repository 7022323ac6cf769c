"""The graph as one interactive HTML page that needs no other file and no network.

The data goes into the page as JSON. The scripts and styles in `assets` are inlined around it.
"""

import base64
import hashlib
import json
import logging
from collections import defaultdict
from string import Template
from typing import IO, Any

import polars as pl

from kg_build.exports.page_news import careful_relations, details_of, news_rows
from kg_build.mentions.english import LEGAL_FORMS, TITLE_PARTS
from kg_build.tables import GraphTables
from kg_build.web_assets import ASSETS, vis_network
from newsdata.ontology import CO_OCCURS, relation_phrase

log = logging.getLogger(__name__)

SCRIPTS = (
    "shared/canvas.js",
    "data.js",
    "drawing.js",
    "panel.js",
    "news.js",
    "search.js",
    "main.js",
)
STYLES = ("shared/types.css", "page.css")

MAX_ENTITIES = 50_000
SENTENCES_PER_RELATION = 5
ARTICLES_PER_ENTITY = 10
CO_OCCURRENCES_PER_ENTITY = 8


def write_page(graph: GraphTables, file: IO[bytes]) -> None:
    library = vis_network().read_text(encoding="utf-8")
    script = "\n".join((ASSETS / name).read_text(encoding="utf-8") for name in SCRIPTS)
    data = json.dumps(_page_data(graph), ensure_ascii=False, separators=(",", ":"))
    page = Template((ASSETS / "page.html").read_text(encoding="utf-8")).substitute(
        allowed_scripts=f"{_script_hash(library)} {_script_hash(script)}",
        style="\n".join((ASSETS / name).read_text(encoding="utf-8") for name in STYLES),
        # Escape `<`, so that a `</script>` in an article cannot end the data's element.
        data=data.replace("<", "\\u003c"),
        library=library,
        script=script,
    )
    file.write(page.encode())


def _script_hash(script: str) -> str:
    """The hash by which the page's content security policy allows a script to run."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"


def _page_data(graph: GraphTables) -> dict[str, Any]:
    """What `assets/data.js` reads. To save space, rows are arrays and refer to rows by position."""
    entities = _ranked_entities(graph)
    if entities.height > MAX_ENTITIES:
        log.warning(
            f"The page holds the {MAX_ENTITIES:,} most mentioned of {entities.height:,} entities. "
            "The other formats hold them all."
        )
        entities = entities.head(MAX_ENTITIES)
    position = {entity: number for number, entity in enumerate(entities["id"])}
    articles: dict[str, int] = {}

    def cite(article_id: str) -> int:
        return articles.setdefault(article_id, len(articles))

    co_occurring = _co_occurrences(graph, position)
    entity_rows = [
        [
            *(row[name] for name in ("id", "name", "type", "count", "description", "qid")),
            row["aliases"] or [],
            [cite(article) for article in row["article_id"] or ()],
            co_occurring[row["id"]],
        ]
        for row in entities.iter_rows(named=True)
    ]
    relation_rows = [
        [
            position[row["subject_id"]],
            relation_phrase(CO_OCCURS if row["unworded"] else row["relation"], row["predicate"]),
            position[row["object_id"]],
            row["predicate"] is None,
            *(row[name] for name in ("origin", "former", "support")),
            [
                [f["sentence"], cite(f["article_id"])]
                for f in row["evidence"][:SENTENCES_PER_RELATION]
            ],
            details_of(row),
        ]
        for row in careful_relations(graph).iter_rows(named=True)
        if row["subject_id"] in position and row["object_id"] in position
    ]
    news = news_rows(graph, position, cite)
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
        **news,
        "articles": article_rows.rows(),
        "titles": sorted(TITLE_PARTS | LEGAL_FORMS),
    }


def _ranked_entities(graph: GraphTables) -> pl.DataFrame:
    """Entities, the most mentioned first, each with the articles in which it is most salient."""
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


def _co_occurrences(graph: GraphTables, position: dict[str, int]) -> dict[str, list[list[int]]]:
    """For each entity, the entities most often in a sentence with it, as [position, count]."""
    pairs = graph.co_occurrences.select(one="source_id", other="target_id", count="count")
    both_ways = pl.concat([pairs, pairs.select(one="other", other="one", count="count")])
    best = both_ways.sort("count", "other", descending=[True, False])
    co_occurring = defaultdict(list)
    for one, other, count in best.group_by("one").head(CO_OCCURRENCES_PER_ENTITY).iter_rows():
        if other in position:
            co_occurring[one].append([position[other], count])
    return co_occurring
