"""A web server on loopback that answers as a test tells it to."""

import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Site(ThreadingHTTPServer):
    """`pages` maps a path to its answer, or to a list of answers, of which the last repeats.

    An answer is a body, `(status, headers)`, `(status, headers, body)`, or a function that takes
    the request and gives one of those, or writes to it and gives None.
    """

    scheme = "http"

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.pages, self.requests = {}, []
        self.closing = threading.Event()

    def url(self, path="/", login=""):
        return f"{self.scheme}://{login}{'@' * bool(login)}127.0.0.1:{self.server_port}{path}"

    @property
    def asked(self):
        return [request.path for request in self.requests]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self)
        answer = self.server.pages.get(self.path.partition("?")[0], (404, {}))
        if isinstance(answer, list):
            answer = answer.pop(0) if len(answer) > 1 else answer[0]
        with suppress(ConnectionError):
            if (answer := answer(self) if callable(answer) else answer) is not None:
                self.send(*(answer if isinstance(answer, tuple) else (200, {}, answer)))

    def send(self, status, headers, body=b""):
        body = body.encode() if isinstance(body, str) else body
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@contextmanager
def site(tls=None):
    with Site() as server:
        if tls:
            server.scheme, server.socket = "https", tls.wrap_socket(server.socket, server_side=True)
        thread = threading.Thread(target=server.serve_forever, args=(0.005,))
        thread.start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
            thread.join()
