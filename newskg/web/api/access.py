"""Who may call what, and how often."""

from django.conf import settings
from django.http import HttpRequest
from ninja.errors import HttpError
from ninja.security import HttpBearer

from newskg.web.accounts.access import KeyGrant, find_key
from newskg.web.accounts.throttling import Limit


class ApiKey(HttpBearer):
    """Lets in a key of this scope or a wider one. Cookies count for nothing, so nor does CSRF."""

    def __init__(self, scope: str) -> None:
        super().__init__()
        self.scope = scope

    def authenticate(self, request: HttpRequest, token: str) -> KeyGrant | None:
        if key := find_key(token.strip()):
            Limit("requests", settings.SERVING.requests_per_minute, 60).spend(key.name)
            if not key.allows(self.scope):
                raise HttpError(
                    403,
                    f"This needs a key of scope {self.scope}, and '{key.name}' has {key.scope}. "
                    "Ask this server's operator for one.",
                )
        return key


FEED, GRAPH, EDIT = ApiKey("feed"), ApiKey("graph"), ApiKey("edit")
