"""What an install says about the system, and scripts that share a name with a package."""

import subprocess
import sys

import pytest

from check_platform import problem


@pytest.mark.parametrize(
    ("system", "cause"),
    [
        (((3, 11), "Linux", "x86_64", "2.34"), None),
        (((3, 13), "Linux", "aarch64", "2.40"), None),
        (((3, 12), "Darwin", "arm64", "14.0"), None),
        (((3, 10), "Linux", "x86_64", "2.36"), "Python 3.10"),
        (((3, 14), "Linux", "x86_64", "2.36"), "Python 3.14"),
        (((3, 12), "Linux", "x86_64", "2.31"), "glibc 2.31"),
        (((3, 12), "Linux", "x86_64", ""), "no glibc"),
        (((3, 12), "Darwin", "x86_64", "15.1"), "Intel Mac"),
        (((3, 12), "Darwin", "arm64", "13.6"), "macOS 13.6"),
    ],
)
def test_a_system_that_lacks_a_wheel_is_told_why(system, cause):
    found = problem(*system)
    assert cause in found if cause else found is None


def python(script):
    return subprocess.run([sys.executable, script], capture_output=True, text=True)


def test_a_script_may_have_the_name_of_one_of_the_packages(workspace, tmp_path):
    (tmp_path / "helpers.py").write_text("QUERY = 'MATCH (a:Article) RETURN count(a) AS n'")
    for name in ("recommend", "cypher", "encoders"):
        (tmp_path / f"{name}.py").write_text(
            "from newskg import Workspace\n"
            "from helpers import QUERY\n"
            "import encoders, recommend.dataset\n"
            f"print(Workspace({str(workspace.path)!r}).graph.query(QUERY)[0]['n'])\n"
        )
    done = python(tmp_path / "recommend.py")
    assert done.stdout == "6\n", done.stderr


def test_a_module_that_was_imported_under_such_a_name_is_named(tmp_path):
    (tmp_path / "cypher.py").write_text("from newskg import Workspace")
    (tmp_path / "main.py").write_text("import cypher")
    message = python(tmp_path / "main.py").stderr.splitlines()[-1]
    assert str(tmp_path / "cypher.py") in message
    assert "Rename it" in message
