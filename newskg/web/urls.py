"""The root URLconf, and the path converter that the apps share."""

import re
from urllib.parse import quote, unquote

from django.urls import include, path, register_converter

from newskg.web import monitoring, widget


class KeyConverter:
    """`<key:id>`: any id or name as one segment of a path.

    Browsers and proxies remove `//`, `.` and `..` from a path, and a WSGI server decodes `%2F`
    before routing. So such characters are escaped here, and once more by `reverse`.
    """

    regex = "[^/]+"

    def to_python(self, value: str) -> str:
        return unquote(value)

    def to_url(self, value: object) -> str:
        text = re.sub(r"[%/\\\x00-\x1f]", lambda found: quote(found[0], safe=""), str(value))
        return text if text.strip(".") else text.replace(".", "%2E")


# This must come before the apps' URLconfs are included.
register_converter(KeyConverter, "key")
urlpatterns = [
    path("api/", include("newskg.web.api.urls")),
    path("healthz", monitoring.healthz),
    path("metrics", monitoring.metrics),
    path("widget.js", widget.script, name="widget"),
    path("explore/", include("newskg.web.explorer.urls")),
    path("desk/", include("newskg.web.desk.urls")),
    path("", include("newskg.web.accounts.urls")),
    path("", include("newskg.web.site.urls")),
]
