"""Turns exceptions into the API's error responses: `{"detail": "the cause, and the fix"}`."""

from collections.abc import Callable

from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from ninja.errors import AuthenticationError, HttpError, ValidationError

from newsdata.errors import Conflict, NewskgError, NotFound, Unavailable
from newskg.web import limits
from newskg.web.accounts.throttling import Throttled
from newskg.web.api.signed import BadTokenError
from newskg.web.cors import READER_HEADER

FAULTS_SHOWN = 5
# Pydantic's own messages for these errors use Python's terms, not JSON's.
WORDING = {
    "extra_forbidden": "There is no such field",
    "model_type": "Input should be one JSON object",
}


def error_response(status: int, detail: str, headers: dict[str, str] | None = None) -> HttpResponse:
    return JsonResponse({"detail": detail}, status=status, headers=headers)


@csrf_exempt
def not_found(request: HttpRequest) -> HttpResponse:
    return error_response(404, "The API has no such address. /api/v1/docs lists them.")


def _unauthenticated(request: HttpRequest, error: Exception) -> HttpResponse:
    detail = "Send `Authorization: Bearer KEY`, with a current key from this server's operator."
    return error_response(401, detail, {"WWW-Authenticate": "Bearer"})


def _bad_token(request: HttpRequest, error: Exception) -> HttpResponse:
    detail = f"Send `{READER_HEADER}: TOKEN`, with a token from POST /reader on this server."
    return error_response(401, detail, {"WWW-Authenticate": READER_HEADER})


def _rate_limited(request: HttpRequest, error: Throttled) -> HttpResponse:
    detail = f"{error.cause} Wait {error.seconds} s."
    return error_response(429, detail, {"Retry-After": str(error.seconds)})


def _http_error(request: HttpRequest, error: HttpError) -> HttpResponse:
    # Ninja wraps the parser's error in a general one. The cause says what was wrong.
    cause = error.__cause__
    detail = cause.for_web if isinstance(cause, NewskgError) else str(error)
    return error_response(error.status_code, detail)


def _invalid(request: HttpRequest, error: ValidationError) -> HttpResponse:
    faults = [
        f"{_field_path(fault['loc'])}: {WORDING.get(fault['type'], fault['msg'])}."
        for fault in error.errors[:FAULTS_SHOWN]
    ]
    if more := len(error.errors) - len(faults):
        faults.append(f"There are {more:,} more faults.")
    return error_response(422, " ".join(faults))


def _field_path(location: tuple) -> str:
    """Write Pydantic's location of an error as `k` or `events[3].user_id`."""
    source, *steps = location
    if source == "query" and steps[:1] == ["params"]:  # The name of the views' argument.
        del steps[0]
    # A tag such as `<click>` names the member of a union, and is not in the JSON.
    steps = [step for step in steps if not str(step).startswith("<")]
    path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps)
    return path.removeprefix(".") or source


def _newskg_error(request: HttpRequest, error: NewskgError) -> HttpResponse:
    if isinstance(error, Unavailable):
        return error_response(503, error.for_web, {"Retry-After": "5"})
    if isinstance(error, Conflict):
        return error_response(409, error.for_web)
    return error_response(404 if isinstance(error, NotFound) else 422, error.for_web)


def _fixed_error(status: int, detail: str) -> Callable[[HttpRequest, Exception], HttpResponse]:
    return lambda request, error: error_response(status, detail)


HANDLERS: dict[type[Exception], Callable[..., HttpResponse]] = {
    AuthenticationError: _unauthenticated,
    BadTokenError: _bad_token,
    Throttled: _rate_limited,
    HttpError: _http_error,
    ValidationError: _invalid,
    NewskgError: _newskg_error,
    RequestDataTooBig: _fixed_error(413, f"A body may be up to {limits.BODY_BYTES // 2**20} MB."),
    TooManyFieldsSent: _fixed_error(422, f"A query may have up to {limits.FIELDS:,} parameters."),
}
