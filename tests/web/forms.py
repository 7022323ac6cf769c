"""Sending a page's form over HTTP, as a browser would."""

from urllib.parse import urljoin

import requests
from lxml import html

from tests.web.conftest import PASSWORD
from tests.web.process import PATIENCE


class Browser(requests.Session):
    def __init__(self, served):
        super().__init__()
        self.served, self.trust_env = served, False

    def open(self, address):
        return self.get(self.served + address, timeout=PATIENCE)

    def form(self, page, button, **typed):
        """The address and the values that this button sends. `page` is an address or an answer."""
        page = self.open(page) if isinstance(page, str) else page
        (pressed,) = html.fromstring(page.text).xpath("//form//button[.=$text]", text=button)
        (form,) = pressed.iterancestors("form")
        values = {name: value.removeprefix("\n") for name, value in form.form_values()} | typed
        if pressed.get("name"):
            values[pressed.get("name")] = pressed.get("value", "")
        return urljoin(page.url, form.action), values

    def send_form(self, form, **changes):
        address, values = form
        return self.post(address, values | changes, timeout=PATIENCE)

    def press(self, page, button, **typed):
        return self.send_form(self.form(page, button, **typed))

    def log_in(self, account):
        self.press("/login/", "Log in", username=account.username, password=PASSWORD)
        return self

    def copy(self):
        other = Browser(self.served)
        other.cookies.update(self.cookies)
        return other


def notices(page):
    found = html.fromstring(page.text).xpath("//*[@role='alert' or @role='status']")
    return " ".join(" ".join(element.text_content().split()) for element in found)


def audited(staff):
    """What the audit log says that this person did, the earliest first."""
    from newskg.web.accounts.models import AuditEntry

    entries = AuditEntry.objects.filter(actor=staff.username).order_by("id")
    return list(entries.values_list("action", flat=True))
