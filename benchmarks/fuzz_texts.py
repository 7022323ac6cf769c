"""Fuzzing targets for the parsers of short texts: cells, settings, parameters and names.

Each check imports its own parser, so that a turn loads only what it fuzzes.
"""

import json
import math
import shutil
import zipfile
from contextlib import suppress
from datetime import UTC, date, datetime
from functools import cache
from io import BytesIO
from pathlib import Path
from types import SimpleNamespace

import polars as pl

from newsdata.errors import NewskgError

PAGE = "https://example.org/news/a"


def decoded(data: bytes) -> str:
    return data.decode(errors="replace")


def markup(folder: Path, data: bytes) -> None:
    from newsdata.readers.markup import CONTROL, plain, without_markup

    assert not CONTROL.search(plain(text := decoded(data)))
    assert without_markup(pl.Series([text])).item() != "" or not text


def cards(folder: Path, data: bytes) -> None:
    """A value must fit its column, and the desk's form must read back the names that it shows."""
    from newsdata.readers.card_values import read_card_value
    from newsdata.readers.name_lists import SPLITTERS, join_names
    from newsdata.tables import ARTICLES, CARD_FIELDS

    for field in CARD_FIELDS:
        value, problem = read_card_value(field, decoded(data), PAGE, timezone="Europe/Oslo")
        pl.Series([value], dtype=ARTICLES[field])
        (problem or "").encode()
        if value and field in SPLITTERS:
            assert SPLITTERS[field](join_names(field, value)) == value
        if value and field == "image_url":
            assert value.lower().startswith(("http://", "https://"))


def reader_ids(folder: Path, data: bytes) -> None:
    from newsdata.readers.reader_ids import read_reader_ids

    (folder / "readers.csv").write_bytes(data)
    with suppress(NewskgError):
        assert all(read_reader_ids(folder / "readers.csv"))


def article_urls(folder: Path, data: bytes) -> None:
    """The second line, if any, is the address of the private feed in which the first is a link."""
    from newsdata.article_urls import keys_of, names_one_story, without_tracking
    from newsdata.fetching.secrets import Secrets
    from newsdata.fetching.urls import absolute_url
    from newsdata.readers.web.page_kinds import check_may_be_article, is_same_page

    text, _, feed = decoded(data).partition("\n")
    for key in keys_of(text):
        names_one_story(key)
        "".join(key).encode()
    assert without_tracking(without_tracking(text)) == without_tracking(text)
    if url := absolute_url(text, PAGE):
        assert is_same_page(url, url)
        secrets = Secrets(absolute_url(feed))
        secrets.public_link(url, relative=True, home=PAGE)
        secrets.are_in(secrets.quoted(text))
        with suppress(NewskgError):
            check_may_be_article(url)


def toml(folder: Path, data: bytes) -> None:
    """`rules.toml`, `newskg.toml` and a model's config."""
    from kg_build.rules import parse_rules, read_example
    from newsdata.settings import FILE_NAME, read_settings
    from newskg.models import _read_config
    from recommend.config import make_config
    from recommend.neural.settings import KnowledgeConfig

    (folder / FILE_NAME).write_bytes(data)
    with suppress(NewskgError):
        for rule in parse_rules(data, folder).for_parsing().values():
            for text, *ends in map(read_example, rule.get("examples", [])):
                assert all(text[start:end].strip() for start, end in ends)
    with suppress(NewskgError):
        read_settings(folder)
    with suppress(NewskgError):
        make_config(KnowledgeConfig, "dkn", _read_config(folder / FILE_NAME))


def values(folder: Path, data: bytes) -> None:
    """Money, shares, dates and titles of offices, as the model finds them in a sentence."""
    from kg_build.standing.titles import parse_title
    from kg_build.values import parse_amount, parse_date, parse_share

    if amount := parse_amount(text := decoded(data)):
        assert math.isfinite(amount.value)
    assert (share := parse_share(text)) is None or 0 <= share <= 100
    for published in (None, date(2024, 2, 29), date(1900, 1, 1), date(2100, 12, 31)):
        for coming in (False, True):
            if found := parse_date(text, published, coming, coming):
                date.fromisoformat(f"{found}-01-01"[:10])
    parse_title(text)


