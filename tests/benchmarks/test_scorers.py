"""The benchmarks' scorers, against values that were calculated by hand."""

import gzip
import json
from datetime import UTC, datetime

import numpy as np
import pytest
from spacy.tokens import Doc
from spacy.vocab import Vocab

from benchmarks import different_stories, entities, feed_items, relations
from benchmarks.entities import Label, Mention, Text
from benchmarks.ranking_baseline import popularity_features
from benchmarks.relations import Triple
from benchmarks.scoring import Scores, overlap

# Five labels with an id, and one without. Only the first 60 characters are labelled.
LABELS = [
    Label((0, 9), "Q1", ["Person"]),
    Label((10, 15), "Q1", ["Person"]),
    Label((20, 26), "Q2", ["Place", "Group"]),
    Label((30, 34), "Q3", ["Place"]),
    Label((35, 39), "Q3", ["Place"]),
    Label((40, 45), None),
]
TEXTS = [Text("a", "body", "x" * 80, (0, 60), LABELS)]
MENTIONS = {
    ("a", "body"): [
        Mention((0, 3), "short", "Place", "Q9"),
        Mention((4, 9), "quill", "Person", "Q1"),
        Mention((10, 15), "quill", "Person"),
        Mention((20, 26), "quill", "Person", "Q1"),
        Mention((40, 45), "unknown", "Person", "Q7"),
        Mention((50, 55), "spurious", "Work"),
        Mention((70, 75), "outside", "Work"),
    ]
}
MATCHES = entities.match(TEXTS, MENTIONS)


def test_spans_that_only_touch_do_not_overlap():
    assert overlap((0, 4), (4, 8)) == 0
    assert overlap((0, 6), (4, 8)) == 2 / 8


def test_f1_is_the_harmonic_mean():
    assert Scores(1, 0.25).f1 == 0.4
    assert Scores(0, 0).f1 == 0


def test_b_cubed_averages_over_items():
    # Precision by item: 1, 1, 1/3, 2/3, 2/3. Recall: 2/3, 2/3, 1/3, 1, 1.
    assert entities.b_cubed("aaabb", "xxyyy") == pytest.approx((11 / 15, 11 / 15))
    assert entities.b_cubed("aaab", "xxxx") == pytest.approx((10 / 16, 1))


def test_each_missed_label_is_a_cluster_of_its_own():
    # Precision by label: 2/3, 2/3, 1/3, 1, 1. Recall: 1, 1, 1, 1/2, 1/2.
    assert entities.entity_resolution(MATCHES) == pytest.approx((11 / 15, 4 / 5))


def test_mentions_outside_the_labelled_region_are_not_scored():
    assert entities.mention_detection(TEXTS, MENTIONS) == pytest.approx((5 / 6, 3 / 5))


def test_an_entitys_type_counts_once():
    assert entities.type_accuracy(MATCHES) == 1 / 2


def test_linking_a_label_that_the_base_lacks_costs_precision_but_not_recall():
    assert entities.entity_linking(MATCHES, {"Q1", "Q3"}) == (1 / 2, 1 / 4)


def test_the_baseline_links_a_name_to_its_best_connected_item(tmp_path):
    item, label = entities.WIKIDATA_ITEM, entities.NAME_PROPERTIES[0]
    triples = [
        f'<{item}Q1> <{label}> "Oslo"@en .',
        f'<{item}Q2> <{label}> "Oslo"@en .',
        f'<{item}Q3> <{label}> "Norge"@nb .',
        f"<{item}Q3> <http://www.wikidata.org/prop/direct/P36> <{item}Q1> .",
    ]
    (path := tmp_path / "base.nt.gz").write_bytes(gzip.compress("\n".join(triples).encode()))
    assert entities.read_base(path) == ({"Q1", "Q2", "Q3"}, {"oslo": "Q1"})


