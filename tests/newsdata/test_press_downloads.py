"""Many stories in one text or page are dated articles, or are refused. They are never one."""

from datetime import date
from html import escape
from textwrap import fill

import pytest

FIRST = "The port of Tromsø reopened on Monday, when the last of its four cranes had been mended."
SECOND = "QUILL: We expect twenty ships this week, and more when the northern channel is dredged."
STORIES = [("In brief", 28, [FIRST, SECOND]), ("In brief", 28, [SECOND]), ("Ships", 29, [FIRST])]


def lexis(number, title, day, text):
    return (
        f"\n{number:>30} of 3 DOCUMENTS\n\n{'The Daily Graph':^78}\n\n"
        f"{f'March {day}, 2024 Thursday':^78}\n{'Late Edition':^78}\n\n{title}\n\n"
        "BYLINE: Ada Quill\n\nSECTION: NEWS; Pg. 2\n\nLENGTH: 30 words\n\n"
        + "\n\n".join(fill(paragraph, 40) for paragraph in text)
        + "\n\nLOAD-DATE: April 2, 2024\n\nLANGUAGE: ENGLISH\n\n   Copyright 2024 Graph Ltd\n"
    )


def nexis_uni(number, title, day, text):
    return (
        f"{title}\nThe Daily Graph\nMarch {day}, 2024 Thursday\n\nCopyright 2024 Graph Ltd\n"
        "Section: NEWS; Pg. 2\nLength:\xa030 words\nBody\n\n"
        + "\n\n".join(text)
        + "\n\nLoad-Date: April 2, 2024\n\nEnd of Document\n"
    )


def factiva(number, title, day, text):
    return (
        f"Sea\n{title}\nBy Ada Quill\n30 words\n{day} March 2024\n09:10\nThe Daily Graph\nDGRAPH\n"
        "English\n(c) 2024 Graph Ltd\n\n"
        + "\n\n".join(text)
        + f"\n\nDocument DGRAPH00202403{day}ek3s0000{number}\n"
    )


def factiva_with_codes(number, title, day, text):
    return (
        f"HD\t{title}\nWC\t30 words\nPD\t{day} March 2024\nSN\tThe Daily Graph\n"
        f"LP\n{text[0]}\n\nTD\n{''.join(text[1:])}\n\nNS\tgcat : General News\n"
        f"AN\tDocument DGRAPH00202403{day}ek3s0000{number}\n"
    )


def proquest(number, title, day, text):
    return (
        f"{'_' * 60}\n\nDocument {number} of 3\n\n{title}\n\nAuthor: Quill, Ada\n\nFull text: "
        + "\n\n".join(text)
        + f"\n\nTitle: {title}\n\nPublication title: The Daily Graph; Oslo\n\n"
        f"Publication date: Mar {day}, 2024\n\n"
    )


def written(layout):
    return "".join(layout(number, *story) for number, story in enumerate(STORIES, 1))


def as_page(text):
    blocks = (escape(block).replace("\n", "<br>") for block in text.split("\n\n"))
    return "<html><body>" + "".join(f"<p>{block}</p>" for block in blocks)


@pytest.mark.parametrize("layout", [lexis, nexis_uni, factiva, factiva_with_codes, proquest])
def test_each_story_is_a_dated_article_from_a_text_or_a_saved_page(saved, layout):
    text = written(layout)
    for result in (saved("a.TXT", text.replace("\n", "\r\n")), saved("a.html", as_page(text))):
        told = [
            (a["title"], a["published_at"].date(), a["body"].split(), a["source"])
            for a in result.articles
        ]
        assert told == [
            (title, date(2024, 3, day), " ".join(text).split(), "The Daily Graph")
            for title, day, text in STORIES
        ]


def test_wrapped_lines_are_joined_and_a_story_that_cannot_be_read_is_named(saved):
    result = saved("a.txt", written(lexis).replace("March 29, 2024", "").replace("\n", "\r"))
    assert result.column("body") == [f"{FIRST}\n\n{SECOND}", SECOND]
    assert (result.problems[0].unit, result.problems[0].line) == ("story", 3)


@pytest.mark.parametrize(
    ("name", "story"),
    [
        ("a.txt", "Headline: {title}\nDate: March {day}, 2024\n\n{text}\n\n"),
        ("a.txt", "{title}\n{day} March 2024\n\n{text}\n\n------------\n"),
        ("a.html", "<h2>{title}</h2><p>The Daily Graph, {day} March 2024</p><p>{text}</p><hr>"),
        ("a.html", "<article><h1>{title}</h1><time>2024-03-{day}</time><p>{text}</p></article>"),
    ],
)
def test_many_stories_in_another_layout_are_refused(saved, name, story):
    stories = (story.format(title=t, day=day, text=f"{FIRST} {SECOND}") for t, day, _ in STORIES)
    result = saved(name, "<html><body>" * name.endswith("html") + "".join(stories))
    assert (result.articles, "holds several stories" in result.cause) == ([], True)


def test_an_article_with_dated_sections_or_teasers_stays_one(saved):
    part = f"<h2>Later</h2><p>28 March 2024</p><p>{FIRST} {FIRST}</p>"
    main = f"<h1>Port</h1><p>{SECOND} {FIRST} {SECOND}</p><p>Document 1 of 5</p>"
    results = [
        saved("a.html", f"<html><body><article>{main}{part * 2}</article></body></html>"),
        saved("b.html", f"<html><body><main>{main}</main><div>{part * 2}</div></body></html>"),
        saved("a.txt", f"Timeline\n28 March 2024\n{FIRST}\n29 March 2024\n{SECOND}"),
    ]
    assert [len(result.articles) for result in results] == [1, 1, 1]


@pytest.mark.parametrize(
    ("layout", "author"), [(lexis, "Ada Quill"), (factiva, "Ada Quill"), (proquest, "Quill, Ada")]
)
def test_a_byline_gives_the_authors(saved, layout, author):
    assert saved("a.txt", written(layout)).column("authors") == [[author]] * 3
