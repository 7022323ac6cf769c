"""A table's language is guessed where nobody has stated it."""

from newsdata.settings import write_setting
from newskg import Workspace

TITLES = {
    "Der Stadtrat hat am Montag über die neue Brücke abgestimmt": "de",
    "Hochwasser bei Passau geht zurück": "de",
    "Le conseil municipal a voté lundi pour un nouveau pont": "fr",
    "Crue de la Loire à Tours": "fr",
    "The council voted for the new bridge": "en",
    "José Núñez wins in São Paulo": "en",
    "Bridge opens": "en",
}


def ingested(workspace, titles, language=None):
    path = workspace.path.parent / "a.csv"
    rows = "".join(f"{n},{title},{language or ''}\n" for n, title in enumerate(titles))
    path.write_text("id,title,lang\n" + rows, encoding="utf-8")
    assert workspace.articles.ingest(path).problems == []
    return [a.language for a in workspace.articles.many(map(str, range(len(titles))))]


def test_each_row_gets_its_own_language(tmp_path):
    assert ingested(Workspace(tmp_path / "news"), TITLES) == [*TITLES.values()]


def test_a_guess_replaces_no_language_that_this_file_or_an_earlier_one_states(tmp_path):
    workspace, german = Workspace(tmp_path / "news"), [*TITLES][:1]
    assert ingested(workspace, german, "en") == ingested(workspace, german) == ["en"]


def test_english_is_told_from_the_workspaces_own_language(tmp_path):
    workspace = Workspace(tmp_path / "news")
    workspace.storage.create()
    write_setting(workspace.path, "language", "de")
    titles = ["The council voted for the new bridge", "Bahnstreik"]
    assert ingested(Workspace(workspace.path), titles) == ["en", "de"]
