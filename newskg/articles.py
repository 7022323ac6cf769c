"""`Workspace.articles`: adding, reading, editing and removing articles and readers' logs."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from newsdata.errors import NewskgError, NotFound
from newsdata.storage import WorkspaceStorage
from newskg.results import Results

if TYPE_CHECKING:
    from newsdata.sql.article_writer import Version
    from newsdata.sql.listing import Article, Page
    from newskg.ingestion.follow import FeedReport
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
        """Read articles and logs. Good rows are stored; bad rows are logged and reported.

        A row is bad if its id belongs to a different stored story. With `keep_both` such a row gets
        a new id. With `replace` it overwrites the stored story, and outdated versions are accepted
        too. An empty cell keeps the stored value, unless `clear_empty` is set.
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
        report: Callable[[list["FeedReport"]], None] = lambda reports: None,
    ) -> list["FeedReport"]:
        """Poll feeds, ingest their items and build, every `every` seconds.

        `report` is called after each round. The method returns only if `once` is set.
        """
        from newsdata.readers.results import ReadOptions
        from newsdata.readers.web.polling import PollOptions
        from newskg.ingestion.follow import Follower, read_feed_list

        options = PollOptions(
            ReadOptions(date_order=date_order, timezone=timezone), pages, intranet
        )
        feeds = [*urls, *(read_feed_list(Path(file)) if file else [])]
        return Follower(self._storage, feeds, options).run(None if once else every, build, report)

    def add(self, fields: Mapping[str, Any], published_now: bool = False) -> "Article":
        """Add one article. Raises `Conflict` if its id is taken, or, without an id, its URL is.

        With `published_now`, an article that has no `published_at` gets the current time.
        """
        from newskg.ingestion.edit import add

        return add(self._storage, fields, published_now)

    def put(self, fields: Mapping[str, Any]) -> "Article":
        """Add or edit one article. A field that is left out keeps its value; None clears it."""
        from newskg.ingestion.edit import put

        return put(self._storage, fields)

    def versions(self, article_id: str) -> Results["Version"]:
        """An article's earlier versions, the newest first."""
        from newsdata.sql.article_writer import Version

        earlier = self._storage.catalogue.versions(article_id)
        if not earlier and self.get(article_id) is None:
            raise NotFound(f"There is no article with the id '{article_id}'.")
        return Results.of(Version, earlier)

    def restore(self, article_id: str, number: int | None = None) -> "Article":
        """Restore an earlier version, by default the latest. A scheduled article stays so."""
        from newskg.ingestion.edit import restore

        return restore(self._storage, article_id, number)

    def find(self, url: str) -> "Article | None":
        """The one article at a URL or a bare path, ignoring the scheme and tracking parameters."""
        return next(iter(self.many(self._storage.catalogue.find_urls([url]).values())), None)

    def named(self, name: str, scheduled: bool = False) -> "Article":
        """The article with this id or URL, which must be published unless `scheduled`."""
        article = self.get(name) or self.find(name)
        if article is None or (article.scheduled and not scheduled):
            raise NotFound(f"There is no article with the id or URL '{name}'.")
        return article

    def published_id(self, article_id: str | None = None, url: str | None = None) -> str:
        """The id of the published article with this id, or at this URL. Raises `NotFound`."""
        if (article_id is None) == (url is None):
            raise NewskgError("Give either article_id or url.")
        article = self.find(url) if url else self.get(article_id or "")
        if article is None or article.scheduled:
            named = f"at the URL '{url}'" if url else f"with the id '{article_id}'"
            raise NotFound(f"There is no article {named}.")
        return article.id

    def known(self, names: Iterable[str]) -> set[str]:
        """The ids and URLs in `names` that belong to a published article."""
        catalogue, wanted = self._storage.catalogue, set(names)
        stored = catalogue.present(wanted)
        ids = {id: id for id in stored} | catalogue.find_urls(wanted - stored)
        scheduled = set(catalogue.scheduled_ids())
        return {name for name, id in ids.items() if id not in scheduled}

    def get(self, article_id: str) -> "Article | None":
        return next(iter(self.many([article_id])), None)

    def many(self, ids: Iterable[str]) -> Results["Article"]:
        """The articles with these ids, in the same order. Unknown ids are left out."""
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
        """A page of articles, newest first. Future-dated articles are left out, unless `scheduled`.

        Each word of `search` must begin a word of the article, ignoring case and accents. Articles
        that have all the words in their title come first.
        """
        from newsdata.sql.listing import Article

        page = self._storage.catalogue.listing.page(category, search, offset, limit, scheduled)
        return dataclasses.replace(page, articles=Results.of(Article, page.articles))

    def categories(self) -> dict[str, int]:
        """The number of published articles in each category, the largest category first."""
        return self._storage.catalogue.listing.categories()

    def remove(self, article_id: str, wait: bool = True) -> bool:
        """Erase an article everywhere and block its return. Returns whether it was found.

        With `wait=False` the article leaves only the catalogue and the feed now, and the next build
        erases the rest.
        """
        from newskg.removal import remove_article

        return remove_article(self._storage, article_id, wait)

    def remove_reader(self, user_id: str, wait: bool = True) -> bool:
        """Like `remove`, for a reader's clicks, impressions and account."""
        from newskg.removal import remove_reader

        return remove_reader(self._storage, user_id, wait)

    def remove_all(self, article_ids: Iterable[str] = (), user_ids: Iterable[str] = ()) -> None:
        """Remove many with a single build. Then raises `NotFound` if any id was never stored."""
        from newskg.removal import remove_all

        remove_all(self._storage, list(article_ids), list(user_ids))

    def unremove(self, article_ids: Iterable[str] = (), user_ids: Iterable[str] = ()) -> None:
        """Allow erased articles (by id or URL) and readers to be stored again.

        The erased data is not restored.
        """
        from newskg.removal import unremove

        unremove(self._storage, list(article_ids), list(user_ids))

    def reader_data(self, user_id: str) -> dict[str, Any]:
        """A reader's `history`, `clicks`, `impressions` and `feedback`, ready for JSON."""
        given = self._storage.catalogue.feedback.of(user_id)
        feedback = [vars(each) | {"time": each.time.isoformat()} for each in given]
        return self._storage.logs.of_reader(user_id) | {"feedback": feedback}

    def table(self) -> "ResultFrame":
        """Every article's fields."""
        from newskg.results.conversions import ResultFrame

        return ResultFrame.of(self._storage.catalogue.articles().drop("annotations", "ingested_at"))

    def export(self, output: str | Path) -> int:
        """Write the articles as .jsonl, .csv or .parquet, and return how many there are."""
        from newsdata.tables import write_table

        return write_table(self.table(), Path(output))
