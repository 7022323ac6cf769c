"""What monitors read: `/healthz`, `/metrics`, and the timing of each request."""

import time
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial

from django.core.cache import cache
from django.db import connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.http import require_safe
from ninja.errors import AuthenticationError, HttpError
from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.exposition import choose_encoder
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from newskg.web import runtime
from newskg.web.accounts.throttling import Throttled
from newskg.web.api.auth import FEED
from newskg.web.middleware import GetResponse
from newskg.web.request_log import describe, log_request

# In seconds. A feed takes a few milliseconds, and a query may take 30 s.
BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 30)
# Counting a day's impressions is too much work for every scrape.
CLICK_RATE_SECONDS = 300

# In a worker, the library keeps these two in files. They are registered below.
REQUESTS = Counter(
    "newskg_requests", "Requests answered.", ("method", "route", "status"), registry=None
)
DURATION = Histogram(
    "newskg_request_duration_seconds",
    "Time to make an answer, without the wait for a free thread.",
    ("method", "route"),
    buckets=BUCKETS,
    registry=None,
)


class TimingMiddleware:
    """Counts, times and logs each request. It is listed first, so that it sees every answer."""

    def __init__(self, get_response: GetResponse) -> None:
        self._get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        start = time.perf_counter()
        response = self._get_response(request)
        seconds, (method, route) = time.perf_counter() - start, describe(request)
        REQUESTS.labels(method, route, response.status_code).inc()
        DURATION.labels(method, route).observe(seconds)
        log_request(method, route, response.status_code, seconds)
        return response


@require_safe
def healthz(request: HttpRequest) -> HttpResponse:
    """The health check, for load balancers and monitors. It needs no key, so it gives no details.

    If the database is down, the query raises and the status is 503. Smaller faults are reported as
    `degraded`.
    """
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")
    state = runtime.live_feed().state
    failing = [part for part, fault in _faults().items() if fault]
    return JsonResponse(
        {
            "status": "degraded" if failing else "ok",
            "failing": failing,
            "model": state.model,
            "building": state.building,
        }
    )


@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    """Prometheus' metrics, for any secret key. Refusals are the same as the API's."""
    from newskg.web.api.urls import api

    try:
        if not FEED(request):
            raise AuthenticationError
    except (HttpError, Throttled) as error:
        return api.on_exception(request, error)
    encode, content_type = choose_encoder(request.headers.get("Accept", ""))
    return HttpResponse(encode(_registry()), content_type=content_type)


class _StateCollector(Collector):
    """Gauges that are read at each scrape. One with no value, such as no graph, is left out."""

    def collect(self) -> Iterator[GaugeMetricFamily]:
        workspace, state = runtime.workspace(), runtime.live_feed().state
        card = next((card for card in workspace.models.saved() if card.name == state.model), None)
        trained_at = datetime.fromisoformat(card.trained_at) if card else None
        feeds, click_rate = cache.get_or_set("click-rate", _last_day, CLICK_RATE_SECONDS)
        gauges = {
            "articles": ("Articles that the feed has.", state.articles),
            "model_age_seconds": ("Time since the live model was trained.", _age(trained_at)),
            "model_version": ("The live model's version.", card.version if card else None),
            "graph_age_seconds": ("Time since the last build.", _age(workspace.graph.built_at())),
            "recent_feeds": ("Feeds shown to readers in the last 24 hours.", feeds),
            "click_rate": ("The share of those feeds with a click.", click_rate),
        }
        for name, (meaning, value) in gauges.items():
            if value is not None:
                yield GaugeMetricFamily(f"newskg_{name}", meaning, value)
        failing = GaugeMetricFamily("newskg_failing", "1 if a part is failing.", labels=["part"])
        for part, fault in _faults().items():
            failing.add_metric([part], fault)
        yield failing


class _ProcessesCollector(Collector):
    """The `process_*` metrics of the parent and of each worker, with the label `worker`."""

    def __init__(self, process_ids: dict[str, int]) -> None:
        self._process_ids = process_ids

    def collect(self) -> Iterator[Metric]:
        merged: dict[str, Metric] = {}
        for worker, id in self._process_ids.items():
            for one in ProcessCollector(pid=partial(str, id), registry=None).collect():
                family = merged.setdefault(one.name, Metric(one.name, one.documentation, one.type))
                family.samples += [each._replace(labels={"worker": worker}) for each in one.samples]
        yield from merged.values()


def _registry() -> CollectorRegistry:
    """Not the library's global one, which belongs to the program that may be running the server."""
    registry = CollectorRegistry()
    if workers := runtime.workers():
        # It adds up the files of all workers, also of those that have died.
        MultiProcessCollector(registry)
        registry.register(_ProcessesCollector(workers.process_ids()))
    else:
        registry.register(REQUESTS)
        registry.register(DURATION)
        ProcessCollector(registry=registry)
    registry.register(_StateCollector())
    return registry


def _faults() -> dict[str, bool]:
    return {
        "feed": bool(runtime.live_feed().state.problem),
        "training": bool(runtime.retraining().problem),
        "cache": getattr(cache, "down", False),
    }


def _last_day() -> tuple[int, float | None]:
    """The number of feeds that this workspace served, and their click rate, as on the desk."""
    health = runtime.live_feed().health(days=1)
    if health.log != "live" or health.total is None:
        return 0, None
    return health.total.impressions, health.total.click_rate


def _age(moment: datetime | None) -> float | None:
    return (datetime.now(UTC) - moment).total_seconds() if moment else None
