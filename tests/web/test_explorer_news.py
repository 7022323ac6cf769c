"""The explorer's events, quotes, stories, offices and namesakes."""

import re
import shutil
from dataclasses import replace

import pytest

from newsdata.sql.listing import Listing
from newskg import Workspace
from tests.web.test_explorer_pages import drawn, words

CHARGE = "Police charged Hugo Ferris with fraud on Monday."
ACQUITTAL = "A jury acquitted Hugo Ferris of fraud on Friday."
BID = "Altamar Group has offered to buy Corvo Energy for $2bn."
PURCHASE = "Altamar Group bought Corvo Energy for $2.5bn on Tuesday."
EXACT = "We will keep every <i>job</i> at Corvo Energy"
REPORTED = "the takeover was good for customers"
# (id, day, title, body)
ARTICLES = [
    ("ferris-1", "2024-03-05", "A case at the docks", CHARGE),
    ("ferris-2", "2024-06-08", "The docks case ends", ACQUITTAL),
    ("bid/1", "2024-04-02", "Altamar and Corvo Energy: the offer",
     f'{BID} "{EXACT}," said Nora Vance, the chief executive of Altamar Group.'),
    ("bid/2", "2024-04-10", "Altamar and Corvo Energy: the price",
     f"{PURCHASE} Nora Vance, the chief executive of Altamar Group, said that {REPORTED}."),
    ("talks", "2024-05-02", "Talks ahead", "Mira Dahl will hold talks with Omar Reyes next week."),
    ("cabinet", "2024-05-01", "A school visit",
     "Home Secretary Clara Wynn visited a school. Ms Wynn thanked the teachers."),
]  # fmt: skip


@pytest.fixture(scope="module")
def built(pristine, tmp_path_factory):
    """The newsroom with ARTICLES, and with a second Helen Okafor."""
    copy = Workspace(shutil.copytree(pristine, tmp_path_factory.mktemp("news") / "workspace"))
    for article_id, day, title, body in ARTICLES:
        copy.articles.put({"id": article_id, "published_at": day, "title": title, "body": body})
    with copy.graph.keep_open():
        copy.graph.curation.split("Helen Okafor", articles=["battery"])
        yield copy


@pytest.fixture(autouse=True)
def graph(served, built, monkeypatch):
    """The pages show `built`. A test's decisions are undone after it."""
    from django.conf import settings

    monkeypatch.setattr(settings, "WORKSPACE", built)
    yield built.graph
    for decision in built.graph.curation.decisions()[1:]:
        built.graph.curation.undo(decision.id, wait=False)


@pytest.fixture
def at(graph):
    return lambda name: f"/explore/entities/{graph.search(name)[0]['id']}/"


@pytest.fixture
def takeover(graph):
    [event] = graph.events("Corvo Energy", kind="acquisition")
    return event


def audited(staff):
    from newskg.web.accounts.models import AuditEntry

    return list(AuditEntry.objects.filter(actor=staff.username).values_list("action", "subject"))


def test_an_entitys_page_opens_with_what_happened(client, at):
    opening = words(client.get(at("Corvo Energy"))).partition("Network")[0]
    assert "Acquisition of Corvo Energy by Altamar Group Happened 2 reports USD 2.5bn" in opening
    assert PURCHASE in opening


def test_networks_and_paths_use_an_event_with_its_status(client, at):
    path = client.get("/explore/connect/", {"from": "Mira Dahl", "to": "Omar Reyes"})
    for response in path, client.get(at("Mira Dahl")):
        assert "meeting (planned)" in [line["phrase"] for line in drawn(response)["lines"]]
    assert re.search("strongest path.*?Meeting of .*? Planned or possible", words(path))


def test_an_events_page_shows_its_course(client, takeover):
    shown = words(client.get(f"/explore/events/{takeover['id']}/"))
    assert re.search(
        f"Planned or possible USD 2bn {re.escape(BID)}.*Happened USD 2.5bn.*9 April 2024", shown
    )