def test_a_fact_needs_the_relation_and_both_names_of_an_unused_label():
    ada, bank, oslo = (0, 9), (20, 30), (40, 44)
    labels = [
        Triple("WORKS_FOR", ada, bank),
        Triple("BASED_IN", bank, oslo),
        Triple("LIVES_IN", ada, oslo),
    ]
    sentence = relations.Sentence("", labels, set(relations.CONLL04), relations.CONLL04)
    facts = [
        Triple("LEADS", (4, 9), bank),  # right: leading is working for
        Triple("WORKS_FOR", (4, 9), bank),  # the same fact, to this set
        Triple("WORKS_FOR", (0, 3), bank),  # wrong: the label is used up
        Triple("BASED_IN", oslo, bank),  # wrong: backwards
        Triple("KILLED", ada, oslo),  # wrong: another relation
        Triple("OWNS", ada, bank),  # not scored: the set has no such labels
    ]
    assert relations.micro_scores([relations.judge(sentence, facts)]) == (1 / 4, 1 / 3)


def test_knowledgenet_scores_only_annotated_properties_and_no_pronouns(tmp_path):
    def name(start, text):
        return {"start": start, "end": start + len(text), "text": text}

    line = {
        "text": "Ada founded Norvik in Oslo, and she runs it.",
        "annotated_properties": ["FOUNDED_BY"],
        "facts": [
            {"property": "FOUNDED_BY", "subject": name(12, "Norvik"), "object": founder}
            for founder in (name(0, "Ada"), name(32, "she"))
        ],
    }
    (path := tmp_path / "fold.jsonl").write_text(json.dumps(line))
    (sentence,) = relations.read_knowledgenet(path)
    facts = [Triple("FOUNDED", (0, 3), (12, 18)), Triple("BASED_IN", (12, 18), (22, 26))]
    assert relations.micro_scores([relations.judge(sentence, facts)]) == (1, 1)


def test_the_baseline_relates_near_neighbours_in_the_order_of_their_types():
    words = ["Norvik", "chief", "Ada", "spoke", "at", "length", "in", "Oslo"]
    doc = Doc(Vocab(), words, ents=["B-ORG", "O", "B-PERSON", *"OOOO", "B-GPE"])
    assert relations.neighbour_facts(doc.ents) == [Triple("WORKS_FOR", (13, 16), (0, 6))]


def test_the_ranking_baseline_counts_only_earlier_hours():
    articles, hours, clicked = np.array([[0, 0, 0, 1], [5, 5, 6, 6], [1, 0, 1, 1]])
    age, views, rates = popularity_features(articles, hours, clicked)
    assert age.tolist() == [0, 0, 1, 0]
    # With a half-life of one hour, two views and one click have become 1 and 0.5.
    assert views[:, 0].tolist() == [0, 0, 1, 0]
    assert rates[:, 0] == pytest.approx([1 / 20, 1 / 20, 1.5 / 21, 1 / 20])


def test_a_revision_shares_a_title_or_an_opening_and_is_no_copy():
    texts = [("Port shuts", "A."), ("Port shuts", "A."), ("Port shuts", "B."), ("Rain", "C.")]
    stories = [{"id": str(n), "title": t, "body": b} for n, (t, b) in enumerate(texts)]
    assert different_stories.revisions(stories) == [(stories[0], stories[2])]


def test_a_feeds_wrong_title_or_date_is_not_counted_as_the_same(tmp_path):
    item = "<item><title>{}</title><pubDate>Mon, 03 Mar 2025 07:00:00 +0100</pubDate></item>"
    (path := tmp_path / "feed.rss").write_text(f"<rss>{''.join(map(item.format, 'ABC'))}</rss>")
    six, seven = (datetime(2025, 3, 3, hour, tzinfo=UTC) for hour in (6, 7))
    counts = feed_items.compare(feed_items.plain_items(path), [("A", six), ("B", seven)])
    assert counts == {"items": 3, "read": 2, "same title": 2, "same date": 1}


def test_the_reliability_table_has_a_row_for_each_tenth_of_confidence():
    judged = [(0.62, True), (0.68, False), (0.9, True), (1.0, True)]
    rows = [value for row in relations.reliability_table(judged) for value in row]
    assert rows == pytest.approx([2, 0.65, 0.5, 2, 0.95, 1])
