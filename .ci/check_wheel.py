"""Build the wheel, install it outside the checkout, and use it as a new user would.

The tests run the checkout, so they cannot notice a file that the wheel leaves out. The new
environment borrows the dependencies of the one that runs this script, so only the build backend is
downloaded. Run it by `make check-wheel`.
"""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urljoin
from urllib.request import ProxyHandler, build_opener
from zipfile import ZipFile

ROOT = Path(__file__).resolve().parent.parent
# Not read from the build's settings, since those are what is being checked.
PACKAGES = ("newskg", "recommend", "encoders", "kg_build", "cypher", "newsdata")
PAGES = ("/", "/articles/a1/", "/explore/", "/login/")
QUERY = "MATCH (p:Person)-[:LEADS]->(:Entity {name: 'Norvik'}) RETURN p.name"
# These would lead to the checkout, or to the developer's own workspace and databases.
UNWANTED_VARIABLES = ("PYTHONPATH", "NEWSKG_WORKSPACE", "NEWSKG_DATABASE_URL", "NEO4J_URI")


def require(condition: object, problem: str) -> None:
    if not condition:
        sys.exit(f"The wheel is broken: {problem}")


def run(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    require(done.returncode == 0, f"`{' '.join(map(str, command))}` failed:\n{done.stderr}")
    return done.stdout


def build_wheel(folder: Path) -> Path:
    run(sys.executable, "-m", "uv", "build", "--wheel", "--out-dir", folder, ROOT)
    (wheel,) = folder.glob("*.whl")
    return wheel


def check_contents(wheel: Path) -> None:
    """A short run reads only some of the templates and queries, so compare the lists of files."""
    sources = {
        path.relative_to(ROOT).as_posix()
        for package in PACKAGES
        for path in (ROOT / package).rglob("[!.]*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    with ZipFile(wheel) as archive:
        missing = sorted(sources - set(archive.namelist()))
    require(not missing, f"it lacks {', '.join(missing)}. See pyproject.toml and .gitignore.")


def install(wheel: Path, environment: Path) -> None:
    venv.create(environment, symlinks=True)
    python = environment / "bin" / "python"
    run(sys.executable, "-m", "uv", "pip", "install", "--python", python, "--no-deps", wheel)
    (site_packages,) = environment.glob("lib/python*/site-packages")
    # Python does not read the .pth files in a folder that is added this way. So the editable
    # install of the checkout, which is such a file, stays out.
    borrowed = {sysconfig.get_path("purelib"), sysconfig.get_path("platlib")}
    (site_packages / "dependencies.pth").write_text("\n".join(borrowed), encoding="utf-8")
    for package in PACKAGES:
        script = f"from importlib.util import find_spec; print(find_spec('{package}').origin)"
        origin = Path(run(python, "-c", script).strip())
        require(origin.is_relative_to(site_packages), f"{package} is imported from {origin}.")


def check_commands(newskg: Path) -> None:
    run(newskg, "ingest", "sample/articles.csv", "sample/clicks.csv")
    run(newskg, "build")
    require("Ada Quill" in run(newskg, "query", QUERY), "the query does not find Ada Quill.")
    run(newskg, "train", "usercf", "--config", "paper")
    run(newskg, "export", "graph", "--output", "graph.html")
    require("Ada Quill" in Path("graph.html").read_text("utf-8"), "the exported page is empty.")


def fetch(address: str) -> str:
    try:
        # The server is on this machine, so no proxy may be asked.
        with build_opener(ProxyHandler({})).open(address, timeout=120) as response:
            return response.read().decode(errors="replace")
    except OSError as error:
        sys.exit(f"The wheel is broken: {address} gives {error}.")


def check_site(newskg: Path) -> None:
    command = (newskg, "serve", "--port", "0", "--no-build")
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            site = server.stdout.readline().strip()
            require(site, "`newskg serve` did not start.")
            pages = "".join(fetch(urljoin(site, page)) for page in PAGES)
            require("Norvik" in pages, "the site shows no article.")
            static_files = set(re.findall(r'(?:href|src)="(/static/[^"]+)"', pages))
            require(static_files, "the site's pages name no static file.")
            for path in sorted(static_files):
                fetch(urljoin(site, path))
        finally:
            server.terminate()


def main() -> None:
    for name in UNWANTED_VARIABLES:
        os.environ.pop(name, None)
    with TemporaryDirectory() as temporary:
        folder = Path(temporary).resolve()
        os.chdir(folder)
        wheel = build_wheel(folder)
        check_contents(wheel)
        install(wheel, folder / "environment")
        shutil.copytree(ROOT / "docs" / "sample", "sample")
        # The sentence encoder would need a model hub.
        Path("workspace").mkdir()
        Path("workspace/newskg.toml").write_text('[models]\nsentence_encoder = "none"\n', "utf-8")
        newskg = folder / "environment" / "bin" / "newskg"
        check_commands(newskg)
        check_site(newskg)
    print(f"{wheel.name} holds every file of its packages, and runs outside the checkout.")


if __name__ == "__main__":
    main()
