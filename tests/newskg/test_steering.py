"""Editors' rules, readers' feedback and sensitive articles, and why an article is in a feed or not.

The paper has no graph, model or clicks, so its feed has the newest article first.
"""

import shutil
from datetime import UTC, datetime, timedelta

import pytest

from newsdata.errors import Conflict, NewskgError, NotFound
from newsdata.sql import rules as stored_rules
from newskg import Workspace
from newskg.live import Click
from recommend.feed import pipeline, snapshot
from tests.newskg.traces import traces

NOW = datetime.now(UTC)
# Each is a day older than the one before.
SECTIONS = {"apples": None, "bridges": None, "comets": None, "drums": "Music", "harps": "Music"}
NEWEST_FIRST = list(SECTIONS)
# Enough to make two articles alike, and too little to make them one story.
SHARED = "quay crane tide cargo"


def ids(items):
    return [item.article_id for item in items]


def days_ago(days):
    return NOW - timedelta(days=days)


def text_of(name, shared=""):
    return " ".join([shared, shared, *(f"{letter}{name}" for letter in "abcdefghijklmnop")])


def publish(paper, id, age, **fields):
    usual = {"title": id.title(), "body": text_of(id), "published_at": days_ago(age)}
    paper.articles.put({"id": id, **usual, **fields})


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    paper = Workspace(tmp_path_factory.mktemp("steering") / "workspace")
    for age, (id, category) in enumerate(SECTIONS.items(), 1):
        body = text_of(id, SHARED * (id in ("apples", "bridges")))
        publish(paper, id, age, category=category, body=body, url=f"https://gazette.example/{id}")
    return paper.path


@pytest.fixture
def paper(stored, tmp_path):
    return Workspace(shutil.copytree(stored, tmp_path / "paper"))


@pytest.fixture
def rules(paper):
    """Those of another program than the one that serves."""
    return Workspace(paper.path).feed.rules


@pytest.fixture
def live(paper):
    with paper.feed.live(build=False) as live:
        yield live


def test_each_action_holds_from_the_next_request_until_it_is_deleted(paper, live, rules):
    plain = ids(live.serve(None).items)
    assert sorted(plain) == NEWEST_FIRST
    for asked, check in [
        ({"action": "pin", "article_id": "harps", "position": 2}, lambda f: f[1] == "harps"),
        ({"action": "boost", "article_id": "harps"}, lambda f: f[0] == "harps"),
        ({"action": "boost", "category": "music"}, lambda f: f[:2] == ["drums", "harps"]),
        ({"action": "bury", "article_id": "apples"}, lambda f: f[4] == "apples"),
        ({"action": "block", "category": "Music"}, lambda f: sorted(f) == NEWEST_FIRST[:3]),
    ]:
        assert not check(plain)
        rule = rules.add(**asked)
        items = live.serve(None).items
        assert check(ids(items)), asked
        assert ids(paper.feed.recommend()) == ids(items)
        assert [item.score for item in items] == sorted((i.score for i in items), reverse=True)
        rules.delete(rule.id)
        assert ids(live.serve(None).items) == plain
    assert rules.list() == []


def test_an_item_says_which_rule_put_it_there(paper, rules):
    rules.add("pin", article_id="https://gazette.example/harps?utm_source=desk")
    rules.add("boost", article_id="comets")
    pinned, boosted, plain = paper.feed.recommend(k=3)
    assert (pinned.article_id, pinned.rule, pinned.why) == (
        "harps",
        "pin",
        "Pinned by the editors.",
    )
    assert (boosted.article_id, boosted.rule) == ("comets", "boost")
    assert boosted.why.startswith("Promoted by the editors. ")
    assert plain.rule is None


def test_an_earlier_feed_has_the_rules_of_its_time(paper, rules):
    rules.add("block", article_id="comets", starts_at=days_ago(2), ends_at=days_ago(1))
    rules.delete(rules.add("block", article_id="drums", starts_at=days_ago(1)).id)
    coming = rules.add("block", article_id="harps", starts_at=days_ago(-1))

    def missing(age):
        return {"comets", "drums", "harps"} - set(ids(paper.feed.recommend(at=days_ago(age))))

    assert [missing(age) for age in (2.5, 2, 1, -0.5, -1)] == [
        *(set(), {"comets"}, {"drums"}, set(), {"harps"})
    ]
    assert rules.list() == [coming]


