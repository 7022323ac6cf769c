"""The proxy and every server here are on loopback. No name is looked up outside the test."""

import io
import select
import socket
import ssl

import pytest
import trustme

from newsdata.fetching import client, connection
from newsdata.fetching.client import Client, Referrer
from newsdata.fetching.connection import NOWHERE
from newsdata.fetching.urls import FetchError
from tests.newsdata.sites import Handler, site

PUBLIC = "127.0.0.2"
NAMES = {"news.test": [PUBLIC], "intranet.test": ["127.0.0.3"], "both.test": [PUBLIC, "127.0.0.3"]}


class Proxy(Handler):
    """It answers plain requests itself, and tunnels to the port `behind` whatever was asked."""

    def do_CONNECT(self):
        self.server.requests.append(self)
        if "Proxy-Authorization" not in self.headers:
            self.send(407, {})
            return
        with socket.create_connection(("127.0.0.1", self.server.behind)) as far:
            self.send(200, {"Content-Length": None})
            other = {far: self.connection, self.connection: far}
            while data := (ready := select.select(list(other), [], [])[0][0]).recv(2**16):
                other[ready].sendall(data)


@pytest.fixture
def proxy(monkeypatch):
    resolve = socket.getaddrinfo

    def look_up(host, port, *more, **options):
        if not (found := [host] if host.startswith("127.") else NAMES.get(host)):
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return [entry for address in found for entry in resolve(address, port, *more, **options)]

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    monkeypatch.setattr(connection, "is_public", PUBLIC.__eq__)
    monkeypatch.setattr(client, "SECONDS_BEFORE_RETRIES", ())
    for name in ("no_proxy", "NO_PROXY", "http_proxy", "https_proxy"):
        monkeypatch.delenv(name, raising=False)
    with site() as running:
        running.RequestHandlerClass = Proxy
        for name in ("HTTP_PROXY", "HTTPS_PROXY"):
            monkeypatch.setenv(name, running.url("", "desk:hunter2"))
        yield running


def get(url, referrer=None):
    Client(robot=False).get(url, body := io.BytesIO(), 1_000, referrer=referrer)
    return body.getvalue()


def test_a_typed_url_goes_through_the_proxy_even_if_only_the_proxy_knows_its_host(proxy):
    proxy.pages |= {"http://unknown.test/old": (301, {"Location": "/a"})}
    proxy.pages |= {"http://unknown.test/a": "text"}
    assert get("http://unknown.test/old") == b"text"
    assert proxy.requests[0].headers["Proxy-Authorization"] == "Basic ZGVzazpodW50ZXIy"


def test_https_is_tunnelled_and_each_password_reaches_only_its_own_server(proxy, monkeypatch):
    authority, tls, trusting = (
        trustme.CA(),
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER),
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
    )
    authority.issue_cert("news.test").configure_cert(tls)
    authority.configure_trust(trusting)
    monkeypatch.setattr(connection, "_tls", lambda: trusting)
    with site(tls) as server:
        server.pages["/a"], proxy.behind = "text", server.server_port
        assert get("https://reader:sesame@news.test/a") == b"text"
    assert proxy.asked == ["news.test:443"]
    assert "Authorization" not in proxy.requests[0].headers
    assert "Proxy-Authorization" not in server.requests[0].headers


def test_no_proxy_names_the_hosts_that_are_reached_directly(proxy, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "example.org, 127.0.0.0/8")
    with site() as server:
        server.pages["/"] = "text"
        assert (get(server.url()), proxy.asked) == (b"text", [])


@pytest.mark.parametrize("host", ["intranet.test", "both.test", "unknown.test", "127.0.0.3"])
def test_the_proxy_is_never_asked_for_a_link_that_may_be_private(proxy, host):
    proxy.pages |= {"http://news.test/hop": (302, {"Location": f"https://{host}/"})}
    with pytest.raises(FetchError, match="private address"):
        get(f"http://{host}/", Referrer("http://news.test/feed", NOWHERE))
    with pytest.raises(FetchError, match="private address"):
        get("http://news.test/hop", Referrer("http://news.test/feed", NOWHERE))
    assert proxy.asked == ["http://news.test/hop"]


def test_a_proxys_refusal_or_a_wrong_setting_is_named_without_its_password(proxy, monkeypatch):
    causes = {
        f"127.0.0.1:{proxy.server_port}": "the proxy answered 407. Give its user",
        proxy.url("", "desk:hunter2").replace("http", "socks5"): "HTTPS_PROXY must look like",
        "http://desk:hunter2@unknown.test:3128": "the proxy http://unknown.test:3128 cannot be",
    }
    for setting, cause in causes.items():
        monkeypatch.setenv("HTTPS_PROXY", setting)
        with pytest.raises(FetchError, match=cause) as refused:
            get("https://news.test/")
        assert "hunter2" not in str(refused.value)
