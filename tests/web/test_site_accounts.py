"""A reader's account, through Django's test client."""

import uuid
from io import BytesIO

import pytest
from lxml import html
from PIL import Image

from tests.web.conftest import PASSWORD

NEW = "another long phrase"


def errors(response):
    page = html.fromstring(response.content.decode())
    return " ".join(element.text_content() for element in page.xpath("//*[@role='alert']"))


def ticked(response):
    page = html.fromstring(response.content.decode())
    return {label.text_content(): label[0].value for label in page.xpath("//label[input/@checked]")}


def picture(content=None):
    file = BytesIO(content or b"")
    if not content:
        Image.new("RGB", (30, 20), "teal").save(file, "PNG")
    file.seek(0)
    file.name = "me.png"
    return file


@pytest.fixture
def me(client, reader):
    client.force_login(reader)
    return reader


@pytest.mark.parametrize(
    "address",
    ["/history/", "/account/", *(f"/account/{a}/" for a in ("topics", "password", "data")),
     "/account/data/export/"],
)  # fmt: skip
def test_a_readers_pages_ask_a_visitor_to_log_in(client, address):
    assert client.get(address).url == client.post(address).url == f"/login/?next={address}"


def test_registering_refuses_a_taken_name_in_any_case_and_a_weak_password(client, reader):
    def register(name, password, **more):
        fields = {"username": name, "password1": password, "password2": password, **more}
        return client.post("/register/", fields)

    name = uuid.uuid4().hex
    assert "taken" in errors(register(reader.username.upper(), NEW))
    assert "too common" in errors(register(name, "password"))
    assert register(name, NEW, is_staff="on").url == "/account/topics/"
    assert not type(reader).objects.get(username=name).is_staff


def test_logging_in_returns_only_to_a_page_of_this_site(client, reader):
    fields = {"username": reader.username.title(), "password": PASSWORD}
    assert client.post("/login/", fields | {"next": "/history/"}).url == "/history/"
    assert client.post("/login/", fields | {"next": "https://elsewhere.example/"}).url == "/"


@pytest.mark.parametrize(
    ("address", "field"),
    [
        ("/login/", "password"),
        ("/account/password/", "old_password"),
        ("/account/data/", "password"),
    ],
)
def test_no_form_lets_a_password_be_guessed_without_limit(client, me, address, field):
    def attempt(password):
        return client.post(address, {"username": me.username, field: password})

    assert [attempt("wrong").status_code for _ in range(5)] == [200] * 5
    refused = attempt(PASSWORD)
    assert refused.status_code == 429
    assert "Too many attempts" in errors(refused)


def test_a_new_password_logs_other_devices_out(client, me):
    other = type(client)(headers={"host": "localhost"})
    other.force_login(me)
    fields = {"old_password": PASSWORD, "new_password1": NEW, "new_password2": NEW}
    client.post("/account/password/", fields)
    me.refresh_from_db()
    assert me.check_password(NEW)
    assert [device.get("/account/").status_code for device in (client, other)] == [200, 302]


def test_a_picture_stays_until_it_is_replaced_or_removed(client, me):
    def save(**fields):
        response = client.post("/account/", fields)
        me.refresh_from_db()
        return response

    save(nickname="Ada", avatar=picture())
    first = bytes(me.avatar)
    assert "not a JPEG" in errors(save(nickname="Eve", avatar=picture(b"<svg></svg>")))
    assert me.nickname == "Ada"
    save(nickname="Tom")
    assert (me.nickname, bytes(me.avatar)) == ("Tom", first)
    save(remove_avatar="on")
    assert me.avatar is None


def test_finding_a_topic_keeps_the_ticks_and_saves_nothing(client, me):
    fields = {"topics": ["category:sport", "no-such-topic"], "name": "otieno"}
    response = client.post("/account/topics/", fields | {"find": ""})
    assert list(ticked(response)) == ["Sport"]
    me.refresh_from_db()
    assert me.topics == []
    page = html.fromstring(response.content.decode())
    (grace,) = page.xpath("//label[span='Grace Otieno']/input/@value")
    client.post("/account/topics/", {"topics": [*fields["topics"], grace]})
    assert ticked(client.get("/account/topics/")) == {
        "Sport": "category:sport",
        "Grace Otieno": grace,
    }


def test_a_reader_exports_their_own_data_and_then_deletes_it(client, me, new_account, workspace):
    client.force_login(other := new_account())
    client.get("/articles/final/")
    client.force_login(me)
    client.get("/articles/chief/")
    export = client.get("/account/data/export/")
    assert export["Content-Disposition"].startswith("attachment")
    assert [click["article_id"] for click in export.json()["clicks"]] == ["chief"]
    assert me.password not in export.content.decode()

    assert "not your password" in errors(client.post("/account/data/", {"password": "wrong"}))
    assert client.post("/account/data/", {"password": PASSWORD}).url == "/"
    assert not type(me).objects.filter(pk=me.pk).exists()
    assert workspace.articles.reader_data(me.reader_id)["clicks"] == []
    assert workspace.articles.reader_data(other.reader_id)["history"] == ["final"]
