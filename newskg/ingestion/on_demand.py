"""Ingesting a site's pages as its readers visit them, in a background thread of the server.

Anyone can name a URL here. So only the given origins are fetched, a page is stored only under the
URL that it was fetched from, and no stored article is ever changed.
"""

import logging
import re
import tempfile
import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from queue import SimpleQueue

import polars as pl

from newsdata.article_urls import without_tracking
from newsdata.errors import NewskgError, NotFound, Unavailable
from newsdata.fetching.client import Client, Referrer
from newsdata.fetching.connection import NOWHERE, PrivateAddressError
from newsdata.fetching.secrets import redact_url
from newsdata.fetching.urls import FetchError, parse_url
from newsdata.readers import limits
from newsdata.readers.locations import downloaded_source
from newsdata.readers.results import ArticleTable, Part, Problem, UnreadableError
from newsdata.readers.web.page_kinds import check_may_be_article
from newsdata.readers.web.pages import read_visited_page
from newsdata.readers.worker import in_worker
from newsdata.sql.article_writer import OnConflict
from newsdata.storage import WorkspaceStorage

MOST_WAITING = 200
MOST_REMEMBERED = 50_000
# A failed request is tried again after this many seconds, then twice as many, up to the most. The
# first wait is short because a page that is missing may be about to be published.
FIRST_WAIT, LONGEST_WAIT = 300, 86_400
HTML_TYPES = ("text/html", "application/xhtml+xml")
WORDS_SEARCHED, TITLES_COMPARED = 10, 20
# The same words for an erased article and an unpublished one, so that visitors cannot tell which.
NOT_AVAILABLE = "is not the URL of one published article."

Origins = tuple[str, ...]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Outcome:
    """What fetching a URL gave: an article that is stored under another URL, or a problem."""

    article_id: str | None
    problem: str
    until: float
    wait: float


