"""An entity's relations, by type and a page at a time."""

from collections import Counter
from dataclasses import dataclass

from django.core.paginator import Page, Paginator

from newsdata.ontology import OPEN_RELATION, relation_phrase
from newskg.visibility import is_public
from newskg.web.explorer.claims import Claim, Viewer


@dataclass(frozen=True)
class Facts:
    kinds: list[tuple[str, str, int]]
    """Each type that this viewer may see: its name, its phrase and how many there are."""
    page: Page
    claims: list[Claim]

    @property
    def total(self) -> int:
        return sum(count for _, _, count in self.kinds)


def facts(
    viewer: Viewer, entity_id: str, length: int, number: str | None = None, only: str | None = None
) -> Facts:
    stored: Counter[str] = Counter()
    visible: Counter[str] = Counter()
    for row in viewer.graph.named("relation_counts", {"entity": entity_id}):
        if viewer.staff or is_public(row["relation"], None):
            stored[row["relation"]] += row["relations"]
            if viewer.staff or is_public(row["relation"], row["origin"]):
                visible[row["relation"]] += row["relations"]
    wanted = [kind for kind in visible if only in (None, kind)]
    page = Paginator(range(sum(stored[kind] for kind in wanted)), length).get_page(number)
    claims = []
    if wanted:
        asked = {"entity": entity_id, "relation": ",".join(wanted), "limit": length}
        claims = viewer.relations(viewer.graph.named("relations", asked | {"skip": page[0]}))
    kinds = [
        (kind, "other verbs" if kind == OPEN_RELATION else relation_phrase(kind), count)
        for kind, count in visible.items()
    ]
    return Facts(kinds, page, claims)
