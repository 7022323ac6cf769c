"""What is asked of a feed, and what it answers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, TypedDict

from newsdata.categories import listed
from newsdata.errors import NewskgError

if TYPE_CHECKING:
    import numpy as np

    from recommend.feed.steering import Steering

LONGEST_FEED = 1000
MOST_TOPICS = 100
MOST_EXCLUDED = 5000
MOST_NAMES = 100
MOST_DIVERSITY = 10


class Filters(TypedDict, total=False):
    """The keyword arguments that feeds, related lists and trending lists all take."""

    category: str | Sequence[str] | None
    exclude: Sequence[str]
    max_age: float | None
    tags: Sequence[str]
    authors: Sequence[str]
    paywalled: bool | None


@dataclass(frozen=True)
class Request:
    k: int = 10
    topics: Sequence[str] = ()
    """Ids or names of entities and categories that the reader follows."""
    category: str | Sequence[str] | None = None
    """Only articles of these categories: a list, or names between commas."""
    exclude: Sequence[str] = ()
    """Ids of articles to leave out, with the other articles on their stories."""
    max_age: float | None = None
    """In hours. An article with no date never passes."""
    tags: Sequence[str] = ()
    """Only articles with any of these tags, in any case."""
    authors: Sequence[str] = ()
    """Only articles by any of these authors, in any case."""
    paywalled: bool | None = None
    """Only paywalled articles, or only free ones. An article that does not say is free."""
    diversity: float = 1.0
    """The strength of reranking's penalties for likeness. Experiments set this and the next."""
    most_read: bool = False
    """Whether to rank by recent clicks alone."""
    steering: "Steering | None" = None
    """The editors' rules and the reader's feedback."""

    @property
    def categories(self) -> list[str]:
        return listed(self.category)

    @property
    def disliked(self) -> "np.ndarray":
        """The latest articles of which the reader wants less, as positions in the article index."""
        import numpy as np  # Not at the top: every command imports this module.

        return self.steering.disliked if self.steering else np.zeros(0, dtype=np.int64)

    def __post_init__(self) -> None:
        if not 1 <= self.k <= LONGEST_FEED:
            raise NewskgError(f"k must be from 1 to {LONGEST_FEED}, not {self.k}.")
        if self.max_age is not None and not self.max_age > 0:
            raise NewskgError(f"max_age must be a number of hours above 0, not {self.max_age}.")
        if not 0 <= self.diversity <= MOST_DIVERSITY:
            raise NewskgError(
                f"diversity must be from 0 to {MOST_DIVERSITY}, not {self.diversity}."
            )
        if self.paywalled not in (None, True, False):
            raise NewskgError(f"paywalled must be True, False or None, not {self.paywalled!r}.")
        limits = {"topics": MOST_TOPICS, "exclude": MOST_EXCLUDED}
        for name, most in (limits | dict.fromkeys(("tags", "authors"), MOST_NAMES)).items():
            if isinstance(values := getattr(self, name), str):
                raise NewskgError(f"Give {name} as a list, such as [{values!r}].")
            if len(values) > most:
                raise NewskgError(f"{name} takes at most {most:,} values, not {len(values):,}.")


@dataclass(frozen=True)
class Recommendation:
    article_id: str
    title: str
    score: float
    """It orders one feed, and means nothing beside another feed's."""
    why: str
    sentence: str | None = None
    """The source of the relation or event in `why`. The next two say where that sentence is."""
    sentence_article_id: str | None = None
    fact_id: str | None = None
    url: str | None = None
    image_url: str | None = None
    category: str | None = None
    published_at: datetime | None = None
    authors: list[str] = field(default_factory=list, hash=False)
    paywalled: bool = False
    rule: str | None = None
    """`pin` or `boost`, if an editor's rule put it here."""
