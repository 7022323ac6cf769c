"""Making an administrator, password links, and exporting all that is known of an account."""

from base64 import b64encode
from typing import Any

from django.contrib.auth.password_validation import validate_password
from django.contrib.auth.tokens import default_token_generator
from django.core.exceptions import ValidationError
from django.urls import reverse
from django.utils.http import urlsafe_base64_encode

from newsdata.errors import NewskgError
from newskg.visibility import published_articles
from newskg.web import runtime
from newskg.web.accounts.audit import audit
from newskg.web.accounts.models import Account


def create_admin(name: str, password: str, reset: bool = False) -> Account:
    """A staff account. `reset` gives one that exists this password, and logs it out everywhere."""
    account = admin_named(name, reset)
    try:
        validate_password(password, account)
    except ValidationError as error:
        raise NewskgError(" ".join(error.messages)) from None
    action = "reset admin" if account.pk else "create admin"
    account.is_staff = True
    account.set_password(password)
    account.save()
    audit(None, action, account.username)
    return account


def admin_named(name: str, reset: bool) -> Account:
    """The account that `create_admin` would save, or why it would not."""
    username = Account.normalize_username(name.strip())
    try:
        Account._meta.get_field("username").clean(username, None)
    except ValidationError:
        raise NewskgError("A name is 1 to 150 letters, digits and @ . + - _ signs.") from None
    account = Account.objects.filter(username=username).first()
    if account and not reset:
        raise NewskgError(
            f"There is already an account named '{username}'. Choose another name, or add "
            "--reset to make it staff with a new password."
        )
    return account or Account(username=username)


def password_path(account: Account) -> str:
    """Where a reader can set a new password. Nothing is stored: the token is signed, and stops
    working when it expires, or when the account's password or latest log-in changes."""
    number = urlsafe_base64_encode(str(account.pk).encode())
    return reverse("site:new_password", args=[number, default_token_generator.make_token(account)])


def export_account(account: Account) -> dict[str, Any]:
    """The account, without its password's hash, and what its reader was shown and clicked.

    Each id has its headline or name beside it, or None if the article or topic is gone.
    """
    fields = ("username", "nickname", "topics", "reader_id", "date_joined", "last_login")
    picture = account.avatar and f"data:image/webp;base64,{b64encode(account.avatar).decode()}"
    named = [runtime.live_feed().named_topics([topic]) for topic in account.topics]
    profile = {name: getattr(account, name) for name in fields}
    profile |= {"topic_names": [found[0].name if found else None for found in named]}
    data = runtime.workspace().articles.reader_data(account.reader_id)
    return {"account": profile | {"avatar": picture}, **_with_headlines(data)}


def _with_headlines(data: dict[str, Any]) -> dict[str, Any]:
    ids = {*data["history"], *(id for listed in data["impressions"] for id in listed["shown"])}
    # An article may have been put back under embargo since it was shown.
    articles = published_articles(runtime.workspace().layout, ids)
    headline = {id: article.headline for id, article in articles.items()}.get
    return data | {
        "history_headlines": [headline(id) for id in data["history"]],
        "clicks": [click | {"headline": headline(click["article_id"])} for click in data["clicks"]],
        "impressions": [
            listed | {"headlines": [headline(id) for id in listed["shown"]]}
            for listed in data["impressions"]
        ],
    }
