"""Parsing URLs, and removing their credentials, which must go only to their own server."""

import re
from base64 import b64encode
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from urllib.parse import quote, unquote_to_bytes, urljoin, urlsplit

from newsdata.errors import NewskgError

PORTS = {"http": 80, "https": 443}
SECRET_NAME = re.compile(r"token|secret|passw|pwd|credential|signature|api.?key|jwt", re.I)
# Some sites use these names for an article's id. So the value is a secret only if it is long and is
# also in the user's URL.
DOUBTFUL_NAME = re.compile(r"(?:^|[-_.])(?:auth|sig|pass|pw|code)$|key$", re.I)
SHORTEST_SECRET = 8
# Text that looks like a key and not like a word: mixed letters and digits, or 20 of them in a row.
TOKEN = re.compile(
    r"(?=[a-z0-9]{8})[a-z0-9]*?([a-z][0-9]+[a-z]|[0-9][a-z]+[0-9])|[a-z0-9]{20}", re.I
)
EXTENSIONS = re.compile(r"(\.[a-z]{2,7}){0,2}$", re.I)
SCHEME = r"[A-Za-z][A-Za-z0-9+.-]{0,20}://"
# A URL's authority (the part before the path) that clearly has no login.
HOST_AND_PORT = re.compile(r"[^:@]*|(\[[^]@]*\]|localhost|[^:@.]*\.[^:@]*)(:\d+)?")
LONGEST_URL = 8_000
UNESCAPED = "/%:=&?~+!$,;'@()*[]"


class FetchError(NewskgError):
    """A URL could not be fetched. The message gives the cause, without the URL."""

    def __init__(
        self, cause: str, *, transient: bool = False, status: int = 0, wait: float | None = None
    ) -> None:
        super().__init__(cause)
        self.transient = transient
        """Whether a later try may succeed."""
        self.status = status
        self.wait = wait
        """The seconds that the server asked the client to wait."""


@dataclass(frozen=True)
class ParsedUrl:
    """The parts of a URL that a request needs."""

    scheme: str
    host: str
    port: int
    path: str = field(repr=False)
    authorization: str | None = field(repr=False)

    @property
    def host_and_port(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def origin(self) -> str:
        return f"{self.scheme}://{self.host_and_port}".removesuffix(f":{PORTS[self.scheme]}")

    def require_origin(self, origins: Collection[str]) -> None:
        if self.origin not in origins:
            raise FetchError(f"leads to {self.origin}, which is not an allowed origin.")


def parse_url(url: str) -> ParsedUrl:
    try:
        parts = urlsplit(url.strip())
        if parts.scheme not in PORTS:
            raise FetchError("is not an http:// or https:// URL.")
        host = (parts.hostname or "").encode("idna").decode()
        if (
            len(url) > LONGEST_URL
            or not re.fullmatch(r"[\w.:%-]+", host)
            or _has_unescaped_password(url)
        ):
            raise ValueError(host)
        path = quote((parts.path or "/") + f"?{parts.query}" * bool(parts.query), safe=UNESCAPED)
        login = unquote_to_bytes(f"{parts.username}:{parts.password or ''}")
        basic = None if parts.username is None else f"Basic {b64encode(login).decode()}"
        return ParsedUrl(parts.scheme, host, parts.port or PORTS[parts.scheme], path, basic)
    except ValueError:
        raise FetchError(
            "is not a valid URL. In a password, write / as %2F, ? as %3F, # as %23 and @ as %40."
        ) from None


def is_url(text: object) -> bool:
    return isinstance(text, str) and re.match(SCHEME, text.strip()) is not None


def absolute_url(link: str | None, base: str | None = None) -> str | None:
    """A document's link as an absolute http or https URL, or None if it is not one."""
    try:
        url = urljoin(base or "", link.strip()) if link and link.strip() else ""
        parse_url(url)
    except (ValueError, FetchError):
        return None
    return url


def without_login(url: str) -> str:
    login = ".*@" if _has_unescaped_password(url) else "[^/?#]*@"
    return re.sub(rf"(?s)^({SCHEME}|//)?{login}", r"\1", url.strip())


def without_credentials(url: str, user_url: str) -> str:
    """The URL without its user, its password, and the parameters that hold a secret.

    `user_url` is the URL that the user gave, whose secrets a server may repeat in its links.
    Articles' ids are digests of the result, so this rule must not change. `Secrets` removes more.
    """
    start, parameters, fragment = split_url(url)
    kept = [pair for pair in parameters if not _is_secret(pair, user_url)]
    return start + f"?{'&'.join(kept)}" * bool(kept) + fragment


def mask_path_secrets(path: str, mask: Callable[[str], str]) -> str:
    """A URL's path in which `mask` has replaced each segment that seems to be a secret."""
    kept = []
    for before, segment in path_segments(path):
        stem = EXTENSIONS.sub("", segment)
        secret = stem and (precedes_secret(before) or TOKEN.search(re.sub("%..", " ", stem)))
        kept.append(mask(stem) + segment[len(stem) :] if secret else segment)
    return "/".join(kept)


def precedes_secret(segment: str) -> bool:
    """Whether a path segment, such as `token`, says that the next segment is a secret."""
    return bool(SECRET_NAME.fullmatch(segment) or DOUBTFUL_NAME.fullmatch(segment))


def split_url(url: str) -> tuple[str, list[str], str]:
    """A URL's part before the query (without the login), its parameters and its fragment."""
    rest, mark, fragment = without_login(url).partition("#")
    start, asked, query = rest.partition("?")
    return start, query.split("&") if asked else [], mark + fragment


def path_segments(path: str) -> Iterator[tuple[str, str]]:
    """Each segment of a path, as a pair of the previous segment and itself."""
    segments = path.split("/")
    return zip(["", *segments], segments, strict=False)


def _is_secret(parameter: str, user_url: str) -> bool:
    name, _, value = parameter.partition("=")
    own = len(value) >= SHORTEST_SECRET and value in user_url
    return bool(SECRET_NAME.search(name) or (own and DOUBTFUL_NAME.search(name)))


def _has_unescaped_password(url: str) -> bool:
    """Whether an unescaped / ? or # in a password makes `user:pass` look like `host:port`."""
    after = re.sub(f"^{SCHEME}", "", url.strip())
    authority = re.split("[/?#]", after, maxsplit=1)[0]
    rest = after[len(authority) :]
    if "@" not in rest or HOST_AND_PORT.fullmatch(authority):
        return False
    if not re.fullmatch(r"(?s)(.*@)?([^:]+|\[[^]]*\])(:\d+)?", authority):
        return True
    # A later @ may be the one that ends the password, unless it begins a name in the path.
    path, *query = re.split("[?#]", rest, maxsplit=1)
    return "@" in path.replace("/@", "") + "".join(query)
