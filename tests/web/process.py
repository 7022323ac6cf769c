"""`newskg serve` as a process of its own, as people run it."""

import os
import subprocess
import sys
from contextlib import contextmanager

import requests

PATIENCE = 120


def _command(workspace, *arguments):
    return [sys.executable, "-m", "newskg", "--workspace", str(workspace), *arguments]


def newskg(workspace, *arguments, typed=""):
    command = _command(workspace, *arguments)
    return subprocess.run(command, input=typed, capture_output=True, text=True)


class Server:
    def __init__(self, process, key, log):
        self.process, self.key, self.log = process, key, log
        self.url = process.stdout.readline().strip()
        assert self.url, log.read_text()

    def api(self, method, path, **options):
        headers = {"Authorization": f"Bearer {self.key}"}
        url = f"{self.url}/api/v1{path}"
        return requests.request(method, url, headers=headers, timeout=PATIENCE, **options)

    def health(self):
        return requests.get(f"{self.url}/healthz", timeout=PATIENCE)

    def log_in(self, name, password, **headers):
        """The answer to the site's form."""
        token = "t" * 32
        return requests.post(
            f"{self.url}/login/",
            data={"username": name, "password": password, "csrfmiddlewaretoken": token},
            cookies={"csrftoken": token},
            headers=headers,
            allow_redirects=False,
            timeout=PATIENCE,
        )


@contextmanager
def serve(workspace, key, *options, **environment):
    command, env = (
        _command(workspace, "serve", "--port", "0", *options),
        os.environ | environment,
    )
    log = workspace.parent / "server.log"
    with (
        log.open("a") as errors,
        subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=errors, text=True) as it,
    ):
        try:
            yield Server(it, key, log)
        finally:
            it.terminate()
