"""What one request may ask. docs/serving.md states each of these."""

# An article of a million characters, each escaped as JSON's six, fits.
BODY_BYTES = 8 * 2**20
AVATAR_BYTES = 6 * 2**20
AVATAR_PIXELS = 50_000_000
JSON_DEPTH = 32
EVENTS = 1_000
FEED_LENGTH = 100
PAGE_LENGTH = 200
LIST_LENGTH = 1_000
ID_LENGTH = 2_048
