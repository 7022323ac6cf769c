"""`/widget.js`: the script that draws boxes of articles on other sites' pages."""

import hashlib
from pathlib import Path

from django.http import HttpRequest, HttpResponse
from django.views.decorators.gzip import gzip_page
from django.views.decorators.http import etag, require_safe

SCRIPT = Path(__file__).with_name("widget.js").read_bytes()
VERSION = hashlib.sha256(SCRIPT).hexdigest()[:16]
HEADERS = {
    "Content-Type": "text/javascript; charset=utf-8",
    # Its address never changes, so an upgrade reaches readers when their copy expires.
    "Cache-Control": "public, max-age=3600",
    # For pages that load it with `crossorigin` or `integrity`, or that are cross-origin isolated.
    "Access-Control-Allow-Origin": "*",
    "Cross-Origin-Resource-Policy": "cross-origin",
}


@require_safe
@gzip_page
@etag(lambda request: VERSION)
def script(request: HttpRequest) -> HttpResponse:
    return HttpResponse(SCRIPT, headers=HEADERS)
