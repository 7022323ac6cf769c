"""Making an administrator, and exporting all that is known of an account."""

from base64 import b64encode
from typing import Any

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError

from newsdata.errors import NewskgError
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


def export_account(account: Account) -> dict[str, Any]:
    """The account, without its password's hash, and what its reader was shown and clicked."""
    fields = ("username", "nickname", "topics", "reader_id", "date_joined", "last_login")
    picture = account.avatar and f"data:image/webp;base64,{b64encode(account.avatar).decode()}"
    return {
        "account": {name: getattr(account, name) for name in fields} | {"avatar": picture},
        **runtime.workspace().articles.reader_data(account.reader_id),
    }
