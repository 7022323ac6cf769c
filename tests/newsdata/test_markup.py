"""Markup in a table becomes plain paragraphs, and plain text stays as it is."""

import pytest

from tests.newsdata.writers import lines

MARKED = {
    '<p><b>Ines Roth</b> runs <a href="/x">Kestrel</a>.</p><p>It &amp; she\nthrive.</p>':
        "Ines Roth runs Kestrel.\n\nIt & she thrive.",
    "<!-- wp:paragraph -->\n<p>One.</p>\n<!-- /wp:paragraph -->\n<script>x()</script>": "One.",
    "<strong>Floods</strong>\nRain fell on a line that was\nwrapped.\n\nThe river rose.":
        "Floods\n\nRain fell on a line that was wrapped.\n\nThe river rose.",
    "<p>One.</p>Two\n\nThree": "One.\n\nTwo\n\nThree",
    '[caption id="a"]<img src="a.jpg"> Photo: Lu Wen[/caption]\n\nOne [sic].\n\n[gallery ids="1"]':
        "One [sic].",
    "[vc_row][pullquote]We won[/pullquote][/vc_row]\n\n[embed]https://v.example/1[/embed]\n[gallery]":
        "We won",
    "Roth&#8217;s firm &amp;amp; AT&T; 1 < 2 &notes;": "Roth’s firm & AT&T; 1 < 2 &notes;",
    "&lt;p&gt;Escaped &amp;amp; stored.&lt;/p&gt;": "Escaped & stored.",
    "<p>Write to <ines@example.org> if x<3.</p>": "Write to <ines@example.org> if x<3.",
    "## Floods\n\n**Ines Roth** runs [Kestrel](https://k.example).":
        "Floods\n\nInes Roth runs Kestrel.",
}  # fmt: skip
PLAIN = [
    " If a <b and c> d, then 1 < 2 & R&D; pays.\r\n\n\n<ines@example.org> ",
    "He [the minister] said it's there's [sic] to keep [...] [1] [video] [audio unclear].",
    "Kestrel Inc <KST> and Acme <A> rose. F**k that s**t, he said. #1 of 3 * 4",
    "See https://example.org/?a=1&copy=2&reg=3",
]


def test_markup_never_reaches_a_body(saved):
    result = saved("a.jsonl", lines([{"body": body} for body in [*MARKED, *PLAIN]]))
    assert result.column("body") == [*MARKED.values(), *PLAIN]


def test_titles_abstracts_and_sections_are_cleaned_too(saved):
    row = "<em>Tosca</em><br>returns,<p>A long run [&hellip;]</p>,Arts &amp; Books"
    (article,) = saved("a.csv", f"title,summary,section\n{row}\n").articles
    assert (article["title"], article["abstract"]) == ("Tosca returns", "A long run…")
    assert article["category"] == "Arts & Books"


def test_a_row_of_markup_alone_is_reported(saved):
    assert "neither a title nor a body" in saved("a.csv", "id,body\n1,<p> </p>\n").cause


@pytest.mark.parametrize(
    "piece", ["[caption a=1]", "[a ", "<a b=", "[/a]", "&amp;", " **a", "[a b"]
)
def test_a_body_of_unclosed_markup_is_read(saved, piece):
    result = saved("a.jsonl", lines([{"title": "A", "body": "[/x]</b>" + piece * 20_000}]))
    assert result.column("title") == ["A"]