def test_a_running_feed_sees_a_rule_start_and_end(live, rules, monkeypatch):
    rules.add("block", article_id="apples", starts_at=days_ago(-1), ends_at=days_ago(-2))
    at = live._refresher.current.loaded.snapshot.at
    shown = []
    for age in 0, -1, -2, -1.5:
        monkeypatch.setattr(live, "_context", lambda _, age=age: at(days_ago(age).timestamp()))
        shown.append("apples" in ids(live.serve(None).items))
    assert shown == [True, False, True, False]


def test_a_block_beats_a_pin_and_the_narrowest_boost_or_bury_decides(paper, rules):
    rules.add("block", article_id="comets")
    rules.add("pin", article_id="comets")
    rules.add("boost", article_id="harps")
    rules.add("bury", category="Music")
    assert ids(paper.feed.recommend()) == ["harps", "apples", "bridges", "drums"]


def test_the_newer_of_two_pins_has_the_position_and_no_third_is_moved(paper, rules):
    for id, position in ("bridges", 2), ("comets", 1), ("harps", 1), ("drums", 9):
        rules.add("pin", article_id=id, position=position)
    assert ids(paper.feed.recommend(k=4)) == ["harps", "bridges", "comets", "apples"]
    assert ids(paper.feed.recommend(k=1)) == ["harps"]
    assert ids(paper.feed.recommend(k=9))[3:] == ["apples", "drums"]


def test_a_pin_yields_to_reads_and_filters_and_is_on_one_page(paper, rules):
    rules.add("pin", category="Music")
    assert ids(paper.feed.recommend(k=2)) == ["drums", "apples"]
    assert ids(paper.feed.recommend(history=["drums"], k=1)) == ["harps"]
    assert ids(paper.feed.recommend(max_age=36)) == ["apples"]
    assert ids(paper.feed.recommend(exclude=["drums", "apples"], k=1)) == ["bridges"]


def test_a_pin_or_a_boost_makes_an_old_article_a_candidate(paper, rules, monkeypatch):
    monkeypatch.setattr(snapshot, "SMALLEST_POOL", 2)
    publish(paper, "kites", 400)
    publish(paper, "looms", 400, category="Craft")
    assert paper.feed.explain("kites", k=2).step == "not a candidate"
    rules.add("pin", category="craft")
    rules.add("boost", article_id="kites")
    assert ids(paper.feed.recommend(k=2)) == ["looms", "kites"]


def test_a_pin_keeps_its_place_when_a_new_article_has_a_trial(paper, rules, monkeypatch):
    monkeypatch.setattr("recommend.feed.exploration.FEWEST_FEEDS", 0)
    monkeypatch.setattr("recommend.feed.exploration.TRIAL_SHARE", 1)
    publish(paper, "news", 0.01)
    for id in "apples", "comets", "drums":
        rules.add("boost", article_id=id)
    rules.add("pin", article_id="harps", position=3)
    assert ids(paper.feed.recommend("u", k=4))[2:] == ["harps", "news"]
    assert [paper.feed.explain(id, "u", k=4).step for id in ("news", "drums")] == ["trial"] * 2
    rules.add("bury", article_id="news")
    assert "news" not in ids(paper.feed.recommend("u", k=4))


def test_blocks_and_mutes_hold_in_every_list_and_pins_only_in_feeds(paper, live, rules):
    live.clicks([Click("other", "bridges"), Click("other", "drums")])
    rules.add("pin", article_id="harps")
    assert ids(live.related("apples")) == ["bridges"]
    assert ids(live.trending()) == ["bridges", "drums"]
    rules.add("block", article_id="bridges")
    paper.feed.feedback.add("u", "mute", category="music")
    assert live.related("apples") == live.trending(user="u") == []
    assert live.allowed([*NEWEST_FIRST, "unknown"], "u") == ["apples", "comets", "unknown"]


def test_a_rule_and_a_mute_follow_an_entity_that_is_merged(workspace):
    feed, names = workspace.feed, ("Tom Weller", "Maria Santos")

    def steps(user=None):
        """Of articles that name only Weller, only Santos, and neither."""
        return [feed.explain(id, user).step for id in ("a3", "a6", "a5")]

    pin = feed.rules.add("pin", entity_id="tom weller")
    assert [(item.article_id, item.rule) for item in feed.recommend(k=1)] in (
        *([("a2", "pin")], [("a3", "pin")]),
    )
    feed.rules.delete(pin.id)
    blocks = [feed.rules.delete(feed.rules.add("block", entity_id=name).id) for name in names]
    for name, block in zip(names, blocks, strict=True):
        feed.feedback.add(name, "mute", entity_id=block.entity_id)
    assert [[step == "muted" for step in steps(name)] for name in names] == [[1, 0, 0], [0, 1, 0]]
    blocks = [feed.rules.add("block", entity_id=name) for name in names]
    workspace.graph.curation.merge(*names)
    for block in blocks:
        assert [step == "blocked" for step in steps()] == [1, 1, 0]
        feed.rules.delete(block.id)
    for name in names:
        assert [step == "muted" for step in steps(name)] == [1, 1, 0]
    with pytest.raises(NotFound, match="Did you mean"):
        feed.rules.add("block", entity_id="Tom Weler")


