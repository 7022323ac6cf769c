"""`Workspace.feed`: what a reader should read next, and why."""

from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from newsdata.errors import NewskgError
from newsdata.layout import Layout

if TYPE_CHECKING:
    from recommend.feed import Recommendation


class Feed:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout

    def recommend(
        self,
        user: str | None = None,
        *,
        history: Sequence[str] | None = None,
        k: int = 10,
        model: str | None = None,
        at: datetime | str | None = None,
        device: str = "auto",
    ) -> list["Recommendation"]:
        """The feed of a logged reader, or of anyone with this history, oldest first.

        Until the default model is trained, `popular` stands in for it.
        """
        from newskg.newsroom import open_newsroom
        from recommend.feed import feed

        return feed(
            open_newsroom(self._layout),
            model or self._layout.settings.models.default,
            user_id=user,
            history=history,
            k=k,
            at=_moment(at) if isinstance(at, str) else at,
            device=device,
            fall_back=model is None,
        )


def _moment(at: str) -> datetime:
    try:
        return datetime.fromisoformat(at.strip())
    except ValueError:
        raise NewskgError(f"'{at}' is not a time such as 2024-03-28T09:30+01:00.") from None
