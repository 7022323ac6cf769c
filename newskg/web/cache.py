"""How values go into Redis."""

import json


class JsonSerializer:
    """Django's own pickles, so whoever could write to Redis could run code in the server.

    A whole number's JSON is its digits, which is what Redis needs to count.
    """

    def dumps(self, value: object) -> str:
        return json.dumps(value)

    def loads(self, stored: bytes) -> object:
        return json.loads(stored)
