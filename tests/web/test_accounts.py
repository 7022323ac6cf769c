from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import pytest
import requests
from django.core.exceptions import ValidationError
from django.core.files.base import ContentFile
from PIL import Image

from newsdata.errors import NewskgError
from newskg.web.accounts.avatars import checked_avatar
from tests.web.conftest import PASSWORD


@pytest.fixture
def try_password(served):
    from django.contrib.auth import authenticate
    from django.test import RequestFactory

    from newskg.web.accounts.throttling import Throttled

    def try_password(name, password, address="192.0.2.1"):
        request = RequestFactory().post("/", REMOTE_ADDR=address)
        try:
            return "in" if authenticate(request, username=name, password=password) else "wrong"
        except Throttled:
            return "throttled"

    return try_password


def test_guesses_lock_out_the_guesser_and_not_the_owner(try_password, reader):
    assert [try_password(reader.username, "guess") for _ in range(5)] == ["wrong"] * 5
    assert try_password(reader.username.upper(), PASSWORD) == "throttled"
    assert try_password(reader.username, PASSWORD, "192.0.2.2") == "in"


def test_guesses_at_the_same_moment_are_all_counted(try_password, reader):
    with ThreadPoolExecutor(8) as pool:
        outcomes = list(pool.map(lambda _: try_password(reader.username, "guess"), range(24)))
    assert outcomes.count("wrong") == 5


@pytest.mark.parametrize(
    ("name", "address", "allowed"),
    [("ada", "192.0.2.{}", 50), ("ada{}", "192.0.2.1", 100), ("ada", "2001:db8::{}", 5)],
    ids=["many addresses", "many names", "one IPv6 network"],
)
def test_spreading_guesses_does_not_escape_the_limit(try_password, name, address, allowed):
    outcomes = [try_password(name.format(n), "guess", address.format(n)) for n in range(101)]
    assert outcomes.count("wrong") == allowed


def test_right_passwords_use_up_no_limit(try_password, reader):
    assert {try_password(reader.username, PASSWORD) for _ in range(101)} == {"in"}


def test_a_key_is_stored_only_as_a_hash_and_stops_when_revoked(api, workspace):
    from newskg.web.accounts.access import create_key, revoke_key

    key = create_key("short-lived")
    assert api("GET", "/topics", key=key).ok
    assert not any(key.encode() in file.read_bytes() for file in (workspace.path / "web").iterdir())
    with pytest.raises(NewskgError, match="already a key named"):
        create_key("short-lived")
    revoke_key("short-lived")
    assert api("GET", "/topics", key=key).status_code == 401


def test_an_admin_needs_a_good_password_and_takes_over_nobody_unasked(reader, client):
    from newskg.web.accounts.access import create_admin

    with pytest.raises(NewskgError, match="too common") as refusal:
        create_admin("chief", "qwertyuiop")
    assert "qwertyuiop" not in str(refusal.value)
    with pytest.raises(NewskgError, match="--reset"):
        create_admin(reader.username, "another long phrase")
    client.force_login(reader)
    assert create_admin(reader.username, "another long phrase", reset=True).is_staff
    assert not client.get("/avatar.webp").wsgi_request.user.is_authenticated


def picture(kind, size=(300, 200), mode="RGB", **options):
    file = BytesIO()
    Image.new(mode, size).save(file, kind, **options)
    return file.getvalue()


def test_a_picture_is_drawn_anew_without_what_it_carried():
    exif = Image.Exif()
    exif[0x010E] = "taken at home"
    avatar = checked_avatar(ContentFile(picture("JPEG", exif=exif) + b"<script>"))
    assert Image.open(BytesIO(avatar)).size == (192, 192)
    assert b"taken at home" not in avatar
    assert b"<script>" not in avatar


UPLOADS = {
    "SVG": (lambda: b"<svg xmlns='http://www.w3.org/2000/svg'/>", "not a JPEG"),
    "cut short": (lambda: picture("PNG")[:60], "not a JPEG"),
    "many pixels": (lambda: picture("PNG", (7_100, 7_100), "1"), "50 megapixels"),
    "many bytes": (lambda: picture("PNG") + bytes(6 * 2**20), "6 MB"),
}


@pytest.mark.parametrize(("upload", "cause"), UPLOADS.values(), ids=UPLOADS)
def test_what_is_no_sound_picture_is_refused(upload, cause):
    with pytest.raises(ValidationError, match=cause):
        checked_avatar(ContentFile(upload()))


def test_a_picture_is_shown_only_to_its_owner(client, new_account):
    owner = new_account(avatar=b"mine")
    assert client.get(owner.avatar_url).status_code == 404
    client.force_login(new_account(avatar=b"theirs"))
    assert client.get(owner.avatar_url).content == b"theirs"


def test_a_form_without_its_token_is_refused(served, reader):
    form = {"username": reader.username, "password": PASSWORD}
    assert requests.post(f"{served}/login/", data=form, timeout=60).status_code == 403


def test_the_migrations_make_the_models_tables(served):
    from django.core.management import call_command

    call_command("makemigrations", "accounts", check=True, dry_run=True)
