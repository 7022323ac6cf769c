"""Following RSS, Atom and JSON feeds: poll them, store their items and build, in rounds."""

import logging
import math
import re
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, replace
from multiprocessing.pool import ThreadPool
from pathlib import Path

from newsdata.errors import NewskgError
from newsdata.fetching.client import Client, TooSoonError
from newsdata.fetching.secrets import redact_url
from newsdata.fetching.urls import FetchError, parse_url, without_login
from newsdata.readers.results import Problem
from newsdata.readers.web.polling import FeedState, Poller, PollOptions, PollResult
from newsdata.sql.article_writer import OnConflict
from newsdata.storage import WorkspaceStorage
from newskg.ingestion.ingest import log_problems

MAX_PARALLEL_SITES = 8
SECONDS_BETWEEN_ROUNDS = 1, 30 * 86_400

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class FeedReport:
    """The outcome of polling one feed once."""

    feed: str
    state: str
    """`read`, `unchanged`, `failed`, or `waiting` if the server or robots.txt set a rate limit."""
    added: int = 0
    updated: int = 0
    skipped: int = 0
    """Drafts, versions that a newer one has replaced, and articles that were removed here."""
    problem: str | None = None
    """Why the feed, or some of its items, gave nothing."""


class Follower:
    def __init__(
        self, storage: WorkspaceStorage, urls: Iterable[str], options: PollOptions
    ) -> None:
        urls = list(dict.fromkeys(url.strip() for url in urls))
        if not urls:
            raise NewskgError("Name the feeds to follow, as URLs or in a --file.")
        sites = defaultdict(list)
        for url in urls:
            try:
                sites[parse_url(url).origin].append(url)
            except FetchError as error:
                raise NewskgError(f"{redact_url(url)} {error}") from None
        storage.create()
        self._storage, self._urls = storage, urls
        # Feeds whose redacted URLs are equal are told apart by their position in the list.
        redacted_counts = Counter(map(redact_url, urls))
        self._names = {
            url: redact_url(url) + f" (feed {number})" * (redacted_counts[redact_url(url)] > 1)
            for number, url in enumerate(urls, 1)
        }
        # One client for each site, so that it gets one request at a time.
        self._sites = [
            [Poller(url, client, options, storage.catalogue.removals.removed) for url in feeds]
            for feeds in sites.values()
            for client in [Client(robot=True)]
        ]

    def run(
        self, every: float | None, build: bool, on_round: Callable[[list[FeedReport]], None]
    ) -> list[FeedReport]:
        """Run a round every `every` seconds, for ever. If `every` is None, run one round."""
        shortest, longest = SECONDS_BETWEEN_ROUNDS
        if every is not None and not shortest <= every <= longest:
            raise NewskgError(f"--every takes from {shortest} to {longest:,} seconds.")
        next_round = time.monotonic()
        while True:
            until_publication = math.inf
            try:
                if time.monotonic() >= next_round:
                    next_round = time.monotonic() + (every or 0)
                    on_round(reports := self._round())
                if build:
                    self._build()
                    # Wake between rounds, to build a scheduled article when it is published.
                    until_publication = self._storage.catalogue.seconds_to_next_publication()
            except (NewskgError, OSError) as error:
                if every is None:
                    raise
                log.error("%s The next round tries again.", error)
            if every is None:
                return reports
            time.sleep(max(min(next_round - time.monotonic(), until_publication), 0))

    def _round(self) -> list[FeedReport]:
        # These threads are daemons, so Ctrl-C does not wait for a slow server.
        with ThreadPool(min(len(self._sites), MAX_PARALLEL_SITES)) as pool:
            sites = pool.map(self._poll_site, self._sites, 1)
        reports = {url: report for site in sites for url, report in site.items()}
        return [reports[url] for url in self._urls]

    def _poll_site(self, pollers: list[Poller]) -> dict[str, FeedReport]:
        """Poll one site's feeds, the longest unread first: a Crawl-delay may block the rest."""
        catalogue = self._storage.catalogue
        # The key has no login, because even a hash of a password would let it be guessed.
        keys = {poller.url: without_login(poller.url) for poller in pollers}
        states = {url: FeedState(**catalogue.followed(key)) for url, key in keys.items()}
        seconds_ago = max(time.time() - max(last.visited for last in states.values()), 0)
        pollers[0].client.start_round(parse_url(pollers[0].url).origin, seconds_ago)
        reports = {}
        for poller in sorted(pollers, key=lambda poller: states[poller.url].visited):
            reports[poller.url], state = self._poll(poller, states[poller.url])
            # Save the state after the items, so that a process killed between the two loses none.
            if reports[poller.url].state != "waiting":
                catalogue.set_followed(
                    keys[poller.url], asdict(replace(state, visited=time.time()))
                )
        return reports

    def _poll(self, poller: Poller, last: FeedState) -> tuple[FeedReport, FeedState]:
        name = self._names[poller.url]
        if (wait := last.not_before - time.time()) > 0:
            cause = f"its server asked to be left alone for {wait:,.0f} more seconds."
            return FeedReport(name, "waiting", problem=cause), last
        try:
            result = poller.visit(last)
        except TooSoonError as error:
            return FeedReport(name, "waiting", problem=str(error)), last
        except NewskgError as error:
            if isinstance(error, FetchError) and error.wait:
                last = replace(last, not_before=time.time() + error.wait)
            return FeedReport(name, "failed", problem=str(error)), last
        except Exception as error:
            # Bad data from one server may break a parser. The other feeds must still be read.
            cause = getattr(error, "strerror", None) or type(error).__name__
            return FeedReport(name, "failed", problem=f"could not be read ({cause})."), last
        return self._store(name, result), result.memory

    def _store(self, name: str, result: PollResult) -> FeedReport:
        log_problems(result.problems)
        for skipped in result.skipped:
            log.warning("%s", skipped)
        report = FeedReport(
            name,
            "unchanged",
            skipped=sum(skipped.count for skipped in result.skipped),
            problem=_summary(result.problems),
        )
        if result.articles is None or result.articles.table.is_empty():
            return report
        # A feed offers an item only for a while, and nobody is there to settle a conflict. So if
        # an item's id belongs to a different story, both are kept.
        with self._storage.lock("ingest"):
            changes = self._storage.catalogue.store(
                result.articles.table, on_conflict=OnConflict.KEEP_BOTH, teasers=True
            )
        if changes.renamed:
            log.warning(
                "%s: %d came with the guid of a different story, and are stored beside it.",
                *(name, changes.renamed),
            )
        return replace(
            report,
            state="read",
            added=changes.added,
            updated=changes.updated,
            skipped=report.skipped + changes.skipped,
        )

    def _build(self) -> None:
        from kg_build.inputs import needs_build
        from kg_build.record import last_record
        from newskg.build import run_build

        record, catalogue = last_record(self._storage), self._storage.catalogue
        if catalogue.count() and (record is None or needs_build(self._storage)):
            built = run_build(self._storage)
            log.info("The graph has %s articles.", f"{built.articles:,}")


def read_feed_list(file: Path) -> list[str]:
    """The URLs in a file, one on each line. A # starts a comment."""
    lines = file.expanduser().read_text(encoding="utf-8-sig", errors="replace").splitlines()
    return [url for line in lines if (url := re.sub(r"(^|\s)#.*", "", line).strip())]


def _summary(problems: list[Problem]) -> str | None:
    if not problems:
        return None
    first, more = problems[0], len(problems) - 1
    where = f"{first.unit} {first.line}: " * bool(first.line)
    return where + first.cause + f" And {more:,} more." * bool(more)
