"""The README and the manual: every example is run, or says why not, and every link leads on."""

import re
import shutil
import tomllib
from collections import defaultdict
from contextlib import contextmanager
from functools import cache

import pytest
import typer

from cypher.opening import StorePool
from newsdata.settings import Settings, setting_names
from newskg import stores
from newskg.cli import PACKAGES
from newskg.cli.app import app
from tests.newskg.manual.blocks import (
    PAGES,
    ROOT,
    Block,
    assert_shows,
    blocks_of,
    name_of,
    prose_of,
)
from tests.newskg.manual.checks import RUN, check
from tests.newskg.manual.running import Reading, prepare
from tests.newskg.manual.shell import Shell

DOCS = ROOT / "docs"
FOLDERS = "|".join((*PACKAGES, "benchmarks", "docs", "notebooks", "tests", r"\.ci"))
RUNNING = [p for p in PAGES if any(b.language in RUN and not b.detail for b in blocks_of(p))]

every_page = pytest.mark.parametrize("page", PAGES, ids=name_of)


@contextmanager
def at(block):
    try:
        yield
    except Exception as error:
        error.add_note(f"In the block at {block.place}:\n{block.code}")
        raise


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    prepare(folder := tmp_path_factory.mktemp("manual"))
    return folder


@pytest.fixture
def kept_stores(monkeypatch):
    """Java starts once for each of a page's workspaces, as in a server, and not for each query."""
    pools = defaultdict(lambda: StorePool(2, 0, 60))

    def lend(workspace, settings):
        return pools[workspace.absolute()].lend(workspace.absolute(), settings)

    monkeypatch.setattr(stores, "open_store", lend)
    yield
    for pool in pools.values():
        pool.close()


@every_page
def test_each_block_is_valid_and_is_run_or_says_why_not(page):
    for block in blocks_of(page):
        with at(block):
            check(block)


@pytest.mark.usefixtures("run", "kept_stores")
@pytest.mark.parametrize("page", RUNNING, ids=name_of)
def test_the_examples_run_and_print_what_is_shown(page, prepared, tmp_path, request):
    @cache
    def demo():
        return shutil.copytree(request.getfixturevalue("demo_once")[0], tmp_path / "demo")

    with Shell(tmp_path / "shell") as shell:
        folder = shutil.copytree(prepared, tmp_path / "page", symlinks=True)
        reading = Reading(folder, shell, demo)
        for block in blocks_of(page):
            with at(block):
                reading.run(block)


@pytest.mark.parametrize(
    ("language", "code", "mark", "cause"),
    [
        ("", "a -> b", "", "Name the block's language"),
        ("nginx", "listen 80;", "", "Say why"),
        ("text", "$ newskg status", "", "belong in an sh"),
        ("toml", "[graph]\nstor = 1", "", "valid neither"),
        ("sh", "newskg status", "not run", "with a colon"),
        ("sh", "newskg bild", "not run: slow", "names no command"),
        ("sh", "torchrun -m newskg train \\\n  nrms --logs a", "not run: slow", "No such option"),
        ("sh", "KEY=$(newskg create-key)", "not run: slow", "Missing"),
        ("sh", "newskg neo4j stop now", "not run: slow", "extra argument"),
        ("sh", "newskg status --format xml", "not run: slow", "not one of"),
    ],
)
def test_a_wrong_block_is_caught(language, code, mark, cause):
    with pytest.raises(Exception, match=cause):
        check(Block("page:1", language, code, *mark.partition(": ")[::2]))


def test_a_failing_command_or_other_output_is_caught(run, tmp_path):
    with Shell(tmp_path / "shell") as shell, pytest.raises(AssertionError, match="no such file"):
        shell.run("newskg ingest absent.csv | cat\necho done", tmp_path)
    with pytest.raises(AssertionError, match="The page shows"):
        assert_shows("Ada Quill ... Norvik", "Ada Quill leads Norvik Marine")


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    prose = re.sub(r"`[^`]*`", "", prose_of(page))
    for link in re.findall(r"(?:\]\(|src=\")(?!https?:)([^)\"]+)", prose):
        name, _, anchor = link.partition("#")
        yield (page.parent / name).resolve() if name else page, anchor


@every_page
def test_links_and_images_lead_somewhere(page):
    broken = [
        f"{target.name}#{anchor}"
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert not broken


@every_page
def test_the_files_and_modules_that_a_page_names_exist(page):
    text = page.read_text(encoding="utf-8")
    paths = re.findall(rf"[`\s]((?:{FOLDERS})/[\w./-]*[\w/])(?=[`\s])", text)
    modules = re.findall(rf"python -m ((?:{FOLDERS})\.[\w.]+)", text)
    for module in (name.replace(".", "/") for name in modules):
        paths.append(f"{module}/__main__.py" if (ROOT / module).is_dir() else f"{module}.py")
    written = [block.detail for block in blocks_of(page) if block.mark == "file"]
    # NAME stands for any name.
    own = [path for path in paths if "NAME" not in path and path not in written]
    assert not [path for path in own if not (ROOT / path).exists()]


def test_the_index_lists_every_page_and_each_picture_is_shown():
    listed = {target for target, _ in links(DOCS / "README.md")}
    assert set(DOCS.glob("*.md")) - listed == {DOCS / "README.md"}
    shown = {target for page in PAGES for target, _ in links(page)}
    assert not set((DOCS / "images").iterdir()) - shown


def test_every_command_is_documented():
    documented = re.findall(r"^\| `newskg ([\w-]+)", prose_of(DOCS / "commands.md"), re.MULTILINE)
    assert set(documented) == set(typer.main.get_command(app).commands)


def test_the_documented_settings_are_all_there_with_their_defaults():
    text = next(b.code for b in blocks_of(DOCS / "workspace.md") if b.language == "toml")
    assert Settings.model_validate(tomllib.loads(text)) == Settings()
    keys = re.findall(r"^(?:# )?(\w+) = ", text, re.MULTILINE)
    assert sorted(keys) == sorted(name.rpartition(".")[2] for name in setting_names())
