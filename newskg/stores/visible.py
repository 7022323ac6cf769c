"""What of the store may be shown. A removed article stays there until the next build."""

from datetime import UTC, datetime
from typing import Any

from cypher import GraphStore, Rows
from newsdata.layout import Layout


def without_removed(layout: Layout, rows: Rows) -> Rows:
    """The rows that quote no removed article."""
    cited = {row["article_id"] for row in rows if row.get("article_id")}
    gone = cited - layout.catalogue.present(cited) if cited else cited
    return Rows((row for row in rows if row.get("article_id") not in gone), rows.columns)


def in_the_news(
    layout: Layout, store: GraphStore, ids: list[str], scheduled: bool
) -> dict[str, dict[str, Any]]:
    """Those of the entities that a stored article mentions, or a knowledge base gave."""
    rows = store.witnesses(ids, None if scheduled else datetime.now(UTC))
    present = layout.catalogue.present({a for row in rows for a in row["witnesses"]})
    shown = {
        row["id"]: row
        for row in rows
        if present.intersection(row.pop("witnesses")) or not row["articles"]
    }
    return {each: shown[each] for each in ids if each in shown}
