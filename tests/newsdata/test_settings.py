import pytest

from newsdata.errors import NewskgError
from newsdata.files import current_version, new_version
from newsdata.settings import read_settings, write_setting


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[graph]\nstor = "neo4j"', "Did you mean 'graph.store'"),
        ("[graph]\nquery_rows = 0", "graph.query_rows: Input should be greater"),
        ('language = "Klingon"', "not a code"),
        ("language = ", "not valid TOML"),
        pytest.param("language = " + "[" * 5_000, "nested too deeply", id="deep"),
        pytest.param("format = " + "9" * 5_000, "not valid TOML", id="long number"),
        ("format = 99\nnew = 1", "Upgrade newskg"),
    ],
)
def test_bad_settings_name_their_cause(tmp_path, text, message):
    (tmp_path / "newskg.toml").write_text(text)
    with pytest.raises(NewskgError, match=message):
        read_settings(tmp_path)


def test_writing_a_setting_keeps_the_users_comments(tmp_path):
    (tmp_path / "newskg.toml").write_text('# ours\nlanguage = "Danish"\n')
    write_setting(tmp_path, "graph.store", "private")
    settings = read_settings(tmp_path)
    assert (settings.language, settings.graph.store) == ("da", "private")
    assert (tmp_path / "newskg.toml").read_text().startswith("# ours\n")


def test_a_failed_version_leaves_the_last_good_one(tmp_path):
    def write(text, fail=False):
        with new_version(tmp_path) as version:
            (version / "data").write_text(text)
            if fail:
                raise KeyboardInterrupt

    write("first")
    write("second")
    with pytest.raises(KeyboardInterrupt):
        write("third", fail=True)
    assert (current_version(tmp_path) / "data").read_text() == "second"
    assert [path.read_text() for path in tmp_path.glob("*/data")] == ["second"]