def prose(folder: Path, data: bytes) -> None:
    """What reads an article's characters before the model does, and the marked sentences."""
    from kg_build.mentions.components import make_doc
    from kg_build.mentions.preprocessing import RepairedText, mark_sentences, unwrap_lines
    from kg_build.quotes.marks import quotations
    from kg_build.resolution import names
    from kg_build.training.markup import read_line

    repaired = RepairedText(stored := decoded(data))
    text = unwrap_lines(repaired.text)
    assert len(text) == len(repaired.text)
    for language in ("en", "da"):
        mark_sentences(doc := make_doc(_pipeline(language), text, []))
        for quotation in quotations(doc):
            assert quotation.text
    for token in doc:
        start, end = repaired.stored_span(token.idx, token.idx + len(token))
        assert 0 <= start < end <= len(stored)
    if name := " ".join(text.split()[:8]):
        for parse in (names.name_key, names.blocking_key, names.person_name, names.initials):
            parse(name)
        names.national_institution(name)
        names.abbreviates(name.split()[0], name)
    with suppress(ValueError):
        read_line(stored)


@cache
def _pipeline(language: str):
    import spacy

    return spacy.blank(language)


def search(folder: Path, data: bytes) -> None:
    """A search of articles, down to SQLite's own parser, and one of entities."""
    articles, entities = _searched(folder)
    with suppress(NewskgError):
        articles.page(search=decoded(data))
    with suppress(NewskgError):
        articles.page(category=decoded(data))
    with suppress(NewskgError):
        entities.search(decoded(data), 5)


@cache
def _searched(folder: Path):
    from newskg import Workspace
    from newskg.entity_search import NameIndex

    articles = Workspace(folder / "workspace").articles
    articles.put({"id": "1", "title": "U.S. bushfires in 東京", "category": "Arts, Culture"})
    names = {"id": ["a", "b"], "name": ["Ada Quill", "Norvik"], "aliases": [["Ms Quill"], ["NV"]]}
    return articles, NameIndex(pl.DataFrame(names | {"articles": [2, 1]}))


def parameters(folder: Path, data: bytes) -> None:
    """A named query's parameters, an experiment's arms, and a page's signed values."""
    from cypher.named import KINDS, Parameter
    from recommend.experiments.design import parse_arms

    text = decoded(data)
    for kind in KINDS:
        with suppress(NewskgError):
            Parameter("p", kind, "", True, None).read(text)
    with suppress(NewskgError):
        assert math.isclose(sum(arm.share for arm in parse_arms(text.split("\n"))), 100)
    _signed_values(text)


def _signed_values(text: str) -> None:
    """The input is a change to a true token. It is accepted only if it changes nothing."""
    signed, token, impression = _signed()
    place = len(text) % len(token)
    for sent in (text, token + text, token[:place] + text + token[place + len(text) :]):
        request = SimpleNamespace(headers={signed.READER_HEADER: sent})
        request.auth = SimpleNamespace(public=True)
        with suppress(signed.BadTokenError):
            signed.require_token_reader(request)
            assert sent == token
    for sent in (text, impression[:place] + text + impression[place + len(text) :]):
        with suppress(signed.HttpError):
            signed.read_impression("reader", sent)
            assert sent == impression


@cache
def _signed():
    import django
    from django.conf import settings

    apps = ["django.contrib.auth", "django.contrib.contenttypes", "newskg.web.accounts"]
    settings.configure(
        SECRET_KEY="fuzzing", INSTALLED_APPS=apps, AUTH_USER_MODEL="accounts.Account"
    )
    django.setup()
    from newskg.web.api import signed

    shown = signed.Impression(["1", "2"])
    return signed, signed.new_token(), signed.sign_impression("reader", shown, datetime.now(UTC))


def backup(folder: Path, data: bytes) -> None:
    """A damaged backup is refused and leaves nothing, and no backup writes outside its folder."""
    from newskg.backup import restore

    shutil.rmtree(place := folder / "place", ignore_errors=True)
    (folder / "backup.zip").write_bytes(data)
    try:
        restore(folder / "backup.zip", place / "workspace")
    except NewskgError:
        assert not list(place.glob("workspace/*"))
    assert {path.name for path in place.glob("*")} <= {"workspace"}


