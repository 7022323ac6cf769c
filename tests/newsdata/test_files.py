import resource
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import polars as pl
import pytest
from safetensors.numpy import save_file

from newsdata.catalogue import Catalogue
from newsdata.errors import Unavailable
from newsdata.files import replacing
from newsdata.sql.recorder import Click

NOISE = np.random.default_rng(0).random(300_000)
WRITING = """
import pathlib, sys
from newsdata.files import replacing
with replacing(pathlib.Path(sys.argv[1])) as draft:
    draft.write_text("half")
    print(flush=True)
    input()
"""


@contextmanager
def full_disk(room=2**20):
    """No file of this process can grow past `room` bytes. Python ignores the signal for that."""
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


def test_a_killed_writers_draft_is_swept_and_a_live_ones_is_not(tmp_path):
    def write():
        with replacing(tmp_path / "file") as draft:
            draft.write_text("whole")
        return sorted(path.read_text() for path in tmp_path.rglob("file"))

    command = [sys.executable, "-c", WRITING, tmp_path / "file"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        assert write() == ["half", "whole"]
        writer.kill()
    assert write() == ["whole"]


@pytest.mark.parametrize(
    "write",
    [
        pl.DataFrame(NOISE).write_parquet,
        pl.DataFrame({str(column): [1] for column in range(300)}).write_parquet,
        pl.DataFrame(NOISE).write_csv,
        pl.LazyFrame(NOISE).sink_parquet,
        lambda path: save_file({"noise": NOISE}, path),
        lambda path: path.write_bytes(NOISE.tobytes()),
    ],
)
def test_a_full_disk_is_one_message_and_leaves_the_old_file(tmp_path, write):
    (path := tmp_path / "file").write_text("old")
    with (
        pytest.raises(Unavailable, match="Free some disk space"),
        full_disk(room=6),
        replacing(path) as draft,
    ):
        write(draft)
    assert [found.read_text() for found in tmp_path.iterdir()] == ["old"]


def test_a_full_disk_takes_nothing_from_the_catalogue_and_acknowledges_no_click(tmp_path):
    catalogue = Catalogue(tmp_path)
    catalogue.store(pl.DataFrame({"id": ["0"], "title": ["Old"]}))
    articles = pl.DataFrame({"id": list("012345"), "title": ["New " * 100_000] * 6})
    with catalogue.events.recording() as recorder:
        with full_disk():
            with pytest.raises(Unavailable, match="disk"):
                catalogue.store(articles)
            recorder.served("ann", articles["title"].to_list())
            with pytest.raises(Unavailable, match="disk"):
                recorder.clicked([Click("ann", "0")])
        assert catalogue.articles()["title"].to_list() == ["Old"]
    assert catalogue.events.since()["article_id"].to_list() == [None]


def test_the_catalogue_is_read_on_a_disk_with_no_room_at_all(tmp_path):
    Catalogue(tmp_path).store(pl.DataFrame({"id": ["0"], "title": ["Old"]}))
    with full_disk(room=0):
        ids = Catalogue(tmp_path).ids()
    assert ids == ["0"]
