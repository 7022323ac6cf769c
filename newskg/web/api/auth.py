"""Authentication by API key, with the check of its scope and its rate limit."""

from django.conf import settings
from django.http import HttpRequest
from ninja.errors import HttpError
from ninja.security import HttpBearer

from newskg.web.accounts.access import KeyGrant, find_key
from newskg.web.accounts.throttling import RateLimit


class ApiKey(HttpBearer):
    """Accepts a key of this scope or a wider one. Cookies are ignored, so CSRF does not apply.

    The class's name appears in OpenAPI, as that of the security scheme.
    """

    def __init__(self, scope: str) -> None:
        super().__init__()
        self.scope = scope

    def authenticate(self, request: HttpRequest, token: str) -> KeyGrant | None:
        if key := find_key(token.strip()):
            RateLimit("requests", settings.SERVING.requests_per_minute, 60).hit(key.name)
            if not key.allows(self.scope):
                raise HttpError(
                    403,
                    f"This needs a key of scope {self.scope}, and '{key.name}' has {key.scope}. "
                    "Ask this server's operator for one.",
                )
        return key


FEED, GRAPH, EDIT = ApiKey("feed"), ApiKey("graph"), ApiKey("edit")
