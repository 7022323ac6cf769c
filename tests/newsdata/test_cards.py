"""An article's picture, authors, tags, flags and time of expiry, from each kind of file."""

import csv
import io
import json
from datetime import UTC, datetime

import polars as pl
import pytest

from newsdata.errors import NewskgError
from newsdata.readers.name_lists import join_names, split_authors, split_tags
from newskg import Workspace

ADA, TOM = "Ada Quill", "Tom Reyes"
PICTURE = "https://gazette.example/port.jpg"
CARD = {
    "image_url": PICTURE,
    "authors": ["Quill, Ada", "Health and Care Desk"],
    "tags": ["Elections, Governors"],
    "paywalled": False,
    "sensitive": True,
    "expires_at": datetime(2031, 4, 3, 9, 30, tzinfo=UTC),
}


def table(**columns):
    """A CSV file with these columns, after an id and a title."""
    text = io.StringIO()
    rows = [(n, f"Story {n}", *row) for n, row in enumerate(zip(*columns.values(), strict=True))]
    csv.writer(text).writerows([("id", "title", *columns), *rows])
    return text.getvalue()


def card(article):
    return {name: getattr(article, name) for name in CARD}


@pytest.fixture
def articles(tmp_path):
    return Workspace(tmp_path / "workspace").articles


@pytest.fixture
def ingest(articles, tmp_path):
    def ingest(content, **options):
        (tmp_path / "a.csv").write_text(content)
        return articles.ingest(tmp_path / "a.csv", **options)

    return ingest


@pytest.mark.parametrize(
    ("byline", "names"),
    [
        ("By Ada Quill and Tom Reyes", [ADA, TOM]),
        ("Ada Quill, Tom Reyes, and Li Na", [ADA, TOM, "Li Na"]),
        ("Af Ada Quill og Tom Reyes", [ADA, TOM]),
        ("Quill, Ada", ["Quill, Ada"]),
        ("García Márquez, Gabriel", ["García Márquez, Gabriel"]),
        ("Quill, Ada; Reyes, Tom", ["Quill, Ada", "Reyes, Tom"]),
        ("Quill, A., Reyes, T. J.", ["Quill, A.", "Reyes, T. J."]),
        ("Tom Reyes, Jr. & Ada Quill, Political Editor", ["Tom Reyes, Jr.", ADA]),
        ("Ada Quill, Reuters", [ADA, "Reuters"]),
        ("Ada Quill in Oslo and Tom Reyes", [ADA, TOM]),
        ("Ada Quill in Oslo, Norway and Tom Reyes Diplomatic editor", [ADA, TOM]),
        ("ada@gazette.example (Ada Quill)", [ADA]),
        ("Ada Quill | ADA QUILL | ", [ADA]),
        ("['Ada Quill', \"Tom O'Neil\"]", [ADA, "Tom O'Neil"]),
        ('{"Ada Quill",Reuters}', [ADA, "Reuters"]),
        ('[{"name": "Ada Quill"}, {"name": "Tom Reyes"}]', [ADA, TOM]),
    ],
)
def test_a_byline_gives_its_names_and_they_can_be_written_back(byline, names):
    assert split_authors(byline) == names
    assert split_authors(join_names("authors", names)) == names


def test_tags_are_divided_at_commas_only_if_nothing_else_divides_them():
    assert split_tags("oil and gas, ports,Ports") == ["oil and gas", "ports"]
    assert split_tags("Elections, Governors; ports") == ["Elections, Governors", "ports"]


def test_columns_are_known_by_their_usual_names_and_spellings(saved):
    content = table(
        Link=["https://gazette.example/news/1", "", ""],
        Thumbnail=["/port.jpg", "//gazette.example/port.jpg", "N/A"],
        Byline=["Ada Quill &amp; Tom Reyes", "", ""],
        Topics=["ports|ships", "[]", ""],
        Premium=["Ja", "false", ""],
        Sensitive=["0", "TRUE", "1.0"],
        Expires=["25.03.2031 10:30", "never", "9999-12-31"],
    )
    result = saved("a.csv", content, timezone="Europe/Oslo")
    assert (result.problems, result.notes) == ([], "")
    assert result.column("image_url") == [PICTURE, PICTURE, None]
    assert result.column("authors") == [[ADA, TOM], None, None]
    assert result.column("tags") == [["ports", "ships"], None, None]
    assert result.column("paywalled") == [True, False, None]
    assert result.column("sensitive") == [False, True, True]
    assert result.column("expires_at") == [datetime(2031, 3, 25, 9, 30, tzinfo=UTC), None, None]
    assert "category" not in result.articles[0]


def test_an_unreadable_value_is_named_and_costs_neither_the_row_nor_a_stored_value(
    articles, ingest
):
    articles.put({"id": "0", "title": "Story 0"} | CARD)
    bad = {"image": "javascript:alert('a.png')", "paywall": "gold", "sensitive": "maybe"}
    bad |= {"expires": "03/04/2031", "tags": '["ports", "shi', "date": "2024-03-04"}
    report = ingest(table(**{name: [cell] for name, cell in bad.items()}), clear_empty=True)
    assert (report.problems, len(report.notes)) == ([], 5)
    assert "line 2: sensitive 'maybe' is neither yes nor no" in " ".join(report.notes)
    assert card(articles.get("0")) == CARD


