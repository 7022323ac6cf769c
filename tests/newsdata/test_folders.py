import zipfile

from tests.newsdata.writers import STORIES, page

FILES = {
    "sport/001.txt": "Halden win the cup\r\n\r\nThey beat Norvik.\r\n",
    "tech/001.TXT": "A body of one line.",
    "tech/.DS_Store": "",
    "tech/chart.png": "",
}
EXPECTED = [
    ("sport/001", "Halden win the cup", "They beat Norvik.", "sport"),
    ("tech/001", None, "A body of one line.", "tech"),
]


def fields(result):
    return [(a["id"], a["title"], a["body"], a["category"]) for a in result.articles]


def zipped(path, prefix=""):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("__MACOSX/sport/._001.txt", b"\xff")
        for name, text in FILES.items():
            archive.writestr(prefix + name, text)
    return path


def test_a_folder_and_its_zips_give_the_same_articles(saved, reading, tmp_path, caplog):
    for name, text in FILES.items():
        saved(f"news/{name}", text)
    for path in (
        tmp_path / "news",
        zipped(tmp_path / "a.zip"),
        zipped(tmp_path / "b.zip", "news/"),
    ):
        caplog.clear()
        result = reading(path)
        assert (fields(result), result.problems) == (EXPECTED, [])
        assert "chart.png" in caplog.text


def test_one_bad_file_does_not_stop_a_folder(saved, reading, tmp_path):
    saved("news/good.txt", "Title\nBody")
    saved("news/latin.txt", "Zoë\nBody".encode("cp1252"))
    saved("news/empty.txt", "\n")
    result = reading(tmp_path / "news")
    assert result.column("id") == ["good"]
    assert [problem.cause[:12] for problem in result.problems] == ["is empty.", "is not utf-8"]


def test_a_zip_that_is_an_error_page_says_so(saved):
    page = '<?xml version="1.0"?><Error><Code>PublicAccessNotPermitted</Code></Error>'
    cause = saved("MINDsmall_train.zip", page).cause
    assert "XML or HTML page, not a zip" in cause
    assert "PublicAccessNotPermitted" in cause


def test_what_programs_save_beside_a_file_is_left_out(saved, reading, tmp_path):
    saved("news/story.html", page(STORIES))
    saved("news/story_files/advert.html", page(STORIES[1:]))
    saved("news/~$open.xlsx", "lock")
    saved("news/sitemap.xml", "<?xml version='1.0'?><urlset/>")
    saved("news/LICENSE", "All rights, reserved")
    result = reading(tmp_path / "news")
    assert (result.column("title"), result.problems) == ([STORIES[0].title], [])


def test_a_missing_path_and_an_empty_folder_are_named(reading, tmp_path):
    assert "no such file" in reading(tmp_path / "absent.csv").cause
    assert "holds nothing" in reading(tmp_path).cause
