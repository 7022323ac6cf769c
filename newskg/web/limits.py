"""What one request may ask. docs/serving.md and docs/api.md state each of these."""

# An article of a million characters, each escaped as JSON's six, fits.
BODY_BYTES = 8 * 2**20
# Up to here a body is received and then refused with a reason. Past it the connection is cut.
RECEIVED_BYTES = 32 * 2**20
AVATAR_BYTES = 6 * 2**20
AVATAR_PIXELS = 50_000_000
FIELDS = 6_000
JSON_DEPTH = 32
EVENTS = 1_000
FEED_LENGTH = 100
PAGE_LENGTH = 200
PATHS = 20
ID_LENGTH = 2_048
# Of what is typed into a page's search field.
SEARCH_LENGTH = 200
