"""Staff give a reader who has forgotten their password a link that works once."""

import re
from datetime import datetime, timedelta

import pytest

from tests.web.forms import Browser, audited, notices

NEW = {"new_password1": "another long phrase", "new_password2": "another long phrase"}
DEAD = "That link no longer works"


@pytest.fixture
def make_link(served, staff, reader):
    def make_link():
        desk = Browser(served).log_in(staff)
        page = desk.press(f"/desk/readers/{reader.reader_id}/password/", "Make a link")
        return re.search(rf"{served}(/\S+)", notices(page))[1]

    return make_link


def test_a_link_sets_a_password_once_and_is_audited_without_the_readers_name(
    tab, served, make_link, staff, reader
):
    from newskg.web.accounts.models import AuditEntry

    device = Browser(served).log_in(reader)
    link = make_link()
    for _ in range(6):
        tab.press("/login/", "Log in", username=reader.username, password="forgotten")
    assert "password is set" in notices(tab.press(link, "Set password", **NEW))
    assert "/login/" in device.open("/account/").url
    assert DEAD in device.open(link).text
    credentials = {"username": reader.username, "password": NEW["new_password1"]}
    assert "Log out" in device.press("/login/", "Log in", **credentials).text
    assert audited(staff) == ["make password link"]
    used, made = AuditEntry.objects.all()[:2]
    assert (used.action, used.subject) == ("use password link", made.subject)
    assert reader.username not in made.subject


@pytest.mark.parametrize(("hours", "dead"), [(23, False), (25, True)])
def test_a_link_expires_after_a_day(tab, make_link, monkeypatch, hours, dead):
    from django.contrib.auth.tokens import default_token_generator

    link, later = make_link(), datetime.now() + timedelta(hours=hours)
    monkeypatch.setattr(default_token_generator, "_now", lambda: later)
    assert (DEAD in tab.open(link).text) is dead


def test_no_link_opens_a_staff_account(tab, make_link, reader, editor, staff):
    link = make_link()
    type(reader).objects.filter(pk=reader.pk).update(is_staff=True)
    assert DEAD in tab.open(link).text
    refused = editor.post(f"/desk/readers/{reader.reader_id}/password/")
    assert "A staff account cannot have one" in refused.text
    assert audited(staff) == ["make password link"]
