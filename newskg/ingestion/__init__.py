"""Storing articles: from files (`ingest`), from feeds (`follow`), or one at a time (`edit`)."""

from newsdata.storage import WorkspaceStorage


def match_clicks(storage: WorkspaceStorage) -> None:
    """Match clicks that name a URL to articles that were stored after the clicks were."""
    # This raises if there is no workspace, before the lock creates its folder.
    logs = storage.logs
    with storage.lock("ingest"):
        logs.match_urls()
