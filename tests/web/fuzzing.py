"""schemathesis against a server of its own. The tests run a little of it; for a long run:

python -m tests.web.fuzzing EXAMPLES_FOR_EACH_CALL SEED
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from tests.web.newsroom import build_newsroom
from tests.web.process import newskg, serve

CHECKS = (
    *("not_a_server_error", "ignored_auth", "unsupported_method", "use_after_free"),
    *("status_code_conformance", "content_type_conformance", "response_schema_conformance"),
)


def fuzz(server, folder, examples, seed, phases):
    return subprocess.run(
        [
            *(sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/api/v1/openapi.json"),
            *("--header", f"Authorization: Bearer {server.key}", "--checks", ",".join(CHECKS)),
            *("--max-examples", str(examples), "--seed", str(seed), "--phases", phases),
            *("--request-timeout", "120", "--suppress-health-check", "all", "--no-shrink"),
        ],
        cwd=folder,
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        workspace = build_newsroom(Path(folder)).path
        key = newskg(workspace, "create-key", "fuzzing", "--scope", "edit").stdout.strip()
        with serve(workspace, key, "--no-build") as server:
            result = fuzz(server, folder, *sys.argv[1:], "examples,coverage,fuzzing,stateful")
        print(server.log.read_text())
    sys.exit(result.returncode)
