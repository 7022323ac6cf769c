"""An impression that has been made and is not yet stored."""

import uuid
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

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