def test_a_visitor_sees_a_charge_only_as_its_sentence_with_the_acquittal(client, staff, graph, at):
    [charge] = graph.events("Hugo Ferris", kind="charge")
    pages = [at("Hugo Ferris"), at("Hugo Ferris") + "events/", f"/explore/events/{charge['id']}/"]
    pages += ["/explore/events/?words=Ferris"]
    for page in pages:
        response = client.get(page)
        assert re.search(f"{CHARGE}.*A later report Reported {ACQUITTAL}", words(response)), page
        ours = re.sub("(?s)<blockquote.*?</blockquote>", "", response.text)
        assert not re.findall("(?i)charge|acquit|fraud|penalt|attack|investig", ours), page
    assert client.get("/explore/events/", {"kind": "charge"}).status_code == 400
    client.force_login(staff)
    for page in [*pages, "/explore/events/?kind=charge"]:
        assert "Investigation or charge of Hugo Ferris" in words(client.get(page)), page


@pytest.fixture
def paywall(built, monkeypatch):
    """Marks articles as they are read. A real edit would hide their quotes until the next build."""
    many, ids = Listing.many, set()

    def marked(listing, wanted):
        return [replace(one, paywalled=one.id in ids) for one in many(listing, wanted)]

    monkeypatch.setattr(Listing, "many", marked)
    return ids


def test_only_staff_see_sentences_of_paywalled_bodies(client, staff, graph, at, paywall):
    paywall.update(["bid/1", "bid/2", "cabinet", "talks"])
    vance, altamar = at("Nora Vance"), graph.search("Altamar Group")[0]["id"]
    title, meeting = "the chief executive of Altamar Group", "will hold talks"
    expected = {
        vance: title,
        vance + "facts/": title,
        vance + "timeline/": title,
        vance + f"with/{altamar}/": title,
        vance + "quotes/": EXACT,
        at("Clara Wynn") + "offices/": "visited a school",
        at("Mira Dahl"): meeting,
        "/explore/events/?words=Corvo": PURCHASE,
        "/explore/connect/?from=Nora+Vance&to=Altamar+Group": title,
        "/explore/connect/?from=Mira+Dahl&to=Omar+Reyes": meeting,
    }

    def showing():
        answers = {page: client.get(page) for page in expected}
        assert {answer.status_code for answer in answers.values()} == {200}
        return [page for page, answer in answers.items() if expected[page] in words(answer)]

    assert showing() == []
    client.force_login(staff)
    assert showing() == list(expected)


def test_a_paywall_never_leaves_an_event_out_of_date(graph, paywall):
    def sentences(name):
        events = graph.events(name, public=True)
        return [[report["sentence"] for report in event["reports"]] for event in events]

    paywall.update(["bid/1", "ferris-2"])
    assert (sentences("Corvo Energy"), sentences("Hugo Ferris")) == ([[PURCHASE]], [])
    paywall.symmetric_difference_update(["bid/1", "bid/2"])
    assert sentences("Corvo Energy") == []


def test_only_exact_words_get_quotation_marks(client, at):
    response = client.get(at("Nora Vance") + "quotes/")
    assert f"“{EXACT}” Nora Vance" in words(response)
    assert f"Reported speech: not exact words {REPORTED} Nora Vance" in words(response)
    assert (response.text.count("<blockquote"), "<i>" in response.text) == (1, False)
    assert EXACT in words(client.get(at("Corvo Energy") + "quotes/about/"))
    assert "No quotes match" in words(client.get(at("Nora Vance") + "quotes/", {"words": "cod"}))


def test_a_list_comes_by_pages_that_keep_its_filter(client, at, monkeypatch):
    monkeypatch.setattr("newskg.web.explorer.views.PAGE_LENGTH", 1)
    first, second = (client.get(at("Nora Vance") + "quotes/", {"page": n}) for n in ("x", 2))
    assert (REPORTED in words(first), EXACT in words(second)) == (True, True)
    assert ('rel="next"' in first.text, 'rel="next"' in second.text) == (True, False)
    assert "?words=Ferris&amp;page=2" in client.get("/explore/events/?words=Ferris").text


def test_an_article_links_to_its_story_and_the_story_has_its_events(client):
    address = re.search('href="(/explore/stories/[^"]+)"', client.get("/articles/bid%252F2/").text)[
        1
    ]
    assert address in client.get("/explore/stories/", {"words": "Corvo"}).text
    shown = words(client.get(address))
    assert "2 articles2 Apr 2024 to 10 Apr 2024" in shown
    assert "9 April 2024 Acquisition of Corvo Energy by Altamar Group Happened" in shown
    assert "/explore/stories/" not in client.get("/articles/comet/").text


