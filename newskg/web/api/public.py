"""What the endpoints do differently for a public key, and the two that only it has.

Anyone can copy such a key from a page. So a list is logged only when its reader reports having seen
it, and no answer quotes an article's body.
"""

from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from django.http import HttpRequest, HttpResponse
from ninja import Router, Status

from newskg.ingestion.on_demand import find_article
from newskg.live import Prepared, Served
from newskg.results import Results
from newskg.web.accounts import throttling
from newskg.web.accounts.throttling import client_ip
from newskg.web.api import signed
from newskg.web.api.auth import PUBLIC_ONLY
from newskg.web.api.schemas import ResponseSchema, responses
from newskg.web.runtime import live_feed, pages, workspace
from recommend.feed import Recommendation

# How long a page should wait before it asks again about a URL that is being fetched.
RETRY_SECONDS = 2

router = Router(auth=PUBLIC_ONLY, tags=["Pages"])


class Token(ResponseSchema):
    token: str


@router.post("/reader", response=responses({201: Token}))
def create_reader(request: HttpRequest) -> object:
    """A token for a reader who has consented. Send it as `Newskg-Reader`. Scope: public."""
    throttling.TOKENS_PER_IP.hit(client_ip(request))
    return Status(201, {"token": signed.new_token()})


@router.delete("/reader", response=responses({204: None}))
def withdraw_consent(request: HttpRequest) -> object:
    """Forget the reader whose token is in the header `Newskg-Reader`. Scope: public."""
    reader = signed.require_token_reader(request)
    throttling.WITHDRAWALS_PER_IP.hit(client_ip(request))
    # Not audited: visitors' withdrawals would bury what staff did.
    live_feed().forget(reader)
    return Status(204, None)


def served(reader: str | None, prepared: Prepared) -> Served:
    """A list for a page. Its `impression_id` is the whole impression, signed."""
    items = [
        replace(item, sentence=None, sentence_article_id=None, fact_id=None)
        for item in prepared.items
    ]
    made_at, impression_id = prepared.time or datetime.now(UTC), None
    if reader and items:
        impression_id = signed.sign_impression(reader, prepared.impression, made_at)
    elif reader:
        # No page will report an empty list, and an experiment must count its reader.
        live_feed().log(reader, prepared.impression, time=made_at)
    return Served(impression_id, Results.of(Recommendation, items))


def article_at(request: HttpRequest, url: str) -> str | None:
    """The id of the published article at a URL, or None while its page is being fetched."""
    count_fetch = partial(throttling.limit_fetch, client_ip(request), request.auth.name)
    return find_article(workspace().storage, pages(), url, request.auth.origins, count_fetch)


def ask_to_retry(response: HttpResponse) -> None:
    response["Retry-After"] = str(RETRY_SECONDS)
