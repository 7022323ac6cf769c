"""CORS: lets the pages of public keys' origins read the API's answers, errors included.

This only decides what a browser shows to a page. `api/auth.py` decides what is answered.
"""

from django import db
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.cache import patch_vary_headers

from newskg.web.accounts.access import public_origins
from newskg.web.middleware import GetResponse

READER_HEADER = "Newskg-Reader"
# There is no Access-Control-Allow-Credentials, so a page can send no cookie.
PREFLIGHT_HEADERS = {
    "Access-Control-Allow-Methods": "GET, POST, PUT, DELETE",
    "Access-Control-Allow-Headers": f"Authorization, Content-Type, {READER_HEADER}",
    # Chromium keeps a preflight no longer than this.
    "Access-Control-Max-Age": "7200",
}
UNKNOWN_ORIGIN = "No public key has this origin. Ask this server's operator for one."


class CorsMiddleware:
    """It is listed before the middleware that makes error responses, so that it sees them."""

    def __init__(self, get_response: GetResponse) -> None:
        self._get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if not request.path.startswith("/api/v1/"):
            return self._get_response(request)
        if request.method == "OPTIONS" and "Access-Control-Request-Method" in request.headers:
            allowed = _may_read(request)
            response = (
                HttpResponse(status=204, headers=PREFLIGHT_HEADERS)
                if allowed
                else JsonResponse({"detail": UNKNOWN_ORIGIN}, status=403)
            )
        else:
            response = self._get_response(request)
            allowed = _may_read(request)
        if allowed:
            response["Access-Control-Allow-Origin"] = request.headers["Origin"]
            response["Access-Control-Expose-Headers"] = "Retry-After, WWW-Authenticate"
        patch_vary_headers(response, ["Origin"])
        return response


def _may_read(request: HttpRequest) -> bool:
    """A secret key has no origins, so a page that holds one by mistake can read nothing."""
    if (origin := request.headers.get("Origin")) is None:
        return False
    if key := getattr(request, "key", None):
        return origin in key.origins
    # A preflight carries no key, and a revoked key is not found.
    try:
        return origin in public_origins()
    except db.Error:
        return False
