"""Every refusal is `{"detail": "the cause, and the fix"}`."""

from collections.abc import Callable

from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from ninja.errors import AuthenticationError, HttpError, ValidationError

from newsdata.errors import Conflict, NewskgError, NotFound, Unavailable
from newskg.web import limits
from newskg.web.accounts.throttling import Throttled

FAULTS_SHOWN = 5
# Pydantic words these in Python's terms.
WORDING = {
    "extra_forbidden": "There is no such field",
    "model_type": "Input should be one JSON object",
}


def refusal(status: int, detail: str, headers: dict[str, str] | None = None) -> HttpResponse:
    return JsonResponse({"detail": detail}, status=status, headers=headers)


@csrf_exempt
def unknown_address(request: HttpRequest) -> HttpResponse:
    return refusal(404, "The API has no such address. /api/v1/docs lists them.")


def _no_key(request: HttpRequest, error: Exception) -> HttpResponse:
    detail = "Send `Authorization: Bearer KEY`, with a current key from this server's operator."
    return refusal(401, detail, {"WWW-Authenticate": "Bearer"})


def _too_often(request: HttpRequest, error: Throttled) -> HttpResponse:
    detail = f"This key has used up its requests for this minute. Wait {error.seconds} s."
    return refusal(429, detail, {"Retry-After": str(error.seconds)})


def _refused(request: HttpRequest, error: HttpError) -> HttpResponse:
    # Ninja hides why a body could not be parsed.
    cause = error.__cause__
    return refusal(
        error.status_code, cause.for_web if isinstance(cause, NewskgError) else str(error)
    )


def _invalid(request: HttpRequest, error: ValidationError) -> HttpResponse:
    faults = [
        f"{_place(fault['loc'])}: {WORDING.get(fault['type'], fault['msg'])}."
        for fault in error.errors[:FAULTS_SHOWN]
    ]
    if more := len(error.errors) - len(faults):
        faults.append(f"There are {more:,} more faults.")
    return refusal(422, " ".join(faults))


def _place(location: tuple) -> str:
    """`k`, or `events[3].user_id`."""
    source, *steps = location
    path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps)
    return path.removeprefix(".").removeprefix("asked").removeprefix(".") or source


def _mendable(request: HttpRequest, error: NewskgError) -> HttpResponse:
    if isinstance(error, Unavailable):
        return refusal(503, error.for_web, {"Retry-After": "5"})
    if isinstance(error, Conflict):
        return refusal(409, error.for_web)
    return refusal(404 if isinstance(error, NotFound) else 422, error.for_web)


def _saying(status: int, detail: str) -> Callable[[HttpRequest, Exception], HttpResponse]:
    return lambda request, error: refusal(status, detail)


HANDLERS: dict[type[Exception], Callable[..., HttpResponse]] = {
    AuthenticationError: _no_key,
    Throttled: _too_often,
    HttpError: _refused,
    ValidationError: _invalid,
    NewskgError: _mendable,
    RequestDataTooBig: _saying(413, f"A body may be up to {limits.BODY_BYTES // 2**20} MB."),
    TooManyFieldsSent: _saying(422, f"A query may have up to {limits.FIELDS:,} parameters."),
}