def _backup(method: int) -> bytes:
    with zipfile.ZipFile(file := BytesIO(), "w", method) as archive:
        archive.comment = b"newskg backup of 2024-03-28T09:10:00+00:00"
        archive.writestr("newskg.toml", "format = 1\n")
        archive.writestr("graph/tables/CURRENT", "1")
    return file.getvalue()


RULES = """[names]
"Norvik.com" = "Organization"
[relations.SUPPLIES]
subject = "Organization"
verbs = ["supply", "invest in"]
inverse = "BUYS_FROM"
confidence = 0.8
examples = ["[A|subject] sells to [B|object].", "[C|object], from [D|subject]",
  "[ E F | Subject ] to [G|object]"]
"""
SETTINGS = """format = 1
language = "en"
[extraction.pipelines]
da = "da_core_news_md"
[graph]
store = "embedded"
[serving]
name = "The Daily Graph"
"""
SEEDS = {
    markup: [
        '<p class="a">Ada &amp;amp; Tom<br>&#191;s</p><!-- c --><script>x</script><![CDATA[a <b]]>',
        '[caption id="1"]<img src="a.jpg" /> A crane[/caption]\n\n[vc_row][sic] Open[/vc_row]',
        "## Port\n\nIt is **open**, [they say](https://example.org/a).\n\n- one\n- two",
    ],
    cards: [
        "By Ada Quill in Oslo, Tom Reyes, Jr. and Kim Lee Diplomatic editor",
        "ada@example.org (Quill, Ada); AFP",
        *(json.dumps([{"name": "Ada", "url": "/a.jpg"}, "Tom"]), "['a', 'b']", '{a,"b c",NULL}'),
        *("//u:p@cdn.example.org/a.jpg?w=1|https://example.org/b.png", "members_only"),
        "28.03.2024 09:30 +0100",
    ],
    reader_ids: ['a\n"b",\n101.0\nNULL\n', "List\n\nname;user_id\nAda;7\n", "id\tx\n1\t2\n"],
    article_urls: [
        "https://u@www.example.org:443/news/a-b-c/amp/?utm_source=x&id=7&b=%20#!/p/1?x",
        "../a.html?key=abcdefgh1\nhttps://example.org/feeds/S3CR3Tc0de/rss.xml?key=abcdefgh1",
        "example.org/tag/port/index.html",
    ],
    toml: [RULES, SETTINGS, 'preset = "paper"\nepochs = 3\ndropout = 0.1\n'],
    values: [
        *("$10.3bn", "two and a half million Australian dollars", "&#36;1,200,000", "51 per cent"),
        *("two thirds", "last Tuesday", "24 December 2004", "two years ago", "next summer"),
        *("2004-12-15", "in May last year", "acting deputy Gov. and co-CEO"),
    ],
    prose: [
        "Mr O¿Neill\xads Ã©mile &amp;amp; Co. said: \"It's 'open'.\n\n\"We go,\" he said.",
        "The port of Tromsø reopened on Monday, when the last\nof its cranes was mended.\n- One",
        "- Vi åbner i dag, siger Ada Quill. »Ja«, „nej“",
        "[Norvik|org1] to [buy|t1] [Halden|org2] for [$4m|amount1] ## acquisition(t1,planned,"
        "actor=org1,target=org2,amount=amount1); OWNS(org1,org2,supposed); org1=org2",
    ],
    search: [
        "U.S. bushfire's",
        'Mr Quil "AND" NEAR(a*)',
        "東京 J. K. émilie",
        "Arts, Culture,Sport",
    ],
    parameters: [
        *("2025-03-31T18:00+01:00", "1e3", "acquisition,results", 'sue "don\'t go"', "true"),
        *("fusion@2,diversity=2,share=10\ndefault,max_age=3", "a:b:c"),
    ],
}
TEXT_TARGETS = {
    check.__name__.replace("_", "-"): (check, [seed.encode() for seed in seeds])
    for check, seeds in SEEDS.items()
} | {"backup": (backup, [_backup(zipfile.ZIP_STORED), _backup(zipfile.ZIP_DEFLATED)])}