def test_a_mute_beats_a_boost_and_a_pin_for_that_reader_until_it_is_undone(paper, rules):
    rules.add("boost", category="Music")
    rules.add("pin", article_id="harps")
    feedback = paper.feed.feedback
    mute = feedback.add("u", "mute", category="MUSIC")
    assert feedback.add("u", "mute", category="Music") == mute
    rows = paper.feed.recommend_many(["u", "v"], k=1)
    assert [row["article_id"] for row in rows] == ["apples", "harps"]
    assert ids(paper.feed.recommend("u", k=1, at=days_ago(0.5), category="Music")) == ["drums"]
    with pytest.raises(NotFound):
        feedback.delete("v", mute.id)
    feedback.delete("u", mute.id)
    assert ids(paper.feed.recommend("u", k=1)) == ["harps"]


def test_less_like_this_hides_an_article_and_lowers_its_like_even_if_it_was_read(paper, live):
    live.click("u", "apples")
    assert ids(live.serve("u").items)[0] == "bridges"
    paper.feed.feedback.add("u", "less", article_id="apples")
    paper.feed.feedback.add("v", "less", article_id="apples")
    for user in "uv":
        assert ids(live.serve(user).items) == ["comets", "drums", "harps", "bridges"]


def test_rules_and_feedback_go_with_their_article_or_reader(paper, rules):
    rules.delete(rules.add("pin", article_id="comets").id)
    rules.add("bury", article_id="comets")
    for user, id in ("reader-kim", "apples"), ("v", "comets"):
        paper.feed.feedback.add(user, "less", article_id=id)
    [exported] = paper.articles.reader_data("reader-kim")["feedback"]
    assert (exported["action"], exported["article_id"]) == ("less", "apples")
    paper.articles.remove_all(["comets"], ["reader-kim"])
    assert traces(paper.path, "comets", "reader-kim") == set()
    with pytest.raises(Conflict, match="deleted"):
        paper.feed.feedback.add("reader-kim", "mute", category="Music")


def test_bad_input_is_named_and_stores_nothing(paper, rules, monkeypatch):
    publish(paper, "soon", -1)
    one = {"article_id": "apples"}
    for action, given, cause in [
        ("pim", one, "Did you mean 'pin'"),
        ("pin", {}, "exactly one"),
        ("pin", one | {"category": "Music"}, "exactly one"),
        ("pin", {"category": " "}, "exactly one"),
        ("pin", one | {"position": 0}, "from 1 to 100"),
        ("pin", one | {"position": 1.5}, "from 1 to 100"),
        ("bury", one | {"position": 1}, "Only a pin"),
        ("pin", one | {"ends_at": days_ago(1)}, "not after its start"),
        ("pin", one | {"ends_at": "soon"}, "not a time"),
        ("pin", one | {"ends_at": "9999-12-31T23:00-05:00"}, "from 1970"),
        ("pin", {"article_id": "pears"}, "no article"),
        ("pin", {"entity_id": "e000000000000"}, "no entity"),
        ("pin", {"category": "Musik"}, "Did you mean 'Music'"),
    ]:
        with pytest.raises(NewskgError, match=cause):
            rules.add(action, **given)
    for action, given, cause in [
        ("mute", one, "`less` takes"),
        ("less", {"category": "Music"}, "`less` takes"),
        ("less", {"article_id": "soon"}, "no article"),
    ]:
        with pytest.raises(NewskgError, match=cause):
            paper.feed.feedback.add("u", action, **given)
    with pytest.raises(NotFound):
        rules.delete(10**30)
    assert rules.list() == paper.feed.feedback.list("u") == []
    monkeypatch.setattr(stored_rules, "MOST_RULES", 1)
    monkeypatch.setattr(stored_rules, "MOST_FEEDBACK", 1)
    rules.add("pin", article_id="soon"), paper.feed.feedback.add("u", "less", **one)
    with pytest.raises(NewskgError, match="limit"):
        rules.add("pin", **one)
    with pytest.raises(NewskgError, match="Undo one"):
        paper.feed.feedback.add("u", "mute", category="Music")


