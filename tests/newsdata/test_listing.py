from datetime import UTC, datetime, timedelta

import pytest

from newsdata.errors import NewskgError
from newskg import Workspace

ARTICLES = [
    {"id": "a", "title": "Zoë wins in Oslo", "category": "sport", "published_at": "2024-03-01"},
    {"id": "b", "title": "Rates", "body": "ZOE Quill, of Oslo.", "published_at": "2024-03-02"},
    {"id": "c", "title": "北京下雪了", "category": "world", "published_at": "2024-03-03"},
    {"id": "d", "body": "Up 100%\nand rising", "category": "world", "published_at": "2024-03-04"},
    {"id": "e", "title": "Oslo in 2199", "category": "future", "published_at": "2199-01-01"},
]


@pytest.fixture
def articles(database, tmp_path):
    articles = Workspace(tmp_path).articles
    for fields in ARTICLES:
        articles.put(fields)
    return articles


def ids(page):
    return "".join(article.id for article in page.articles), page.total


def test_pages_are_newest_first_and_hide_what_is_not_out_yet(articles):
    assert ids(articles.page()) == ("dcba", 4)
    assert ids(articles.page(offset=1, limit=2)) == ("cb", 4)
    assert ids(articles.page(offset=10**30)) == ("", 4)
    assert ids(articles.page(category="world")) == ("dc", 2)
    assert ids(articles.page(scheduled=True, limit=1)) == ("e", 5)
    assert list(articles.categories().items()) == [("world", 2), ("sport", 1)]
    articles.put({"id": "e", "published_at": datetime.now(UTC) - timedelta(seconds=1)})
    assert list(articles.categories()) == ["world", "future", "sport"]
    assert [article.id for article in articles.many(["d", "x\0", "a"])] == ["d", "a"]
    assert articles.get("d").headline == "Up 100%"


def test_a_category_is_one_in_any_letter_case(articles):
    articles.put({"id": "a", "category": "World"})
    assert articles.categories() == {"world": 3}
    assert ids(articles.page(category="WORLD")) == ("dca", 3)


def test_a_search_matches_the_beginnings_of_words_and_puts_titles_first(articles):
    found = {
        "oslo, zoe": ("ab", 2),
        "OSL": ("ab", 2),
        "slo": ("", 0),
        "quill oslo": ("b", 1),
        "下雪": ("c", 1),
        "京下雪了": ("c", 1),
        "北京下雪了": ("c", 1),
        "了": ("c", 1),
        "北下": ("", 0),
        "100%": ("d", 1),
        "%": ("", 0),
        "_' OR 1=1 --": ("", 0),
    }
    assert {text: ids(articles.page(search=text)) for text in found} == found
    assert ids(articles.page(search="oslo", offset=5)) == ("", 2)
    articles.put({"id": "b", "body": "Of Bergen."})
    assert ids(articles.page(search="oslo")) == ("a", 1)


def test_a_search_is_within_a_category_and_takes_any_article(articles):
    distinct = "".join(map(chr, range(0x4E00, 0x9FFF)))
    articles.put({"id": "a", "body": " ".join(["x" * 5_000, *(distinct[n::7] for n in range(7))])})
    articles.put({"id": "f", "title": "!", "category": "sport"})
    assert ids(articles.page(search="oslo", category="Sport")) == ("a", 1)
    assert ids(articles.page(search="x" * 5_000)) == ("a", 1)
    assert ids(articles.page(search="oslo", scheduled=True)) == ("eab", 3)
    articles.remove("a", wait=False)
    assert ids(articles.page(search="oslo")) == ("b", 1)


def test_a_correction_keeps_what_it_does_not_name(articles):
    article = articles.put({"id": "b", "title": "", "category": " money "})
    assert (article.title, article.body) == (None, "ZOE Quill, of Oslo.")
    assert (article.category, article.published_at) == ("money", datetime(2024, 3, 2, tzinfo=UTC))


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"id": "a", "title": " "}, "neither a title nor a body"),
        ({"titel": "A"}, "Did you mean 'title'"),
        ({"title": ["A"]}, "must be text"),
        ({"title": "\ud800"}, "surrogate"),
        ({"title": "A", "published_at": "soon"}, "'soon' is not a whole date"),
        ({"title": "A", "published_at": "03/04/2024"}, "ambiguous"),
        ({"id": "a", "body": "x" * 1_000_000}, "article is past the limit of 1,000,000"),
        ({"id": "a", "category": "x" * 2_001}, "article has a category past the limit"),
    ],
)
def test_a_bad_article_is_refused_with_its_cause(tmp_path, fields, cause):
    articles = Workspace(tmp_path).articles
    stored = articles.put(ARTICLES[0])
    with pytest.raises(NewskgError, match=cause):
        articles.put(fields)
    assert articles.page().articles == [stored]


def test_a_search_knows_abbreviations_and_plurals(database, tmp_path):
    articles = Workspace(tmp_path).articles
    oldest_first = {
        "a": ("U.S. lifts a tariff", "Two countries agree, Nato says."),
        "b": ("Steel is cheaper", "The US's mills and one country lose."),
        "c": ("Join us", "A user's bushfire news, by J. K. Moe."),
        "d": ("Bushfires near a church", "The new union sends women."),
        "e": ("Windows for churches", "A woman asks us."),
        "f": ("A calm day", "No wind."),
        "g": ("Windsurfers wait", "Nothing."),
    }
    for day, (key, (title, body)) in enumerate(oldest_first.items(), 1):
        articles.put({"id": key, "title": title, "body": body, "published_at": f"2024-03-0{day}"})
    found = {
        **dict.fromkeys(["U.S.", "u.s", "U.S.'s"], "ab"),
        "US": "abce",
        "U.S. tariffs": "a",
        "N.A.T.O.": "a",
        "J.K. Moe": "c",
        **dict.fromkeys(["bushfires", "bushfire"], "dc"),
        **dict.fromkeys(["country", "countries"], "ba"),
        **dict.fromkeys(["church", "churches", "woman", "women"], "ed"),
        "news": "c",
        "Moe's": "c",
        "wind": "fge",
    }
    assert {text: ids(articles.page(search=text))[0] for text in found} == found