def test_odd_input_is_never_a_fault(client, at):
    for text in "\0", '"', "9" * 999:
        for page in "/explore/events/", "/explore/stories/", at("Oslo") + "quotes/":
            assert client.get(page, {"words": text, "page": text}).status_code in (200, 400), page
        for kind in "events", "stories":
            assert client.get(f"/explore/{kind}/{text}/").status_code == 404


def test_staff_reject_a_report_and_then_the_event(editor, staff, takeover):
    page = f"/explore/events/{takeover['id']}/"
    *_, last_report, event = re.findall(r'name="id" value="(\w+)"', editor.get(page).text)
    editor.post("/explore/corrections/reject/", {"id": last_report})
    shown = words(editor.get(page))
    assert ("Planned or possible Acquisition" in shown, PURCHASE in shown) == (True, False)
    editor.post("/explore/corrections/reject/", {"id": event})
    assert editor.get(page).status_code == 404
    assert [action for action, _ in audited(staff)] == ["reject", "reject"]


def test_a_rejected_quote_goes_at_once_and_its_words_stay_out_of_the_log(editor, staff, graph, at):
    [quote] = graph.quotes("Nora Vance", direct=True)
    assert EXACT in words(editor.get(f"/explore/quotes/{quote['id']}/"))
    editor.post("/explore/corrections/reject/", {"id": quote["id"]}, follow=True)
    assert EXACT not in words(editor.get(at("Nora Vance") + "quotes/"))
    assert audited(staff) == [("reject", f"quote {quote['id']}")]


def test_an_office_is_shown_and_can_be_rejected(editor, at):
    page = editor.get(at("Clara Wynn") + "offices/")
    assert "clara wynn is home secretary" in words(page).lower()
    form = editor.get(re.search('href="(/explore/facts/[^"]+)"', page.text)[1])
    facts = re.findall(r'name="id" value="(\w+)"', form.text)
    editor.post("/explore/corrections/reject/", {"id": facts})
    assert "No offices have been found" in words(editor.get(at("Clara Wynn") + "offices/"))


def test_namesakes_are_told_apart_and_link_to_each_other(client, graph):
    suggested = client.get("/explore/suggestions/", {"q": "Helen Okafor"}).text
    labels = re.findall('<option value="(Helen Okafor, .+?)"', suggested)
    ids = [row["id"] for row in graph.search("Helen Okafor")]
    assert len(set(labels)) == len(ids) == 2
    for label, own, other in zip(labels, ids, reversed(ids), strict=True):
        qualified = "{} ({})".format(*label.split(", ", 1))
        assert qualified in words(client.get("/explore/", {"q": "Okafor"}))
        assert f'/entities/{other}/">Helen Okafor, ' in client.get(f"/explore/entities/{own}/").text
        connect = client.get("/explore/connect/", {"from": label, "to": "Norway"})
        assert f'name="from_was" value="{own}"' in connect.text
    assert "qualifier" not in client.get("/explore/", {"q": "Oslo"}).text


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({"role": "chairman", "since": "2001"}, "leads it, as chairman, since 2001"),
        ({"role": "hitman"}, "leads it"),
        ({"former": True, "until": "2004-12"}, "led it, until December 2004"),
        ({"since": "2001-06-08", "until": "2004"}, "leads it, from 8 June 2001 to 2004"),
        ({"relation": "OWNS", "share": 49.0, "former": True}, "owned 49% of it"),
    ],
)
def test_a_fact_reads_in_plain_words(values, expected):
    from newskg.web.explorer.claims import Claim

    claim = Claim({}, {}, **{"relation": "LEADS", "sentence": "Chairman Quill spoke."} | values)
    assert f"{claim.phrase} it{claim.details}" == expected


@pytest.mark.browser
def test_an_editor_splits_by_article_on_a_phone(page, log_in, staff, at, monkeypatch):
    monkeypatch.setattr("newskg.web.explorer.corrections.ARTICLES_A_PAGE", 2)
    page.set_viewport_size({"width": 360, "height": 740})
    log_in(staff)
    page.goto(at("Leo Martins") + "correct/")
    page.get_by_role("link", name="Choose the articles").press("Enter")
    page.get_by_label("A late goal wins the cup").press("Space")
    page.get_by_role("button", name="Next").press("Enter")
    page.get_by_label("The striker is out").press("Space")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    with page.expect_navigation():
        page.keyboard.press("Enter")
    assert audited(staff) == [("split", "'Leo Martins' is a namesake in 'final', 'injury'")]
