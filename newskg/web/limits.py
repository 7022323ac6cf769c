"""Size limits for one request. docs/serving.md and docs/api.md state each of them."""

# Enough for an article of a million characters, even if JSON escapes each one as six.
BODY_BYTES = 8 * 2**20
# A body up to this size is received, and refused with a reason. A larger one cuts the connection.
RECEIVED_BYTES = 32 * 2**20
AVATAR_BYTES = 6 * 2**20
AVATAR_PIXELS = 50_000_000
FIELDS = 6_000
JSON_DEPTH = 32
EVENTS = 1_000
PUBLIC_EVENTS = 20
FEED_LENGTH = 100
PAGE_LENGTH = 200
PATHS = 20
ID_LENGTH = 2_048
# For a public key, it holds the ids of the whole list.
IMPRESSION_ID_LENGTH = 300_000
# The text in a page's search field.
SEARCH_LENGTH = 200
