"""An impression that has been made and is not yet stored."""

import json
import uuid
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

RELATED, TRENDING = "related", "trending"


@dataclass(frozen=True)
class Impression:
    """All that is logged of a list, but for its reader and time.

    `asdict` gives plain JSON values and `Impression(**values)` reads them, so one process may make
    a list and another log it. `newsdata.sql.events.EVENTS` describes the fields.
    """

    shown: Sequence[str]
    surface: str | None = None
    propensities: Sequence[float] | None = None
    arm: str | None = None
    id: str = field(default_factory=lambda: uuid.uuid4().hex)

    def only(self, seen: Collection[str]) -> Self:
        """With those of its articles that were seen, in the list's order."""
        places = [place for place, article in enumerate(self.shown) if article in seen]
        chances = self.propensities and [self.propensities[place] for place in places]
        return replace(self, shown=[self.shown[place] for place in places], propensities=chances)

    def stored_lists(self) -> dict[str, Any]:
        """The columns `shown` and `propensities`, as the table `events` holds them."""
        chances = json.dumps(list(self.propensities)) if self.propensities else None
        return {"shown": encode_ids(self.shown), "propensities": chances}


def encode_ids(article_ids: Sequence[str]) -> str:
    return json.dumps(list(article_ids), ensure_ascii=False)
