"""Requests go only to servers that these tests start. Other addresses are judged, not visited."""

import gzip
import io
import ssl
from email.utils import formatdate
from time import time
from types import SimpleNamespace

import pytest
import trustme

from newsdata.fetching import client, connection
from newsdata.fetching.client import Client, retry_after
from newsdata.fetching.connection import NOWHERE, Peer, is_public, may_reach
from newsdata.fetching.secrets import redact_url
from newsdata.fetching.urls import FetchError, absolute_url, parse_url, without_credentials
from newsdata.readers.locations import display_name
from tests.newsdata.sites import site


@pytest.fixture
def server():
    with site() as running:
        yield running


@pytest.fixture(autouse=True)
def slept(monkeypatch):
    """The pauses that were taken, on a clock that only they move."""
    pauses = []

    def sleep(seconds):
        pauses.extend([seconds] * (seconds > 0))

    clock = SimpleNamespace(sleep=sleep, monotonic=lambda: sum(pauses), time=time)
    monkeypatch.setattr(client, "time", clock)
    return pauses


def get(url, limit=1_000, robot=False):
    Client(robot=robot).get(url, body := io.BytesIO(), limit)
    return body.getvalue()


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "127.9.9.9", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1"),
        *("169.254.1.1", "100.64.0.1", "192.0.0.8", "198.18.0.1", "224.0.0.1", "255.255.255.255"),
        *("::", "::1", "fe80::1", "fd00::1", "ff0e::1", "fec0::1", "::127.0.0.1"),
        *("::ffff:10.0.0.1", "64:ff9b::10.0.0.1", "2002:a00:1::", "2001::1"),
    ],
)
def test_special_ranges_are_not_public(address):
    assert not is_public(address)


def test_a_document_leads_to_public_addresses_and_its_own_server_alone():
    own = Peer("intranet", "10.0.0.5", 80)
    for address in ("93.184.215.14", "2606:2800::1", "::ffff:93.184.215.14"):
        assert may_reach(Peer("example.org", address, 443), NOWHERE)
    assert may_reach(Peer("intranet", "10.0.0.5", 443), own)
    assert not may_reach(own, NOWHERE)
    assert not may_reach(Peer("intranet", "10.0.0.5", 6379), own)
    assert not may_reach(Peer("other", "10.0.0.5", 80), own)
    # A public name that resolves to a private address the second time.
    assert not may_reach(Peer("a.example", "10.0.0.5", 80), Peer("a.example", "93.184.215.14", 80))


@pytest.mark.parametrize("link", ["file:///etc/hosts", "javascript:x", "ftp://a/", "http://[", ""])
def test_only_web_links_count(link):
    assert absolute_url(link, "https://example.org/feed") is None


def test_a_redirect_may_stay_on_its_server_and_reaches_no_other_private_one(server, tmp_path):
    (tmp_path / "secret").write_text("secret")
    with site() as other:
        server.pages |= {
            "/moved": (301, {"Location": "here"}),
            "/here": "text",
            "/away": (302, {"Location": other.url()}),
            "/number": (302, {"Location": f"http://2130706433:{other.server_port}/"}),
            "/file": (302, {"Location": (tmp_path / "secret").as_uri()}),
            "/loop": (302, {"Location": "/loop"}),
        }
        assert get(server.url("/moved")) == b"text"
        causes = {"/away": "private", "/number": "private", "/file": "not an http", "/loop": "10 t"}
        for path, cause in causes.items():
            with pytest.raises(FetchError, match=cause):
                get(server.url(path))
        assert other.requests == []


def test_a_download_that_answers_409_says_so_at_once(server, reading):
    server.pages["/MINDsmall_train.zip"] = 409, {}, "<Error>PublicAccessNotPermitted</Error>"
    assert "answered 409 Conflict" in reading(server.url("/MINDsmall_train.zip")).cause
    assert len(server.requests) == 1


@pytest.mark.parametrize("status", [503, 507, 522, 999])
def test_any_servers_error_is_retried_a_bounded_number_of_times(server, slept, status):
    server.pages["/"] = status, {}
    with pytest.raises(FetchError, match=str(status)) as refused:
        get(server.url())
    assert (len(server.requests), slept, refused.value.transient) == (3, [1, 4], True)


def test_interim_answers_are_skipped_and_any_success_with_a_document_counts(server):
    def hinted(request):
        request.wfile.write(b"HTTP/1.1 102 Processing\r\n\r\n")
        request.wfile.write(b"HTTP/1.1 103 Early Hints\r\nLink: </a.css>; rel=preload\r\n\r\n")
        return "text"

    server.pages |= {"/hinted": hinted, "/cached": (203, {}, "text"), "/part": (206, {}, "te")}
    assert get(server.url("/hinted")) == get(server.url("/cached")) == b"text"
    with pytest.raises(FetchError, match="206"):
        get(server.url("/part"))


def test_a_short_retry_after_is_waited_for_and_a_long_one_is_handed_on(server, slept):
    server.pages["/"] = [(429, {"Retry-After": 7}), "text", (503, {"Retry-After": 3600})]
    assert (get(server.url()), slept) == (b"text", [7])
    with pytest.raises(FetchError) as refused:
        get(server.url())
    assert (refused.value.wait, len(server.requests), slept) == (3600, 3, [7])


def test_retry_after_may_be_a_date():
    assert 3000 < retry_after(formatdate(time() + 3600, usegmt=True)) <= 3600
    assert [retry_after(h) for h in ("soon", "-5", "9" * 400)] == [None, None, 7 * 86_400]


def silence(request):
    request.server.closing.wait()


def drip(request):
    request.send(200, {"Content-Length": None})
    while not request.server.closing.wait(0.01):
        request.wfile.write(b" ")