class PageFetcher:
    """Fetches one page at a time. Its methods are safe to call from any thread."""

    def __init__(
        self, storage: WorkspaceStorage, intranet: bool, on_stored: Callable[[], None]
    ) -> None:
        """With `intranet`, an origin may be at a private address."""
        self._storage, self._intranet, self._on_stored = storage, intranet, on_stored
        self._lock, self._closed = threading.Lock(), threading.Event()
        self._queue: SimpleQueue[tuple[str, Origins] | None] = SimpleQueue()
        self._waiting: set[int] = set()
        # Keyed by hashes, since a URL can be long.
        self._outcomes: OrderedDict[int, _Outcome] = OrderedDict()
        self._clients: dict[Origins, Client] = {}
        threading.Thread(target=self._run, name="pages", daemon=True).start()

    def close(self) -> None:
        """This does not wait for a slow site. A page that is lost is fetched at its next visit."""
        self._closed.set()
        self._queue.put(None)

    def request(self, url: str, origins: Origins, before_fetch: Callable[[], None]) -> str | None:
        """Queue a fetch, unless one is waiting or the outcome of one is remembered."""
        check_may_be_article(url := _on_origins(url, origins))
        key = hash((url, origins))
        with self._lock:
            if key in self._waiting:
                return None
            if (last := self._outcomes.get(key)) and time.monotonic() < last.until:
                if last.article_id is None:
                    raise UnreadableError(last.problem)
                return last.article_id
            if len(self._waiting) >= MOST_WAITING:
                raise Unavailable("Too many pages are waiting to be fetched. Try again.")
            before_fetch()
            self._waiting.add(key)
        self._queue.put((url, origins))
        return None

    def _run(self) -> None:
        while (job := self._queue.get()) and not self._closed.is_set():
            key = hash(job)
            outcome = self._attempt(*job, self._outcomes.get(key))
            with self._lock:
                self._waiting.remove(key)
                self._outcomes[key] = outcome
                self._outcomes.move_to_end(key)
                if len(self._outcomes) > MOST_REMEMBERED:
                    self._outcomes.popitem(last=False)

    def _attempt(self, url: str, origins: Origins, last: _Outcome | None) -> _Outcome:
        article_id, problem = None, ""
        wait = min(2 * last.wait, LONGEST_WAIT) if last else FIRST_WAIT
        try:
            article_id, wait = self._ingest(url, origins), LONGEST_WAIT
        except PrivateAddressError:
            problem = "is at a private address. For that, run `newskg serve --intranet`."
        except FetchError as error:
            problem, wait = str(error), max(wait, error.wait or 0)
        except UnreadableError as error:
            problem, wait = str(error), LONGEST_WAIT
        # A bad page may break a parser, or the database may be down. The thread must go on.
        except Exception as error:
            problem = f"could not be stored ({type(error).__name__})."
        if problem:
            log.info("%s: %s", redact_url(url), problem)
        return _Outcome(article_id, problem, time.monotonic() + wait, wait)

    def _ingest(self, url: str, origins: Origins) -> str:
        # No list of tracking parameters is complete, so first try without any unknown parameter.
        if (bare := without_tracking(url, only_identifying=True)) != url:
            with suppress(NewskgError):
                check_may_be_article(bare)
                return _stored_at(self._storage, bare) or self._ingest_page(bare, origins)
        return _stored_at(self._storage, url) or self._ingest_page(url, origins)

    def _ingest_page(self, url: str, origins: Origins) -> str:
        page = self._fetch(url, origins)
        if isinstance(page, str):
            # The canonical URL is fetched itself, or else one page could take another's URL.
            check_may_be_article(canonical := _on_origins(page, origins))
            if article_id := _stored_at(self._storage, canonical):
                return article_id
            if isinstance(page := self._fetch(canonical, origins), str):
                raise UnreadableError("names a canonical URL whose page names yet another.")
        if problem := next((part for part in page if isinstance(part, Problem)), None):
            raise UnreadableError(problem.cause)
        return self._store(next(part.table for part in page if isinstance(part, ArticleTable)))

    def _fetch(self, url: str, origins: Origins) -> list[Part] | str:
        client = self._clients.setdefault(origins, Client(robot=True, origins=origins))
        # With no referrer, a URL counts as one that the user typed, and may be private.
        referrer = None if self._intranet else Referrer(url, NOWHERE)
        with tempfile.TemporaryDirectory(prefix="newskg-") as folder:
            with (file := Path(folder) / "page").open("wb") as into:
                response = client.get(url, into, limits.DOCUMENT_BYTES, referrer=referrer)
            if "Content-Type" in response.headers and (
                response.headers.get_content_type() not in HTML_TYPES
            ):
                raise UnreadableError("is not an HTML page.")
            charset = response.headers.get_content_charset()
            return in_worker(read_visited_page, downloaded_source(file, url, response.url, charset))

    def _store(self, table: pl.DataFrame) -> str:
        catalogue, row = self._storage.catalogue, table.row(0, named=True)
        if not row["url"]:
            raise UnreadableError("seems to hold a secret, so it cannot be stored.")
        if self._closed.is_set():
            raise FetchError("came after the server had stopped.")
        with self._storage.lock("ingest"):
            if article_id := _stored_at(self._storage, row["url"]) or self._with_same_text(row):
                return article_id
            # An id that has only earlier versions is that of an article that was withdrawn.
            if catalogue.versions(row["id"]) or not (
                catalogue.store(table, on_conflict=OnConflict.NEVER).added
            ):
                raise UnreadableError(NOT_AVAILABLE)
        self._on_stored()
        return row["id"]

    def _with_same_text(self, row: dict) -> str | None:
        """Many sites serve one article at any number of URLs, and call each one canonical."""
        words = " ".join(re.findall(r"\w+", row["title"])[:WORDS_SEARCHED])
        found = self._storage.catalogue.listing.page(
            None, words, 0, TITLES_COMPARED, scheduled=True
        )
        same = (a.id for a in found.articles if (a.title, a.body) == (row["title"], row["body"]))
        return next(same, None)


def find_article(
    storage: WorkspaceStorage,
    fetcher: PageFetcher,
    url: str,
    origins: Origins,
    before_fetch: Callable[[], None],
) -> str | None:
    """The id of the published article at a URL, or None while its page is being fetched.

    Raises NotFound if there is no article to be had. `before_fetch` is called only for a new
    fetch, and may raise to prevent it. It must be picklable if the fetcher is another process's.
    """
    try:
        article_id = _stored_at(storage, url) or fetcher.request(url, origins, before_fetch)
        if article_id and all(a.scheduled for a in storage.catalogue.listing.many([article_id])):
            raise UnreadableError(NOT_AVAILABLE)
    except (FetchError, UnreadableError) as error:
        raise NotFound(f"{url}: {error}") from None
    return article_id


def _stored_at(storage: WorkspaceStorage, url: str) -> str | None:
    """The article's id, or None for a new URL. Raises for a URL that is erased or shared."""
    catalogue = storage.catalogue
    # Asked first, or an article that is stored between the two queries would seem shared.
    is_taken = catalogue.has_url(url)
    if article_id := catalogue.find_urls([url]).get(url):
        return article_id
    if is_taken or catalogue.removals.removed([url]):
        raise UnreadableError(NOT_AVAILABLE)
    return None


def _on_origins(url: str, origins: Origins) -> str:
    """The URL as it is requested, with no login and no tracking. Raises if it is elsewhere."""
    target = parse_url(url)
    target.require_origin(origins)
    return without_tracking(target.origin + target.path)
