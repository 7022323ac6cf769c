"""The embedded store's spare copy: it is reused, but never while someone else has its files."""

import os

import pytest

from cypher.embedded import spare
from cypher.embedded.spare import next_version, prepare_spare
from newsdata.files import current_version, lock_folder

PAGE = spare.PAGE_BYTES


@pytest.fixture(autouse=True)
def _every_database_is_large(monkeypatch):
    monkeypatch.setattr(spare, "MIN_BYTES", 0)


def write(store, fresh=False, **files):
    """Load as a writer does: in place, and None deletes a file. Returns what it started from."""
    with next_version(store, None if fresh else current_version(store)) as version:
        (database := version / "database").mkdir(exist_ok=True)
        found = held(database)
        for name, content in files.items():
            (database / name).unlink() if content is None else (database / name).write_bytes(
                content
            )
    return found


def held(database):
    return {file.name: file.read_bytes() for file in database.iterdir()}


def current(store):
    return current_version(store) / "database"


@pytest.mark.parametrize("prepared", [True, False])
def test_two_databases_take_turns_and_each_starts_as_the_other_ended(tmp_path, prepared):
    write(tmp_path, grows=b"a" * PAGE, shrinks=b"b" * 3 * PAGE, goes=b"c")
    with (current(tmp_path) / "grows").open("rb") as first:
        second = {"grows": b"a" * PAGE + b"x", "shrinks": b"b" * PAGE + b"y", "comes": b"z"}
        write(tmp_path, goes=None, **second)
        if prepared:
            prepare_spare(tmp_path)
        assert write(tmp_path) == second
        assert os.path.samestat(os.fstat(first.fileno()), (current(tmp_path) / "grows").stat())


def test_a_query_and_a_backup_keep_the_version_that_they_began_with(tmp_path):
    write(tmp_path, nodes=b"first")
    with (
        lock_folder(current(tmp_path), exclusive=False),
        (current(tmp_path) / "nodes").open("rb") as read,
    ):
        write(tmp_path, nodes=b"second")
        prepare_spare(tmp_path)
        assert write(tmp_path, nodes=b"third") == {"nodes": b"second"}
        assert read.read() == b"first"
    os.link(current(tmp_path) / "nodes", tmp_path / "backup")
    write(tmp_path, nodes=b"fourth")
    assert write(tmp_path, nodes=b"fifth") == {"nodes": b"fourth"}
    assert (tmp_path / "backup").read_bytes() == b"third"


def test_a_failed_load_leaves_nothing_for_the_next_and_a_rewrite_leaves_no_old_text(tmp_path):
    write(tmp_path, nodes=b"removed")
    prepare_spare(tmp_path)
    with pytest.raises(FileNotFoundError):
        write(tmp_path, nodes=b"half", missing=None)
    assert write(tmp_path) == {"nodes": b"removed"}
    write(tmp_path, fresh=True, nodes=b"kept")
    assert [file.read_bytes() for file in tmp_path.rglob("nodes")] == [b"kept"]
