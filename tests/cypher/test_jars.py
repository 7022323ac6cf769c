"""Fetching the jars, from a repository that the test serves itself."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from cypher.neo4j import private_server
from newsdata.errors import NewskgError


class ErrorPage(SimpleHTTPRequestHandler):
    def __init__(self, *arguments, status):
        self.status = status
        super().__init__(*arguments)

    def do_GET(self):
        self.send_response(self.status)
        self.end_headers()
        self.wfile.write(b"<Error>Sign in to this network</Error>")


@pytest.mark.parametrize(("status", "message"), [(200, "is not the file"), (409, "fetch.*409")])
def test_a_wrong_download_is_explained_and_not_kept(tmp_path, monkeypatch, status, message):
    monkeypatch.setenv("NEWSKG_CACHE", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(ErrorPage, status=status)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(private_server, "MAVEN_CENTRAL_URL", address)
        with pytest.raises(NewskgError, match=message):
            private_server.neo4j_jars()
        server.shutdown()
    assert [path.name for path in tmp_path.glob("*/*") if path.name != "lock"] == []
