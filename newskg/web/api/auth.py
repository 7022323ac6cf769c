"""Authentication by API key, with the checks of its scope, its origin and its rate limits."""

from django.http import HttpRequest
from ninja.errors import HttpError
from ninja.security import HttpBearer

from newskg.web.accounts.access import PUBLIC, KeyGrant, find_key
from newskg.web.accounts.throttling import limit_key, limit_public_client


class ApiKey(HttpBearer):
    """Accepts a key of this scope or a wider one. Cookies are ignored, so CSRF does not apply.

    The class's name appears in OpenAPI, as that of the security scheme.
    """

    def __init__(self, scope: str, or_public: bool = False) -> None:
        super().__init__()
        self.scope, self.or_public = scope, or_public

    def authenticate(self, request: HttpRequest, token: str) -> KeyGrant | None:
        if not (key := find_key(token.strip())):
            return None
        # For CORS. Unlike `request.auth`, it is set for a refused request too.
        request.key = key
        if key.public:
            _check_origin(request, key)
            # This comes first, so that one address cannot use up the key for all other readers.
            limit_public_client(request)
        limit_key(key.name)
        if not (key.allows(self.scope) or (key.public and self.or_public)):
            raise HttpError(
                403,
                f"This needs a key of scope {self.scope}, and '{key.name}' has {key.scope}. "
                "Ask this server's operator for one.",
            )
        return key


def _check_origin(request: HttpRequest, key: KeyGrant) -> None:
    origin = request.headers.get("Origin")
    # A browser leaves Origin out of a GET to the page's own origin, as behind a shared proxy.
    if origin is None and request.headers.get("Sec-Fetch-Site") == "same-origin":
        origin = f"{request.scheme}://{request.get_host()}"
    if origin not in key.origins:
        sent = f"comes from {origin[:100]}" if origin else "has no Origin header"
        raise HttpError(403, f"A public key works only from its own origins. This request {sent}.")


FEED, GRAPH, EDIT = ApiKey("feed"), ApiKey("graph"), ApiKey("edit")
# For the endpoints that a page may call. Their reader must be a `feed.UserIdOrToken`.
FEED_OR_PUBLIC, PUBLIC_ONLY = ApiKey("feed", or_public=True), ApiKey(PUBLIC)
