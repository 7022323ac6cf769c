import json
from datetime import UTC, datetime


def news(name, title, entities=()):
    return (
        "\t".join([name, "news", "world", title, "", "", json.dumps(list(entities)), "[]"]) + "\n"
    )


def entity(forms, offsets):
    names = {"Label": "Norway", "Type": "G", "WikidataId": "Q20"}
    return names | {"SurfaceForms": forms, "OccurrenceOffsets": offsets}


def test_quotes_in_titles_are_text(saved):
    titles = ['"Never closed', '"First words" and the rest', "NA"]
    result = saved("news.tsv", "".join(news(f"N{n}", title) for n, title in enumerate(titles)))
    assert result.column("title") == titles


def test_news_without_annotations_is_still_minds(saved):
    result = saved("news.tsv", "N1\t sport \t\tSnow\t\t\t\t\n")
    assert (result.column("title"), result.column("category")) == (["Snow"], ["sport"])


def test_annotations_are_kept_at_their_true_place(saved):
    lines = news("N1", "Snow in Norway", [entity(["Norway"], [10])]) + news(
        "N2", "Snow", [entity([], [])]
    )
    linked = {"field": "title", "qid": "Q20", "label": "Norway", "type": "Place"}
    assert saved("any name.tsv", lines).column("annotations") == [
        [linked | {"start": 8, "end": 14}],
        [linked | {"start": None, "end": None}],
    ]


def test_a_folder_gives_articles_vectors_and_a_log_of_its_name(saved, reading, tmp_path):
    saved("train/news.tsv", news("N1", "A") + news("N2", "B"))
    saved("train/entity_embedding.vec", "Q20\t0.5\t-1\t\nQ30\t0\t1\t\nQ31\t1\t\n")
    saved(
        "train/behaviors.tsv",
        "1\tU1\t11/12/2019 1:05:58 PM\tN2 N9\tN1-1 N2-0\n2\tU2\t11/12/2019 12:00:00 AM\t\tN2 N1\n",
    )
    result = reading(tmp_path / "train")
    assert result.column("id") == ["N1", "N2"]
    assert result.vectors[0].rows() == [("Q20", [0.5, -1.0]), ("Q30", [0.0, 1.0])]
    assert "has 1 numbers" in result.cause
    assert result.logs["train"].impressions.rows() == [
        (
            "1",
            "U1",
            datetime(2019, 11, 12, 13, 5, 58, tzinfo=UTC),
            ["N2", "N9"],
            ["N1", "N2"],
            [True, False],
        ),
        ("2", "U2", datetime(2019, 11, 12, tzinfo=UTC), [], ["N2", "N1"], None),
    ]


def test_bad_impressions_are_reported_by_line(saved):
    time = "11/15/2019 9:05:58 AM"
    rows = [
        f"{time}\t\tN1-1",
        f"{time}\t",
        "never\t\tN1-1",
        f"{time}\t\tN1-1 N2",
        f"{time}\t\t",
        f"{time}\t\tN1-2",
    ]
    result = saved(
        "dev/behaviors.tsv", "".join(f"{n}\tU1\t{row}\n" for n, row in enumerate(rows, 1))
    )
    assert result.logs["dev"].impressions["impression_id"].to_list() == ["1"]
    assert [problem.line for problem in result.problems] == [2, 3, 4, 5, 6]


def test_any_white_space_parts_ids_and_only_a_last_dash_starts_a_label(saved):
    cells = " N1  a-b\u00a0N3 \ta-1-0 \u2003N2-1 "
    log = saved("dev/behaviors.tsv", f"1\tU1\t11/15/2019 9:05:58 AM\t{cells}\n").logs["dev"]
    lists = log.impressions.select("history", "shown", "clicked")
    assert lists.rows() == [(["N1", "a-b", "N3"], ["a-1", "N2"], [False, True])]


def test_a_vector_that_is_not_finite_is_refused(saved):
    result = saved("entity_embedding.vec", "Q1\tnan\t1\nQ2\t1e99\t1\nQ3\t1\t1\n")
    assert (result.vectors[0]["qid"].to_list(), len(result.problems)) == (["Q3"], 2)


def test_an_empty_download_is_reported(saved):
    assert (
        saved("behaviors.tsv", "").cause == saved("entity_embedding.vec", "").cause == "is empty."
    )


def test_bad_news_rows_are_reported_by_line(saved):
    lines = news("N1", "A") + "N2\tnews\n" + news("N3", "") + news("N4", "D", [{"Label": "x"}])
    result = saved("news.tsv", lines)
    assert result.column("id") == ["N1"]
    assert [problem.line for problem in result.problems] == [2, 3, 4]
