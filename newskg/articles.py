"""`Workspace.articles`: what goes in."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from newsdata.errors import NotFound
from newsdata.storage import WorkspaceStorage
from newskg.results import Results

if TYPE_CHECKING:
    from newsdata.sql.article_writer import Version
    from newsdata.sql.listing import Article, Page
    from newskg.ingestion.follow import Visit
    from newskg.ingestion.ingest import IngestReport
    from newskg.results.conversions import ResultFrame


class Articles:
    def __init__(self, storage: WorkspaceStorage) -> None:
        self._storage = storage

    def __len__(self) -> int:
        return self._storage.catalogue.count() if self._storage.exists() else 0

    def ingest(
        self,
        *paths: str | Path,
        encoding: str = "utf-8",
        columns: Mapping[str, str] | None = None,
        date_order: str | None = None,
        timezone: str = "UTC",
        log: str | None = None,
        keep_both: bool = False,
        replace: bool = False,
        clear_empty: bool = False,
    ) -> "IngestReport":
        """Take in articles and logs. Good rows are stored; bad ones are logged and returned.

        A different story under a stored id is a bad row. `keep_both` gives it a new id. `replace`
        overwrites the stored story, and takes outdated versions too. An empty cell keeps the
        stored value, unless `clear_empty`.
        """
        from newsdata.readers.results import ReadOptions
        from newskg.ingestion.ingest import StoreOptions, ingest

        options = ReadOptions(encoding, dict(columns or {}), date_order, timezone, log)
        return ingest(self._storage, paths, options, StoreOptions(keep_both, replace, clear_empty))

    def follow(
        self,
        *urls: str,
        file: str | Path | None = None,
        once: bool = False,
        every: float = 600,
        pages: bool = True,
        intranet: bool = False,
        build: bool = True,
        date_order: str | None = None,
        timezone: str = "UTC",
        report: Callable[[list["Visit"]], None] = lambda visits: None,
    ) -> list["Visit"]:
        """Ingest from feeds and build, round after round. It returns only with `once`."""
        from newsdata.readers.results import ReadOptions
        from newsdata.readers.web.polling import PollOptions
        from newskg.ingestion.follow import Follower, listed_in

        options = PollOptions(
            ReadOptions(date_order=date_order, timezone=timezone), pages, intranet
        )
        feeds = [*urls, *(listed_in(Path(file)) if file else [])]
        return Follower(self._storage, feeds, options).run(None if once else every, build, report)

    def add(self, fields: Mapping[str, Any], published_now: bool = False) -> "Article":
        """Add one article. Raises `Conflict` if its id is taken or, with no id, its URL.

        `published_now` dates an article that has no `published_at`.
        """
        from newskg.ingestion.edit import add

        return add(self._storage, fields, published_now)

    def put(self, fields: Mapping[str, Any]) -> "Article":
        """Add or edit one article. A field that is left out keeps its value; None clears it."""
        from newskg.ingestion.edit import put

        return put(self._storage, fields)

    def versions(self, article_id: str) -> Results["Version"]:
        """What an article was before each correction, the newest first."""
        from newsdata.sql.article_writer import Version

        earlier = self._storage.catalogue.versions(article_id)
        if not earlier and self.get(article_id) is None:
            raise NotFound(f"There is no article with the id '{article_id}'.")
        return Results.of(Version, earlier)

    def restore(self, article_id: str, number: int | None = None) -> "Article":
        """Go back to an earlier version: by default, the last. A running embargo stays."""
        from newskg.ingestion.edit import restore

        return restore(self._storage, article_id, number)

    def find(self, url: str) -> "Article | None":
        """The one article at a URL or a bare path, whatever its scheme and tracking parameters."""
        return next(iter(self.many(self._storage.catalogue.find_urls([url]).values())), None)

    def known(self, names: Iterable[str]) -> set[str]:
        """Those of these ids and URLs that name a published article."""

        catalogue, asked = self._storage.catalogue, set(names)
        stored = catalogue.present(asked)
        ids = {id: id for id in stored} | catalogue.find_urls(asked - stored)
        hidden = set(catalogue.scheduled_ids())
        return {name for name, id in ids.items() if id not in hidden}

    def get(self, article_id: str) -> "Article | None":
        return next(iter(self.many([article_id])), None)

    def many(self, ids: Iterable[str]) -> Results["Article"]:
        """In the order asked, without those that are not stored."""
        from newsdata.sql.listing import Article

        return Results.of(Article, self._storage.catalogue.listing.many(ids))

    def page(
        self,
        category: str | Sequence[str] | None = None,
        search: str | None = None,
        offset: int = 0,
        limit: int = 20,
        scheduled: bool = False,
    ) -> "Page":
        """Newest first. Future-dated articles are left out, unless `scheduled`.

        Each word of `search` must begin a word of the article, whatever its case and accents.
        Those with all of them in the title come first.
        """
        from newsdata.sql.listing import Article

        page = self._storage.catalogue.listing.page(category, search, offset, limit, scheduled)
        return dataclasses.replace(page, articles=Results.of(Article, page.articles))

    def categories(self) -> dict[str, int]:
        """How many articles of each are out, the commonest first."""
        return self._storage.catalogue.listing.categories()

    def remove(self, article_id: str, wait: bool = True) -> bool:
        """Leave nothing of an article, keep it out, and say whether there was anything.

        Without `wait` it is gone from the catalogue and the feed on return, and the next build
        erases the rest.
        """
        from newskg.removal import remove_article

        return remove_article(self._storage, article_id, wait)

    def remove_reader(self, user_id: str, wait: bool = True) -> bool:
        """As `remove`, for a reader's clicks, impressions and account."""
        from newskg.removal import remove_reader

        return remove_reader(self._storage, user_id, wait)

    def remove_all(self, article_ids: Iterable[str] = (), user_ids: Iterable[str] = ()) -> None:
        """Remove many for the cost of one. Ends with `NotFound` if any was never there."""
        from newskg.removal import remove_all

        remove_all(self._storage, list(article_ids), list(user_ids))

    def unremove(self, article_ids: Iterable[str] = (), user_ids: Iterable[str] = ()) -> None:
        """Let erased articles, by id or URL, and readers be stored again. Nothing is restored."""
        from newskg.removal import unremove

        unremove(self._storage, list(article_ids), list(user_ids))

    def reader_data(self, user_id: str) -> dict[str, Any]:
        """A reader's `history`, `clicks` and `impressions`, ready to be written as JSON."""
        return self._storage.logs.of_reader(user_id)

    def table(self) -> "ResultFrame":
        """Every article's fields."""
        from newskg.results.conversions import ResultFrame

        return ResultFrame.of(self._storage.catalogue.articles().drop("annotations", "ingested_at"))

    def export(self, output: str | Path) -> int:
        """Write the articles as .jsonl, .csv or .parquet, and return how many there are."""
        from newsdata.tables import write_table

        return write_table(self.table(), Path(output))
