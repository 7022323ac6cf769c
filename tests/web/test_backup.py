"""Backing up a workspace that is in use, and restoring it."""

import shutil
import sqlite3
import zipfile
from contextlib import closing

import pytest
from filelock import FileLock

from kg_build.inputs import needs_build
from kg_build.record import last_record, mark_unfinished
from newsdata.errors import NewskgError
from newsdata.files import current_version, new_version
from newskg import Workspace, backup


@pytest.fixture
def own(pristine, tmp_path):
    return Workspace(shutil.copytree(pristine, tmp_path / "own"))


def restored_from(workspace, folder):
    workspace.backup(folder / "backup.zip")
    restored = Workspace(folder / "restored")
    restored.restore_backup(folder / "backup.zip")
    return restored


def test_a_served_workspace_comes_back_with_its_latest_click_and_its_accounts(
    workspace, api, reader, tmp_path
):
    click = {"type": "click", "user_id": "backed-up", "article_id": "deal"}
    assert api("POST", "/events", json=[click]).ok
    restored = restored_from(workspace, tmp_path)

    assert restored.articles.reader_data("backed-up")["history"] == ["deal"]
    assert restored.articles.reader_data("u3")["history"] == ["final", "coach"]
    assert restored.articles.table().equals(workspace.articles.table())
    for name in ("web/secret", "newskg.toml", "rules.toml"):
        assert (restored.path / name).read_bytes() == (workspace.path / name).read_bytes()
    with closing(sqlite3.connect(restored.path / "web" / "accounts.sqlite")) as accounts:
        assert (reader.username,) in accounts.execute("SELECT username FROM newskg_accounts")
    with closing(sqlite3.connect(restored.path / "catalogue.sqlite")) as catalogue:
        assert catalogue.execute("PRAGMA journal_mode").fetchone() == ("wal",)
    for path in (tmp_path / "backup.zip", restored.path, restored.path / "web" / "secret"):
        assert path.stat().st_mode & 0o077 == 0
    assert not list(workspace.path.glob(".*"))


def test_the_graph_and_the_live_model_work_with_no_build_or_training(own, tmp_path):
    for _ in range(2):
        own.models.train("usercf")
    own.models.promote("usercf", 1)
    restored = restored_from(own, tmp_path)
    assert not (restored.path / "cache").exists()
    assert not needs_build(restored.storage)
    title = "MATCH (a:Article {id: 'deal'}) RETURN a.title AS title"
    assert restored.graph.query(title) == [{"title": own.articles.get("deal").title}]
    assert [(card.version, card.live) for card in restored.models.versions()] == [(1, True)]
    assert restored.models.promote("usercf", 1), "This loads it, and checks its checksums."


def test_running_work_is_not_waited_for_and_its_unfinished_files_are_left_out(own, tmp_path):
    storage = own.storage
    mark_unfinished(storage)
    half = storage.graph_tables / "0123456789ab" / "entities.parquet"
    half.parent.mkdir()
    half.write_text("half")
    with (
        storage.lock("build"),
        storage.lock("training"),
        storage.catalogue.database.writing() as writing,
    ):
        writing.exec_driver_sql("UPDATE articles SET title = 'Not committed'")
        restored = restored_from(own, tmp_path)
        writing.rollback()
    assert not list(restored.path.rglob("0123456789ab"))
    assert "Not committed" not in restored.articles.table()["title"]
    assert needs_build(restored.storage), "The build must be taken up again."


def test_a_version_that_is_replaced_during_the_backup_is_not_taken_in_part(
    own, tmp_path, monkeypatch
):
    tables, link = own.storage.graph_tables, backup.os.link
    first = current_version(tables)
    files = sorted(path.name for path in first.glob("[!.]*"))

    def link_and_replace(source, target):
        link(source, target)
        if source.parent == first:
            with new_version(tables) as folder:
                shutil.copytree(first, folder, dirs_exist_ok=True)

    monkeypatch.setattr(backup.os, "link", link_and_replace)
    restored = restored_from(own, tmp_path).storage
    assert not first.exists()
    assert sorted(path.name for path in current_version(restored.graph_tables).iterdir()) == files
    assert not (restored.graph_tables / first.name).exists()
    assert last_record(restored) == last_record(own.storage)


def test_a_removal_cannot_finish_during_the_snapshot_and_stays_pending_in_the_backup(
    own, tmp_path, monkeypatch
):
    copy = backup._copy_sqlite

    def remove_and_copy(source, target):
        own.articles.remove_reader("u3", wait=False)
        with pytest.raises(TimeoutError):
            FileLock(own.path / "locks" / "removal.lock", blocking=False).acquire()
        copy(source, target)

    monkeypatch.setattr(backup, "_copy_sqlite", remove_and_copy)
    restored = restored_from(own, tmp_path)
    assert restored.articles.reader_data("u3")["history"] == []
    assert restored.storage.catalogue.removals.pending().readers == {"u3"}


def test_a_failed_backup_leaves_the_earlier_one(own, tmp_path, monkeypatch):
    own.backup(file := tmp_path / "out" / "backup.zip")
    earlier = file.read_bytes()

    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(zipfile.ZipFile, "write", full)
    with pytest.raises(NewskgError, match="Free some disk space"):
        own.backup(file)
    assert (list(file.parent.iterdir()), file.read_bytes()) == ([file], earlier)


@pytest.mark.parametrize(
    ("name", "cause"),
    [("a.tar", "must end in .zip"), ("own/a.zip", "inside"), ("mine.zip", "not an earlier backup")],
)
def test_a_wrong_destination_is_refused(own, tmp_path, name, cause):
    zipfile.ZipFile(tmp_path / "mine.zip", "w").close()
    with pytest.raises(NewskgError, match=cause):
        own.backup(tmp_path / name)


def test_a_restore_overwrites_nothing_and_takes_no_damaged_file(own, tmp_path):
    own.backup(file := tmp_path / "backup.zip")
    with pytest.raises(NewskgError, match="is not empty"):
        own.restore_backup(file)
    whole, new = file.read_bytes(), Workspace(tmp_path / "new")
    in_a_table = whole.index(b"PAR1")
    changed = whole[:in_a_table] + b"x" + whole[in_a_table + 1 :]
    cases = [(whole[:-100], "cut off"), (changed, "is damaged")]
    # In the zip's last entry: the version that it needs, its flags, its method, and its name.
    entry = whole.rindex(b"PK\x01\x02")
    for offset, byte in ((6, b"\xff"), (8, b"\x01"), (10, b"\x0c"), (46, b"\x00")):
        damaged = whole[: entry + offset] + byte + whole[entry + offset + 1 :]
        cases.append((damaged, "is damaged|not a file that"))
    for content, cause in cases:
        file.write_bytes(content)
        with pytest.raises(NewskgError, match=cause):
            new.restore_backup(file)
        assert not list(new.path.glob("*"))
