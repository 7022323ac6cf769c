"""The server's log of requests, which never names a reader.

Ids and tokens occur in paths, query strings, headers and bodies, and `newskg remove` cannot erase
them from a log. So a request is described only by its method and its route, which is the pattern
that its path matched. What Django and waitress log is cut down in the same way.
"""

import logging
import re
import time
import traceback
from http import HTTPMethod

from django.conf import settings
from django.http import HttpRequest

# Visitors' mistakes and a short queue are not faults of the server. Django's messages about them
# would also quote paths and headers.
LEVELS = {
    "django.request": logging.ERROR,
    "django.security": logging.CRITICAL,
    "waitress.queue": logging.ERROR,
}
# In waitress's messages, a path, a header's value or a peer's address follows one of these signs.
WAITRESS_DETAILS = re.compile(r'[/"<:].*', re.DOTALL)
# As in `<int:number>`.
CONVERTER = re.compile(r"<\w+:")

log = logging.getLogger(__name__)


def describe(request: HttpRequest) -> tuple[str, str]:
    """The method and the route, such as `/api/v1/readers/<id>`. Each has a fixed set of values."""
    method = request.method if request.method in HTTPMethod.__members__ else "OTHER"
    if match := getattr(request, "resolver_match", None):
        return method, "/" + CONVERTER.sub("<", match.route)
    is_static = request.path.startswith(settings.STATIC_URL)
    return method, f"{settings.STATIC_URL}<file>" if is_static else "unmatched"


def log_request(method: str, route: str, status: int, seconds: float) -> None:
    if settings.SERVING.log_requests:
        now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        log.info("%s %s %s %d %.1fms", now, method, route, status, 1000 * seconds)


def redact_library_logs() -> None:
    for name, level in LEVELS.items():
        logging.getLogger(name).setLevel(level)
    logging.getLogger("django.request").addFilter(_redact_django)
    logging.getLogger("waitress").addFilter(_redact_waitress)


def _redact_django(record: logging.LogRecord) -> bool:
    """Django logs each answer of 500 or more with its path. Only one with a traceback is kept."""
    if not record.exc_info:
        return False
    request = vars(record).pop("request", None)
    _rewrite(record, f"{' '.join(describe(request)) if request else 'A request'} failed.")
    return True


def _redact_waitress(record: logging.LogRecord) -> bool:
    _rewrite(record, WAITRESS_DETAILS.sub("...", record.getMessage()))
    return True


def _rewrite(record: logging.LogRecord, message: str) -> None:
    """Give the record this message, and its traceback without the exceptions' own messages."""
    errors: list[BaseException] = []
    error = record.exc_info[1] if record.exc_info else None
    while error is not None and error not in errors:
        errors.append(error)
        error = error.__cause__ or error.__context__
    record.msg = "\n".join([message, *map(_traceback, reversed(errors))])
    record.args, record.exc_info = (), None


def _traceback(error: BaseException) -> str:
    """An exception's message may quote any value, as `KeyError: 'u17'` does. Its type cannot."""
    frames = "".join(traceback.format_tb(error.__traceback__))
    cause = f": {error.strerror}" if isinstance(error, OSError) and error.strerror else ""
    return f"Traceback (most recent call last):\n{frames}{type(error).__qualname__}{cause}"
