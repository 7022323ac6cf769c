import re
import tomllib
from pathlib import Path

import typer

from newsdata.settings import Settings, setting_names, write_setting
from newskg import Workspace
from newskg.cli.app import app
from tests.newskg.stories import write_clicks, write_stories

ROOT = Path(__file__).parents[2]


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def block(name, language):
    return re.search(rf"```{language}\n(.*?)```", page(name), re.DOTALL)[1]


def test_every_command_is_documented():
    documented = set(re.findall(r"^\| `newskg ([\w-]+)", page("commands.md"), re.MULTILINE))
    assert documented == set(typer.main.get_command(app).commands)


def test_the_documented_settings_are_all_there_with_their_defaults():
    text = block("workspace.md", "toml")
    assert Settings.model_validate(tomllib.loads(text)) == Settings()
    keys = re.findall(r"^(?:# )?(\w+) = ", text, re.MULTILINE)
    assert sorted(keys) == sorted(name.rpartition(".")[2] for name in setting_names())


def test_links_between_pages_lead_somewhere():
    for path in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\(([\w./-]+)(?:#[\w-]+)?\)", path.read_text(encoding="utf-8")):
            assert (path.parent / target).exists(), f"{path.name} links to {target}"


def test_the_python_example_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_stories(tmp_path)
    write_clicks(tmp_path)
    Workspace("my-news").layout.create()
    write_setting(Path("my-news"), "models.sentence_encoder", "none")
    exec(block("commands.md", "python"), {})
    lines = capsys.readouterr().out.splitlines()
    assert any(line.startswith("Ada Quill leads Norvik") for line in lines)
    # That reader has read a2, a3 and a4.
    titles = {line.partition(" | ")[0] for line in lines[-3:]}
    assert titles == {"Norvik names a new chief", "=1+1", "Port reopens"}
