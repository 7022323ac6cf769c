"""Java's ahead-of-time cache. These tests use the real one in the user's cache folder."""

import pytest

from cypher.embedded import jvm
from cypher.embedded.aot_cache import ensure_aot_cache
from cypher.embedded.process import Engine


def answer(folder, java_options=None):
    engine = Engine(java_options)
    try:
        engine.call("open", str(folder / "database"), True)
        return engine.call("rows", "RETURN 1 + 1 AS n", {}, 1)
    finally:
        engine.kill()


def test_java_accepts_the_cache(tmp_path):
    ensure_aot_cache()
    assert f"-XX:AOTCache={jvm.aot_cache_file()}" in jvm.options()
    # In this mode, Java stops if it cannot use the cache.
    assert answer(tmp_path, [*jvm.options(), "-XX:AOTMode=on"]) == [{"n": 2}]


def test_a_damaged_cache_is_ignored(tmp_path, monkeypatch):
    ensure_aot_cache()
    content = bytearray(jvm.aot_cache_file().read_bytes())
    content[100_000:-100_000] = bytes(len(content) - 200_000)
    monkeypatch.setenv("NEWSKG_CACHE", str(tmp_path))
    jvm.aot_cache_file().write_bytes(content)
    assert answer(tmp_path) == [{"n": 2}]


@pytest.mark.parametrize(
    ("name", "value"), [("ARCADEDB_JVM_ARGS", "-Xshare:off"), ("NEWSKG_CACHE", __file__)]
)
def test_no_cache_is_used_if_sharing_is_off_or_the_folder_cannot_be_made(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    ensure_aot_cache()
    assert not [option for option in jvm.options() if "AOTCache" in option]
