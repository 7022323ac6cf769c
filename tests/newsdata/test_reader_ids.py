"""Lists of readers, as people save them."""

import pytest

from newsdata.errors import NewskgError
from newsdata.readers.reader_ids import read_reader_ids

FILES = {
    "lines": (b"007\r\n\r\n auth0|9 \r\nreader\r\n", ["007", "auth0|9", "reader"]),
    "one column": (b'user_id\n"007"\nu2\n', ["007", "u2"]),
    "one column named id": (b"ID\n007\n", ["007"]),
    "quoted, with commas at the ends": (b'"007",\n"u2",\n', ["007", "u2"]),
    "Excel's UTF-8": ("\ufeffUser ID;Name\r\n007;Åse\r\n;Bo\r\n".encode(), ["007"]),
    "Excel's default": ('name,user_id\r\n"Berg, Åse",åse\r\n'.encode("cp1252"), ["åse"]),
    "Excel's Unicode text": ("email\tuserId\r\na@b.example\t007\r\n".encode("utf-16"), ["007"]),
    "a title above": (b"Subscribers\n\nid,reader_id\n1,u1\n2,u2\n", ["u1", "u2"]),
    "pandas, with a gap": (b",user_id\n0,101.0\n1,\n2,102.0\n", ["101", "102"]),
    "placeholders": (b"user_id\nNULL\n(not set)\nu1\n", ["u1"]),
}


@pytest.mark.parametrize(("content", "ids"), FILES.values(), ids=FILES)
def test_the_ids_are_read(tmp_path, content, ids):
    (file := tmp_path / "readers.csv").write_bytes(content)
    assert read_reader_ids(file) == ids


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "has no reader's id"),
        (b"user_id\n", "has no reader's id"),
        (b"email,name\na@b.example,Bo\n", "no column named user_id"),
        (b"user_id,name\nu1,Bo\nu2,Berg, Ann\n", "line 3: has 3 cells"),
        (b"user_id\n1.23457E+18\n", "line 2: a spreadsheet has rounded"),
        (b"PK\x03\x04\x14\x00", "is not a text file"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, content, cause):
    (file := tmp_path / "readers.csv").write_bytes(content)
    with pytest.raises(NewskgError, match=cause):
        read_reader_ids(file)
