"""URL normalisation: reduces every form of an article's URL to the same key."""

import re
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlencode

# A whole URL, one without its scheme, or a bare path: analytics tools export all three.
URL = re.compile(
    r"(?:(?:https?:)?//(?:[^/?#@]*@)?(?P<host>[^/?#]+)"
    r"|(?P<bare_host>(?:[\w-]+\.)+[a-z]{2,}(?::\d+)?)(?=/)"
    r"|(?=/))"
    r"(?P<path>[^?#]*)(?:\?(?P<query>[^#]*))?(?:#(?P<fragment>.*))?",
    re.IGNORECASE | re.DOTALL,
)
SAME_SITE = re.compile(r"^(www\d?|m|amp)\.(?=.*\.)|\.?(:(80|443))?$")
TRACKING = re.compile(
    r"(utm|mtm|pk|piwik|matomo|mc|at|ns|hsa|wt|gad|itm|oly|vero)[_.].*|_.*|.*clid|[gw]braid"
    r"|ref|referrer|ref_src|src|source|from|via|share|feed|rss|partner|campaign|cmp|ito|xtor|amp"
    r"|(cmp|oc|ic|nc|int?c|sm|mb|mib?ext|igsh|srslt|session|sess|phpsess)id|mkt_tok",
    re.IGNORECASE,
)
IDENTIFYING = re.compile(
    r"p|[an]?id|(post|page|item|story|article|news)_?id|post|item|story|article", re.IGNORECASE
)
# The end of a path that names the same article's AMP page, or its folder's default file.
OTHER_VERSION = re.compile(r"(?<=.)([/.]amp|/index\.(html?|php))$")
# A number or a slug. The URL of a section seldom has either.
OF_ONE_STORY = re.compile(r"\d|[^\W_]+[-_][^\W_]+[-_][^\W_]+")


class UrlKey(NamedTuple):
    host: str
    """Empty for a bare path."""
    path: str
    """Includes the query, without its tracking parameters. Empty for a home page."""


def key_of(url: str | None) -> UrlKey | None:
    """The most exact key of a URL, or None if the text is not a URL."""
    return next(iter(keys_of(url)), None)


def keys_of(url: str | None) -> list[UrlKey]:
    """The keys under which to look up a visited URL, the most exact first.

    No list of tracking parameters is complete, so the second key keeps only the parameters that are
    known to identify an article. For an AMP page, the keys of the ordinary page follow.
    """
    if not url or not (parts := URL.fullmatch(url.strip())):
        return []
    host = SAME_SITE.sub("", (parts["host"] or parts["bare_host"] or "").lower())
    path = unquote(parts["path"]).rstrip("/")
    # Some single-page sites keep the article's path in the fragment.
    if (fragment := parts["fragment"] or "").startswith(("/", "!/")):
        path += unquote(fragment).partition("?")[0].lstrip("!").rstrip("/")
    paths = dict.fromkeys([path, OTHER_VERSION.sub("", path)])
    if not parts["query"]:
        return [UrlKey(host, path) for path in paths]
    given = sorted(parse_qsl(parts["query"], keep_blank_values=True))
    kept = [pair for pair in given if not TRACKING.fullmatch(pair[0])]
    queries = kept, [pair for pair in kept if IDENTIFYING.fullmatch(pair[0])]
    whole = (f"{path}?{urlencode(q)}" if q else path for path in paths for q in queries)
    return [UrlKey(host, path) for path in dict.fromkeys(whole)]


def without_tracking(url: str, only_identifying: bool = False) -> str:
    """The URL with no fragment and no tracking parameters, or with only those known as ids."""
    start, _, query = url.partition("#")[0].partition("?")
    kept = [
        parameter
        for parameter in query.split("&")
        if (name := unquote(parameter.partition("=")[0]))
        and (IDENTIFYING.fullmatch(name) if only_identifying else not TRACKING.fullmatch(name))
    ]
    return f"{start}?{'&'.join(kept)}" if kept else start


def names_one_story(key: UrlKey) -> bool:
    """Whether the key looks like an article's URL, and not like a home page or a section."""
    return OF_ONE_STORY.search(key.path) is not None
