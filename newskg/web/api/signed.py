"""What the server signs for pages, which it cannot trust: readers' tokens, and served lists.

Neither is stored. So a token costs nothing until it is used, and a list nothing until it is seen.
"""

import secrets
from dataclasses import asdict
from datetime import datetime

from django.core import signing
from django.http import HttpRequest
from ninja.errors import HttpError

from newsdata.errors import NewskgError
from newsdata.sql.impressions import Impression
from newskg.web.cors import READER_HEADER

READER_SALT = "newskg.reader"
IMPRESSION_SECONDS = 24 * 3600


class BadTokenError(Exception):
    """A reader's token is missing where it is needed, or was not signed by this server."""


def new_token() -> str:
    """A new reader's id, a colon and a signature. It names no key, so keys can be replaced."""
    return signing.Signer(salt=READER_SALT).sign(f"web-{secrets.token_hex(12)}")


def token_reader(request: HttpRequest) -> str | None:
    """The id of the reader whose token came with the request, if one did."""
    if not (token := request.headers.get(READER_HEADER)):
        return None
    if not request.auth.public:
        raise NewskgError(f"{READER_HEADER} is for public keys. Name the reader with user_id.")
    try:
        return signing.Signer(salt=READER_SALT).unsign(token)
    except signing.BadSignature:
        raise BadTokenError from None


def require_token_reader(request: HttpRequest) -> str:
    if reader := token_reader(request):
        return reader
    raise BadTokenError


def sign_impression(reader: str, impression: Impression, made_at: datetime) -> str:
    values = [asdict(impression), made_at.isoformat()]
    return signing.dumps(values, salt=_impression_salt(reader), compress=True)


def read_impression(reader: str, signed: str) -> tuple[Impression, datetime]:
    salt = _impression_salt(reader)
    try:
        fields, made_at = signing.loads(signed, salt=salt, max_age=IMPRESSION_SECONDS)
    except signing.BadSignature:
        raise HttpError(
            403, "That impression_id was not served to this reader, or is over a day old."
        ) from None
    return Impression(**fields), datetime.fromisoformat(made_at)


def _impression_salt(reader: str) -> str:
    """With the reader in the salt, one reader's list is not valid for another."""
    return f"newskg.impression {reader}"
