"""`<key:id>`: any id or name as one segment of a path."""

import re
from urllib.parse import quote, unquote

from django.urls import register_converter


class Key:
    """Browsers and proxies tidy `//`, `.` and `..` out of a path, and a WSGI server decodes `%2F`
    before routing. So these are escaped here, and once more by `reverse`."""

    regex = "[^/]+"

    def to_python(self, value: str) -> str:
        return unquote(value)

    def to_url(self, value: object) -> str:
        text = re.sub(r"[%/\\\x00-\x1f]", lambda found: quote(found[0], safe=""), str(value))
        return text if text.strip(".") else text.replace(".", "%2E")


register_converter(Key, "key")
