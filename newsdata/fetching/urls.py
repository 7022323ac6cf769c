"""URLs, and the credentials in them, which are sent to their server and go nowhere else."""

import re
from base64 import b64encode
from collections.abc import Callable
from dataclasses import dataclass, field
from urllib.parse import quote, unquote_to_bytes, urljoin, urlsplit

from newsdata.errors import NewskgError

PORTS = {"http": 80, "https": 443}
SECRET_NAME = re.compile(r"token|secret|passw|pwd|credential|signature|api.?key|jwt", re.I)
# Some sites name an article with these, so only a long value that the user typed is a secret.
DOUBTFUL_NAME = re.compile(r"(?:^|[-_.])(?:auth|sig|pass|pw|code)$|key$", re.I)
SHORTEST_SECRET = 8
# No word is like these: letters and digits in turns, or an unbroken run of many.
TOKEN = re.compile(
    r"(?=[a-z0-9]{8})[a-z0-9]*?([a-z][0-9]+[a-z]|[0-9][a-z]+[0-9])|[a-z0-9]{20}", re.I
)
ENDING = re.compile(r"(\.[a-z]{2,7}){0,2}$", re.I)
SCHEME = r"[A-Za-z][A-Za-z0-9+.-]{0,20}://"
# What stands before the path when there is plainly no login.
HOST_AND_PORT = re.compile(r"[^:@]*|(\[[^]@]*\]|localhost|[^:@.]*\.[^:@]*)(:\d+)?")
LONGEST_URL = 8_000
UNESCAPED = "/%:=&?~+!$,;'@()*[]"


class FetchError(NewskgError):
    """A URL gave nothing. The message is the cause, without the URL."""

    def __init__(
        self, cause: str, *, passing: bool = False, status: int = 0, wait: float | None = None
    ) -> None:
        super().__init__(cause)
        self.passing = passing
        """Whether a later try may succeed."""
        self.status = status
        self.wait = wait
        """The seconds for which the server asked to be left alone."""


@dataclass(frozen=True)
class ParsedUrl:
    """What a request needs of a URL."""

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


def parse_url(url: str) -> ParsedUrl:
    try:
        parts = urlsplit(url.strip())
        if parts.scheme not in PORTS:
            raise FetchError("is not an http:// or https:// URL.")
        host = (parts.hostname or "").encode("idna").decode()
        if len(url) > LONGEST_URL or not re.fullmatch(r"[\w.:%-]+", host) or _cut_password(url):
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
    """A link in a document as a whole http or https URL, if it is one."""
    try:
        url = urljoin(base or "", link.strip()) if link and link.strip() else ""
        parse_url(url)
    except (ValueError, FetchError):
        return None
    return url


def without_credentials(url: str, typed: str) -> str:
    """The URL without its user, its password, and the parameters that hold a secret.

    `typed` is the user's own URL, whose secrets a server may repeat in its links. Articles' ids
    are digests of the result, so the rule must not change. `Secrets` takes out more.
    """
    start, parameters, fragment = pieces(url)
    kept = [pair for pair in parameters if not _is_secret(pair, typed)]
    return start + f"?{'&'.join(kept)}" * bool(kept) + fragment


def without_secret(path: str, stand_in: Callable[[str], str]) -> str:
    """A URL's path, with something else for each step that looks like a key or follows `token`."""
    steps = path.split("/")
    kept = []
    for before, step in zip(["", *steps], steps, strict=False):
        stem = ENDING.sub("", step)
        secret = stem and (announces(before) or TOKEN.search(re.sub("%..", " ", stem)))
        kept.append(stand_in(stem) + step[len(stem) :] if secret else step)
    return "/".join(kept)


def announces(step: str) -> bool:
    """Whether a step of a path says that the next is a secret, as `token` does."""
    return bool(SECRET_NAME.fullmatch(step) or DOUBTFUL_NAME.fullmatch(step))


def _is_secret(parameter: str, typed: str) -> bool:
    name, _, value = parameter.partition("=")
    own = len(value) >= SHORTEST_SECRET and value in typed
    return bool(SECRET_NAME.search(name) or (own and DOUBTFUL_NAME.search(name)))


def without_login(url: str) -> str:
    login = ".*@" if _cut_password(url) else "[^/?#]*@"
    return re.sub(rf"(?s)^({SCHEME}|//)?{login}", r"\1", url.strip())


def pieces(url: str) -> tuple[str, list[str], str]:
    """What stands before the query, its parameters, and the fragment. The login is left out."""
    rest, mark, fragment = without_login(url).partition("#")
    start, asked, query = rest.partition("?")
    return start, query.split("&") if asked else [], mark + fragment


def _cut_password(url: str) -> bool:
    """Whether a / ? or # in a password makes `user:pass` look like a host and its port."""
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
