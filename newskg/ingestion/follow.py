"""Keeping a workspace current from feeds."""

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
from newsdata.storage import WorkspaceStorage
from newskg.ingestion.ingest import log_problems, store_followed

SITES_AT_ONCE = 8
SECONDS_BETWEEN_ROUNDS = 1, 30 * 86_400

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Visit:
    """What one round got from one feed."""

    feed: str
    state: str
    """`read`, `unchanged`, `waiting` as its server or its robots.txt asked, or `failed`."""
    added: int = 0
    updated: int = 0
    skipped: int = 0
    """Drafts, versions that a newer one has replaced, and articles that were removed here."""
    problem: str | None = None
    """Why the feed, or some of its items, gave nothing."""


def listed_in(file: Path) -> list[str]:
    """A file's URLs: one on each line, and notes after a #."""
    lines = file.expanduser().read_text(encoding="utf-8-sig", errors="replace").splitlines()
    return [url for line in lines if (url := re.sub(r"(^|\s)#.*", "", line).strip())]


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
        # Feeds whose addresses differ only in what is hidden go by their place in the list.
        alike = Counter(map(redact_url, urls))
        self._names = {
            url: redact_url(url) + f" (feed {number})" * (alike[redact_url(url)] > 1)
            for number, url in enumerate(urls, 1)
        }
        # One client for each site, so that it gets one request at a time.
        self._sites = [
            [Poller(url, client, options, storage.catalogue.removals.removed) for url in feeds]
            for feeds in sites.values()
            for client in [Client(robot=True)]
        ]

    def run(
        self, every: float | None, build: bool, report: Callable[[list[Visit]], None]
    ) -> list[Visit]:
        """A round every so many seconds, for ever; or with None, one."""
        shortest, longest = SECONDS_BETWEEN_ROUNDS
        if every is not None and not shortest <= every <= longest:
            raise NewskgError(f"--every takes from {shortest} to {longest:,} seconds.")
        next_round = time.monotonic()
        while True:
            until_publication = math.inf
            try:
                if time.monotonic() >= next_round:
                    next_round = time.monotonic() + (every or 0)
                    report(visits := self._round())
                if build:
                    self._build()
                    # Wake between rounds, to build a scheduled article when it is published.
                    until_publication = self._storage.catalogue.seconds_to_next_publication()
            except (NewskgError, OSError) as error:
                if every is None:
                    raise
                log.error("%s The next round tries again.", error)
            if every is None:
                return visits
            time.sleep(max(min(next_round - time.monotonic(), until_publication), 0))

    def _round(self) -> list[Visit]:
        # These threads are daemons, so Ctrl-C does not wait for a slow server.
        with ThreadPool(min(len(self._sites), SITES_AT_ONCE)) as pool:
            sites = pool.map(self._visit_site, self._sites, 1)
        visits = {url: visit for site in sites for url, visit in site.items()}
        return [visits[url] for url in self._urls]

    def _visit_site(self, pollers: list[Poller]) -> dict[str, Visit]:
        """The feed that has waited longest goes first, since a Crawl-delay may stop the others."""
        catalogue = self._storage.catalogue
        # Even a digest of a password would let it be guessed.
        keys = {poller.url: without_login(poller.url) for poller in pollers}
        memories = {url: FeedState(**catalogue.followed(key)) for url, key in keys.items()}
        seconds_ago = max(time.time() - max(last.visited for last in memories.values()), 0)
        pollers[0].client.start_round(parse_url(pollers[0].url).origin, seconds_ago)
        visits = {}
        for poller in sorted(pollers, key=lambda poller: memories[poller.url].visited):
            visits[poller.url], memory = self._visit(poller, memories[poller.url])
            # Only now: if this is killed before, the next visit finds the same items new.
            if visits[poller.url].state != "waiting":
                catalogue.set_followed(
                    keys[poller.url], asdict(replace(memory, visited=time.time()))
                )
        return visits

    def _visit(self, poller: Poller, last: FeedState) -> tuple[Visit, FeedState]:
        name = self._names[poller.url]
        if (wait := last.not_before - time.time()) > 0:
            cause = f"its server asked to be left alone for {wait:,.0f} more seconds."
            return Visit(name, "waiting", problem=cause), last
        try:
            found = poller.visit(last)
        except TooSoonError as error:
            return Visit(name, "waiting", problem=str(error)), last
        except NewskgError as error:
            if isinstance(error, FetchError) and error.wait:
                last = replace(last, not_before=time.time() + error.wait)
            return Visit(name, "failed", problem=str(error)), last
        except Exception as error:
            # Whatever one server's bytes do to a parser, the other feeds go on.
            cause = getattr(error, "strerror", None) or type(error).__name__
            return Visit(name, "failed", problem=f"could not be read ({cause})."), last
        return self._store(name, found), found.memory

    def _store(self, name: str, found: PollResult) -> Visit:
        log_problems(found.problems)
        for left_out in found.skipped:
            log.warning("%s", left_out)
        visit = Visit(
            name,
            "unchanged",
            skipped=sum(left_out.count for left_out in found.skipped),
            problem=_summary(found.problems),
        )
        if found.articles is None or found.articles.table.is_empty():
            return visit
        with self._storage.lock("ingest"):
            changes = store_followed(self._storage, found.articles)
        if changes.renamed:
            log.warning(
                "%s: %d came with the guid of a different story, and are stored beside it.",
                *(name, changes.renamed),
            )
        return replace(
            visit,
            state="read",
            added=changes.added,
            updated=changes.updated,
            skipped=visit.skipped + changes.skipped,
        )

    def _build(self) -> None:
        from kg_build.inputs import needs_build
        from kg_build.record import last_record
        from newskg.build import run_build

        record, catalogue = last_record(self._storage), self._storage.catalogue
        if catalogue.count() and (record is None or needs_build(self._storage)):
            built = run_build(self._storage)
            log.info("The graph has %s articles.", f"{built.articles:,}")


def _summary(problems: list[Problem]) -> str | None:
    if not problems:
        return None
    first, more = problems[0], len(problems) - 1
    where = f"{first.unit} {first.line}: " * bool(first.line)
    return where + first.cause + f" And {more:,} more." * bool(more)