def test_lists_past_the_limits_keep_their_first_names(saved):
    tags = [f"tag {n}" for n in range(101)]
    result = saved("a.csv", table(tags=[";".join(tags)], author=[f"{'A' * 201}; {ADA}"]))
    assert (result.column("tags"), result.column("authors")) == ([tags[:100]], [[ADA]])
    assert "limit of 100 tags" in result.notes


def test_nested_values_are_read_whole_and_numbers_or_bytes_are_not(saved, reading, tmp_path):
    row = {"title": "A", "image": {"url": PICTURE, "title": "The port"}, "author": 7}
    row |= {"byline": [{"name": ADA}, {"name": TOM}], "tags": [{"name": "a, b"}, {"name": "c"}]}
    (read,) = saved("a.json", json.dumps([row]), columns={"category": "tags"}).articles
    assert (read["image_url"], read["authors"], read["category"]) == (PICTURE, [ADA, TOM], "a, b")
    frame = pl.DataFrame({"id": ["1"], "title": ["A"], "image": [b"\xff\xd8"], "tags": [[4, 5]]})
    frame.write_parquet(tmp_path / "a.parquet")
    assert reading(tmp_path / "a.parquet").articles == [{"id": "1", "title": "A"}]


def test_the_new_columns_change_no_derived_id(saved):
    plain = saved("a.csv", "title,topic\nPort reopens,ships\n").articles[0]
    more = saved("b.csv", "title,topic,topics,author\nPort reopens,ships,x,Ada\n").articles[0]
    assert more == plain | {"tags": ["x"], "authors": ["Ada"]}


def test_members_posts_that_are_let_in_are_paywalled(saved):
    result = saved("a.csv", table(visibility=["paid", "public"]), columns={"paywall": ""})
    assert result.column("paywalled") == [True, None]


def test_a_feed_gives_its_widest_picture_and_no_secret(saved):
    items = [
        '<media:content url="/small.jpg" width="140"/><media:content url="/port.jpg" width="460"/>'
        "<dc:creator>Ada Quill</dc:creator><dc:creator>Tom Reyes</dc:creator>"
        "<category>Ports</category><category>Oil, gas</category>",
        f'<enclosure url="https://gazette.example/a.mp3" type="audio/mpeg"/>'
        f'<media:thumbnail url="{PICTURE}?token=s3cr3tvalue"/>',
        f'<enclosure url="{PICTURE}" type="image/jpeg"/><author>ada@gazette.example</author>',
        '<description><![CDATA[<img src="/t.gif" width="1"><img src="/port.jpg">]]></description>',
        '<media:thumbnail url="file:///port.jpg"/>',
    ]
    feed = (
        '<rss xmlns:media="http://search.yahoo.com/mrss/" xmlns:atom="http://www.w3.org/2005/Atom" '
        'xmlns:dc="http://purl.org/dc/elements/1.1/"><channel><language>en</language>'
        '<atom:link rel="self" href="https://gazette.example/rss?token=s3cr3tvalue"/>'
        "<managingEditor>The Editor</managingEditor>"
    )
    for n, item in enumerate(items):
        feed += f"<item><title>S{n}</title><link>https://gazette.example/{n}</link>{item}</item>"
    result = saved("a.rss", feed + "</channel></rss>")
    assert result.column("image_url") == [*[PICTURE] * 4, None]
    assert result.column("authors") == [[ADA, TOM], *[None] * 4]
    assert (result.column("tags")[0], result.column("category")[0]) == (
        ["Ports", "Oil, gas"],
        "Ports",
    )


def test_a_json_feeds_item_inherits_its_authors(saved):
    item = {"id": "https://gazette.example/1", "title": "A", "image": "port.jpg", "tags": ["a"]}
    feed = {"version": "https://jsonfeed.org/version/1.1", "authors": [{"name": ADA}]}
    (read,) = saved("a.json", json.dumps(feed | {"language": "en", "items": [item]})).articles
    assert (read["image_url"], read["authors"], read["tags"]) == (PICTURE, [ADA], ["a"])


STORY = {"@type": "NewsArticle", "author": [{"@id": "#ada"}], "image": {"url": "/port.jpg"}}
STORY |= {"keywords": "a, b", "isAccessibleForFree": "False", "expires": "2031-04-03T09:30Z"}
JSON_LD = json.dumps({"@graph": [STORY, {"@type": "Person", "@id": "#ada", "name": ADA}]})
META = [("og:image", "../port.jpg"), ("article:author", "https://social.example/ada")]
META += [("byl", "By Ada Quill"), ("article:tag", "a"), ("article:tag", "b")]
META += [("article:content_tier", "locked"), ("article:expiration_time", "2031-04-03T09:30Z")]