@pytest.mark.parametrize("model", [None, "popular"])
def test_clicks_do_not_lift_a_sensitive_article(paper, rules, model):
    with paper.feed.live(build=False) as live:
        for n in range(30):
            shown = live.serve(f"u{n}")
            live.click(f"u{n}", "harps", impression_id=shown.impression_id)
        later = {"at": datetime.now(UTC) + timedelta(hours=2), "model": model}
        assert ids(paper.feed.recommend(**later))[0] == ids(live.trending())[0] == "harps"
        paper.articles.put({"id": "harps", "sensitive": True})
        live.settle()
        assert live.trending() == []
    items = paper.feed.recommend(**later)
    assert "harps" not in ids(items)[:2]
    assert "reader" not in items[ids(items).index("harps")].why
    assert ids(paper.feed.recommend(history=["drums"], topics=["Music"], **later))[0] == "harps"
    rules.add("pin", article_id="harps")
    assert ids(paper.feed.recommend(**later))[0] == "harps"


def test_clicks_do_not_retrieve_a_sensitive_article(paper, live, monkeypatch):
    monkeypatch.setattr(pipeline, "CANDIDATES", 1)
    monkeypatch.setattr(pipeline, "CANDIDATES_A_PLACE", 2)
    live.clicks([Click(f"u{n}", "harps") for n in range(9)])
    assert paper.feed.explain("harps", k=1).rank == 1
    paper.articles.put({"id": "harps", "sensitive": True})
    assert paper.feed.explain("harps", k=1).step == "not a candidate"


def test_why_names_the_step_that_decided(paper, rules):
    publish(paper, "soon", -1)
    publish(paper, "offer", 1, expires_at=days_ago(0.5))
    publish(paper, "rewrite", 1.1, title="Apples", body=text_of("apples", SHARED) + " More later.")
    explain, block = paper.feed.explain, rules.add("block", article_id="comets")
    pin = rules.add("pin", article_id="drums", position=2)
    paper.feed.feedback.add("u", "mute", category="Music")
    paper.feed.feedback.add("u", "less", article_id="apples")
    assert [explain(id, "u").step for id in ("soon", "offer", "comets", "harps", "apples")] == [
        *("not out", "expired", "blocked", "muted", "less like this")
    ]
    assert explain("comets").rule_id == block.id
    assert explain("harps", "u").text == "The reader has muted the section Music."
    assert explain("harps", history=["harps"]).step == "read"
    assert explain("harps", max_age=48).text == "The filter max_age leaves it out."
    assert explain("harps", exclude=["harps"]).text == "The filter exclude leaves it out."
    pinned = explain("drums")
    assert (pinned.step, pinned.shown, pinned.rank, pinned.rule_id) == ("pinned", True, 2, pin.id)
    for asked, which in [
        ({}, "which is at position 1"),
        ({"history": ["apples"]}, "which the reader has read"),
        ({"exclude": ["apples"]}, "which is excluded"),
        ({"user": "u"}, "of which the reader wants less"),
    ]:
        assert explain("rewrite", **asked).text == f"It is on the same story as “Apples”, {which}."
    rules.add("bury", article_id="bridges")
    low = explain("bridges", k=2)
    assert (low.step, low.shown, low.rank, low.parts["rule"]) == ("ranked", False, 4, -6)
    assert ids(paper.feed.recommend())[3] == "bridges"


def test_a_reason_names_no_read_that_is_blocked_or_disliked(paper, live, rules):
    def names_it():
        return any("Apples" in item.why for item in live.prepare_feed("ida").items)

    live.click("ida", "apples")
    assert names_it()
    block = rules.add("block", article_id="apples")
    assert not names_it()
    rules.delete(block.id)
    paper.feed.feedback.add("ida", "less", article_id="apples")
    assert not names_it()


def test_a_click_on_a_url_counts_in_a_loaded_feed_once_its_article_is_stored(paper, live):
    url = "https://gazette.example/eagles"
    live.click("ida", url)
    assert sorted(ids(paper.feed.recommend("ida"))) == NEWEST_FIRST
    publish(paper, "eagles", 0.5, url=url)
    assert sorted(ids(paper.feed.recommend("ida"))) == NEWEST_FIRST


def test_a_trending_article_with_only_a_bounce_has_one_reader(live):
    live.click("ida", "apples", seconds=2)
    assert [item.why for item in live.trending()] == ["Opened by 1 reader so far."]
