"""Real bash for a page's blocks, in which `newskg` is this process and few other programs exist."""

import json
import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack, chdir, redirect_stderr, redirect_stdout
from pathlib import Path
from unittest.mock import patch

from newskg.cli import main
from tests.web.process import serve

# So that an example which installs, downloads or starts something fails instead.
PROGRAMS = "cat cp curl grep gzip head ls mkdir mv rm sqlite3 tar"
ADDRESS = "http://127.0.0.1:8000"
# Django is set up once in a process, for one workspace.
APART = {"create-admin", "create-key", "list-keys", "revoke-key"}


class Shell(ExitStack):
    """Variables last from one block to the next, and a server until the page ends."""

    def __init__(self, scratch: Path) -> None:
        super().__init__()
        self._scratch, self._address = scratch, None
        (programs := scratch / "bin").mkdir(parents=True)
        for name in filter(shutil.which, PROGRAMS.split()):
            (programs / name).symlink_to(shutil.which(name))
        ours = {
            "newskg": ["-IS", str(Path(__file__).with_name("relay.py"))],
            "pytest": ["-m", "pytest"],
        }
        for name, arguments in ours.items():
            script = f'#!/bin/sh\nexec {shlex.join([sys.executable, *arguments])} "$@"\n'
            (programs / name).write_text(script)
            (programs / name).chmod(0o755)
        self.programs, self._variables = programs, scratch / "variables"
        self._variables.write_text(f"export PATH={shlex.quote(str(programs))} no_proxy=127.0.0.1\n")

    def run(self, code: str, folder: Path) -> str:
        """What the commands print. Any that fails ends them, as does an answer of 400 or more."""
        elsewhere = re.search(r"\w+://\S+", code.replace(ADDRESS, ""))
        assert not elsewhere, f"An example that is run may not name {elsewhere[0]}."
        if ADDRESS in code:
            assert self._address, "Run `newskg serve` in an earlier block."
            code = code.replace(ADDRESS, self._address)
        saved = shlex.quote(str(self._variables))
        script = f"""source {saved}; set -eao pipefail
curl() {{ command curl --fail-with-body --no-progress-meter "$@"; }}
{code}
export -n RELAY PWD; export -p >{saved}"""
        out, err = self._scratch / "out", self._scratch / "err"
        ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with ours, out.open("w") as stdout, err.open("w") as stderr:
            with theirs:
                bash = subprocess.Popen(
                    ["bash", "-c", script],
                    cwd=folder,
                    env=os.environ | {"RELAY": str(theirs.fileno())},
                    stdin=subprocess.DEVNULL,
                    stdout=stdout,
                    stderr=stderr,
                    pass_fds=[theirs.fileno()],
                )
            # It ends when bash and all that it started have.
            while (message := socket.recv_fds(ours, 2**20, 3))[0]:
                ours.send(b"%d" % self._newskg(*json.loads(message[0]), message[1]))
        printed = out.read_text(encoding="utf-8")
        assert bash.wait() == 0, printed + err.read_text(encoding="utf-8")
        return printed

    def _newskg(self, arguments: list[str], folder: str, variables: dict, streams: list) -> int:
        with ExitStack() as stack:
            stdin, stdout, stderr = (
                stack.enter_context(os.fdopen(stream, mode, encoding="utf-8"))
                for stream, mode in zip(streams, "rww", strict=True)
            )
            stack.enter_context(chdir(folder))
            variables |= {"PATH": os.environ["PATH"]}
            stack.enter_context(patch.dict(os.environ, variables, clear=True))
            if arguments == ["serve"]:
                workspace = Path(os.environ.get("NEWSKG_WORKSPACE", "workspace")).absolute()
                self._address = self.enter_context(serve(workspace, key=None)).url
                # It took a free port, where the pages have the default.
                print(self._address.rpartition(":")[0] + ":8000", file=stdout)
                return 0
            assert not {"serve", "neo4j", "--ray"} & {*arguments}, "It would outlast the page."
            if APART & {*arguments}:
                command = [sys.executable, "-m", "newskg", *arguments]
                return subprocess.call(command, stdin=stdin, stdout=stdout, stderr=stderr)
            stack.enter_context(patch("sys.stdin", stdin))
            try:
                with redirect_stdout(stdout), redirect_stderr(stderr):
                    main(arguments)
            except SystemExit as stopped:
                if isinstance(stopped.code, str):
                    print(stopped.code, file=stderr)
                return int(bool(stopped.code))
            return 0