@pytest.mark.parametrize(
    "head",
    [
        f'<script type="application/ld+json">{JSON_LD}</script>',
        "".join(f'<meta property="{name}" content="{value}">' for name, value in META),
    ],
    ids=["JSON-LD", "meta"],
)
def test_a_page_states_its_card(saved, head):
    head += '<link rel="canonical" href="https://gazette.example/news/1">'
    text = "The port opened again on Monday, and the first ships sailed at noon. " * 5
    page = f'<html lang="en"><head>{head}</head><body><article><h1>Port</h1><p>{text}</p>'
    (read,) = saved("a.html", page + "</article></body></html>").articles
    assert [read[name] for name in CARD if name != "sensitive"] == [
        *(PICTURE, [ADA], ["a", "b"], True, CARD["expires_at"])
    ]


WORDPRESS = f"""<rss xmlns:wp="http://wordpress.org/export/1.2/" xmlns:dc="urn:dc"><channel>
<wp:wxr_version>1.2</wp:wxr_version><wp:author><wp:author_login>aq</wp:author_login>
<wp:author_display_name>Ada Quill</wp:author_display_name></wp:author>
<item><title>Port</title><dc:creator>aq</dc:creator><category domain="post_tag">a</category>
<wp:postmeta><wp:meta_key>_thumbnail_id</wp:meta_key><wp:meta_value>9</wp:meta_value></wp:postmeta>
</item><item><wp:post_id>9</wp:post_id><wp:post_type>attachment</wp:post_type>
<wp:attachment_url>{PICTURE}</wp:attachment_url></item></channel></rss>"""
NITF = f"""<nitf><head><title>Port</title><docdata><key-list><keyword key="a"/></key-list>
</docdata></head><body><body.head><byline>By Ada Quill<byttl>Staff</byttl></byline></body.head>
<body.content><media media-type="image"><media-reference source="{PICTURE}"/></media>
<p>Ships sail.</p></body.content></body></nitf>"""


@pytest.mark.parametrize("content", [WORDPRESS, NITF], ids=["WordPress", "NITF"])
def test_an_export_or_a_wire_story_gives_its_card(saved, content):
    (read,) = saved("a.xml", content).articles
    assert (read["image_url"], read["authors"], read["tags"]) == (PICTURE, [ADA], ["a"])


def test_ebnerd_gives_premium_and_topics(reading, tmp_path):
    row = {"article_id": 1, "title": "A", "subtitle": "B", "subcategory": [3]}
    path = tmp_path / "articles.parquet"
    pl.DataFrame([row | {"premium": True, "topics": ["Sport"]}]).write_parquet(path)
    (read,) = reading(path).articles
    assert (read["paywalled"], read["tags"]) == (True, ["Sport"])


def test_a_change_of_the_card_is_a_correction_with_a_version(catalogue):
    catalogue.store(pl.DataFrame([{"id": "a", "title": "Port reopens"} | CARD]))
    revision = catalogue.revision
    changes = catalogue.store(pl.DataFrame([{"id": "a", "tags": ["x"], "sensitive": False}]))
    assert (changes.updated, changes.refused, changes.rewritten) == (1, [], [])
    changed = catalogue.articles(changed_after=revision).select(*CARD)
    assert changed.to_dicts() == [CARD | {"tags": ["x"], "sensitive": False}]
    assert card(catalogue.versions("a")[0]) == CARD
    catalogue.restore("a", 1)
    assert card(catalogue.listing.many(["a"])[0]) == CARD


def test_the_same_file_again_undoes_no_edit(articles, ingest):
    ingest(table(section=["ships"]))
    articles.put({"id": "0", "category": "ports", "sensitive": True})
    ingest(table(section=["ships"], author=[ADA]))
    ingest(table(sensitive=[""], tags=["a"]))
    stored = articles.get("0")
    assert (stored.category, stored.sensitive, stored.tags) == ("ports", True, ["a"])


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.parquet"])
def test_an_export_is_read_back_unchanged(articles, tmp_path, name):
    articles.put({"id": "a", "title": "Port reopens"} | CARD | {"paywalled": True})
    articles.put({"id": "b", "title": "Mayor resigns"})
    articles.export(tmp_path / name)
    other = Workspace(tmp_path / "other").articles
    other.ingest(tmp_path / name)
    assert card(other.get("a")) == CARD | {"paywalled": True}
    assert card(other.get("b")) == dict.fromkeys(CARD)


def test_put_resolves_clears_and_refuses(articles):
    articles.put({"id": "a", "title": "A", "url": "https://gazette.example/1"} | CARD)
    stored = articles.put({"id": "a", "image_url": "port.jpg", "tags": [], "sensitive": None})
    assert card(stored) == CARD | {"tags": None, "sensitive": None}
    bad = {"image_url": "data:image/png,1", "authors": [7], "tags": ["a" * 201], "paywalled": "?"}
    for name, value in (bad | {"expires_at": "soon"}).items():
        with pytest.raises(NewskgError, match=name):
            articles.put({"id": "a", name: value})