@pytest.mark.parametrize("answer", [silence, drip])
def test_a_silent_or_dripping_server_is_cut_off(server, monkeypatch, answer):
    monkeypatch.setattr(connection, "SECONDS", 0.05)
    server.pages["/"] = answer
    with pytest.raises(FetchError, match="timed out"):
        get(server.url())


@pytest.mark.parametrize(
    ("headers", "body", "cause"),
    [
        ({"Content-Length": 10**12}, b"", "larger than the limit"),
        ({"Content-Length": None}, b"a" * 1_001, "larger than the limit"),
        ({"Content-Encoding": "gzip"}, gzip.compress(b"a" * 1_001, mtime=0), "larger than the"),
        ({"Content-Length": 10}, b"short", "cut off"),
    ],
    ids=["declared", "undeclared", "packed", "short"],
)
def test_a_body_past_the_limit_or_cut_short_is_refused(server, headers, body, cause):
    server.pages["/"] = 200, headers, body
    with pytest.raises(FetchError, match=cause):
        get(server.url())


def test_robots_txt_is_obeyed_with_its_wildcards_and_delay(server, slept):
    rules = "User-agent: *\nDisallow: /\n\nUser-agent: newskg\nDisallow: /*.xml$\nCrawl-delay: 5"
    server.pages |= {"/robots.txt": rules, "/a": "text", "/old": (301, {"Location": "/a.xml"})}
    robot = Client(robot=True)
    robot.get(server.url("/a"), io.BytesIO(), 100)
    with pytest.raises(FetchError, match=r"robots\.txt does not allow"):
        robot.get(server.url("/old"), io.BytesIO(), 100)
    assert (server.asked, slept) == (["/robots.txt", "/a", "/old"], [5])


@pytest.mark.parametrize("answer", [(404, {}), (403, {}), (302, {"Location": "/robots.txt"})])
def test_no_robots_txt_allows_everything(server, answer):
    server.pages |= {"/robots.txt": answer, "/a": "text"}
    assert get(server.url("/a"), robot=True) == b"text"


@pytest.mark.parametrize("status", [429, 500, 501, 522])
def test_a_failing_robots_txt_allows_nothing(server, status):
    server.pages |= {"/robots.txt": (status, {}), "/a": "text"}
    with pytest.raises(FetchError, match=rf"robots\.txt: the server answered {status}"):
        get(server.url("/a"), robot=True)
    assert "/a" not in server.asked


def test_the_start_of_a_very_long_robots_txt_is_obeyed(server):
    server.pages["/robots.txt"] = "User-agent: *\nDisallow: /a\n" + f"#{'-' * 999}\n" * 2_000
    with pytest.raises(FetchError, match=r"robots\.txt does not allow"):
        get(server.url("/a"), robot=True)


def test_https_needs_a_trusted_certificate(tmp_path, monkeypatch):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setattr(connection, "_tls", connection._tls.__wrapped__)
    with site(tls) as server:
        server.pages["/"] = "text"
        with pytest.raises(FetchError, match="not trusted"):
            get(server.url())
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        assert get(server.url()) == b"text"


def test_a_login_is_sent_as_basic_authentication(server):
    server.pages["/"] = "text"
    get(server.url(login="Aladdin:open%20sesame"))
    # The example of RFC 7617.
    assert server.requests[0].headers["Authorization"] == "Basic QWxhZGRpbjpvcGVuIHNlc2FtZQ=="


@pytest.mark.parametrize(
    "url",
    [
        "https://desk:hunter2@example.org/feed",
        "https://desk:hunter2/x@example.org/feed",
        "https://desk:x@y#hunter2@example.org/feed",
        "https://desk:x@hunter2/y@example.org/feed",
        "https://desk:hunter2:8/@example.org/feed",
        "https://desk:hunter2]/x@example.org/feed",
        "https://hunter2@example.org/feed",
        "https://example.org/feed?page=2&api_key=hunter2",
        "https://example.org/feed?key=hunter2hunter2",
        "htps:/desk:hunter2@example.org/feed",
        "desk:hunter2@example.org/feed",
    ],
)
def test_no_password_is_shown_or_stored_even_from_a_mistyped_url(url):
    for text in (redact_url(url), display_name(url), without_credentials(url, url)):
        assert "hunter2" not in text
        assert "example.org/feed" in text


def test_an_at_sign_in_a_path_is_no_login():
    url = "https://example.org/feed/@desk?key=20240328-port"
    assert (without_credentials(url, ""), parse_url(url).authorization) == (url, None)


@pytest.mark.parametrize(
    ("path", "as_shown"),
    [
        ("/feeds/3f9a1c0e7b2d/world.rss", "/feeds/***/world.rss"),
        ("/f/123e4567-e89b-12d3-a456-426614174000.xml", "/f/***.xml"),
        ("/feeds/opensesame/rss.xml?subscriber=ada", "/feeds/***/rss.xml?***"),
        ("/feed.sesame", "/***"),
        ("/private/ZxQwErTyUiOpAsDfGhJkLm", "/private/***"),
        ("/token/opensesame/feed", "/token/***/feed"),
        ("/MINDsmall_train.zip", None),
        ("/2024/03/28/clicks20240328.csv.gz", None),
        ("/news/uk/top-stories.rss", None),
    ],
)
def test_only_common_words_of_a_path_are_shown(path, as_shown):
    site = "https://h1n1news.example.org"
    assert redact_url(site + path) == site + (as_shown or path)


def test_a_key_in_a_path_names_no_log(server, reading):
    server.pages["/3f9a1c0e7b2d.csv"] = "user_id,article_id,time\nu,a,2024-03-28\n"
    (name,) = reading(server.url("/3f9a1c0e7b2d.csv")).logs
    assert "3f9a1c" not in name
