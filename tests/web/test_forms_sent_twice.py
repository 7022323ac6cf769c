"""Every form is safe to send twice, and comes back if its session has ended."""

import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.web.conftest import PASSWORD
from tests.web.forms import Browser, audited, notices

NEW = "another long phrase"


def at_once(tab, form):
    """Neither request has the cookies that the other is answered with."""
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(lambda copy: copy.send_form(form), [tab.copy(), tab.copy()]))


def first_answer_dropped(tab, form):
    return [tab.copy().send_form(form), tab.send_form(form)]


def one_after_the_other(tab, form):
    return [tab.send_form(form), tab.send_form(form)]


twice = pytest.mark.parametrize("twice", [at_once, first_answer_dropped, one_after_the_other])


@twice
def test_registering_twice_welcomes_the_reader(tab, twice):
    name = uuid.uuid4().hex
    form = tab.form("/register/", "Register", username=name, password1=NEW, password2=NEW)
    assert [notices(page) for page in twice(tab, form)] == [f"Welcome, {name}."] * 2


@twice
def test_logging_in_twice_logs_in(tab, twice, reader):
    form = tab.form("/login/", "Log in", username=reader.username, password=PASSWORD)
    assert ["Log out" in page.text for page in twice(tab, form)] == [True] * 2


@twice
def test_changing_a_password_twice_says_so_and_stays_logged_in(tab, twice, reader):
    typed = {"old_password": PASSWORD, "new_password1": NEW, "new_password2": NEW}
    form = tab.log_in(reader).form("/account/password/", "Change password", **typed)
    for page in twice(tab, form):
        assert ("password is changed" in notices(page), "Log out" in page.text) == (True, True)


@twice
def test_deleting_twice_deletes_once(tab, twice, staff, reader):
    form = tab.log_in(staff).form(f"/desk/readers/{reader.reader_id}/delete/", "Delete the reader")
    assert [notices(page) for page in twice(tab, form)] == ["The reader is deleted."] * 2
    assert audited(staff) == ["delete reader"]


def test_the_same_form_counts_again_after_another(tab, reader):
    form = tab.log_in(reader).form("/account/", "Save profile")
    for nickname in ("Ada", "Tom", "Ada"):
        tab.send_form(form, nickname=nickname)
    reader.refresh_from_db()
    assert reader.nickname == "Ada"


def test_another_browser_does_not_get_the_first_ones_session(tab, served, reader):
    form = tab.form("/login/", "Log in", username=reader.username, password=PASSWORD)
    tab.send_form(form)
    other = Browser(served)
    other.open("/login/")
    assert other.send_form(form).status_code == 403
    assert "newskg_session" not in other.cookies


@pytest.mark.parametrize("lost", [["newskg_session"], ["newskg_session", "csrftoken"]])
def test_a_form_waits_for_a_log_in_after_its_session_has_ended(tab, staff, lost):
    form = tab.log_in(staff).form("/explore/console/", "Run", query="RETURN\n'<kept>' AS word")
    for name in lost:
        del tab.cookies[name]
    returned = tab.send_form(form)
    assert "session has ended" in notices(returned)
    name = {"login-username": staff.username}
    returned = tab.press(returned, "Log in and send it", **name, **{"login-password": "wrong!"})
    assert ("do not match" in notices(returned), "wrong!" in returned.text) == (True, False)
    assert audited(staff) == []
    answer = tab.press(returned, "Log in and send it", **name, **{"login-password": PASSWORD})
    assert "1 row" in notices(answer)
    assert tab.form(answer, "Run")[1]["query"] == form[1]["query"]


def test_a_form_from_before_the_latest_log_in_is_sent_again_with_one_click(tab, reader):
    form = tab.log_in(reader).form("/account/", "Save profile", nickname="Ada")
    returned = tab.log_in(reader).send_form(form)
    assert "profile is saved" in notices(tab.press(returned, "Send it again"))
    reader.refresh_from_db()
    assert reader.nickname == "Ada"


def test_a_readers_log_in_does_not_send_a_staff_form(tab, staff, reader, new_account):
    other = new_account()
    form = tab.log_in(staff).form(f"/desk/readers/{other.reader_id}/delete/", "Delete the reader")
    del tab.cookies["newskg_session"]
    credentials = {"login-username": reader.username, "login-password": PASSWORD}
    refused = tab.press(tab.send_form(form), "Log in and send it", **credentials)
    assert "may not do this" in notices(refused)
    other.refresh_from_db()


def test_no_form_comes_back_that_is_another_sites_or_holds_a_password(tab, reader):
    profile = tab.log_in(reader).form("/account/", "Save profile", nickname="Planted")
    deletion = tab.form("/account/data/", "Delete my account", password=PASSWORD)
    refused = tab.log_in(reader).send_form(deletion)
    assert (refused.status_code, PASSWORD in refused.text) == (403, False)
    tab.headers["Origin"] = "https://elsewhere.example"
    refused = tab.send_form(profile)
    assert (refused.status_code, "Planted" in refused.text) == (403, False)
