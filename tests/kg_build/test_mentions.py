"""Finding names, with the real English pipeline."""

import pytest
import spacy
from spacy.language import Language
from spacy.tokens import Doc, Span

from kg_build.mentions import add_mention_steps
from kg_build.mentions.components import GivenNames, find_names, make_doc
from kg_build.mentions.labels import entity_type
from kg_build.mentions.rows import EXTRA_COLUMNS, mention_rows


def names(nlp: Language, text: str) -> list[str]:
    return [text[row["start"] : row["end"]] for row in mention_rows(nlp(text))]


def mended(text: str, *spans: tuple[str, str], language: str = "en") -> list[tuple[str, str]]:
    """What becomes of the spans that a recogniser might give, whatever today's does."""
    doc = spacy.blank(language)(text)
    found = [doc.char_span(text.index(s), text.index(s) + len(s), label) for s, label in spans]
    doc.set_ents([span for span in found if span])
    assert len(doc.ents) == len(spans)
    find_names(doc)
    return [(span.text, span.label_) for span in doc.ents]


@pytest.mark.parametrize(
    ("span", "label", "expected"),
    [
        ("the Halden Group", "ORG", ["Halden Group"]),
        ("Ada Quill's", "PERSON", ["Ada Quill"]),
        ('"Norvik"', "ORG", ["Norvik"]),
        ("Ms. Quill", "PERSON", ["Quill"]),
        ("Mr Quill", "WORK_OF_ART", ["Quill"]),
        ("Norvik Chairman Ada Quill", "ORG", ["Norvik", "Ada Quill"]),
        ("French Foreign Minister Ada Quill", "PERSON", ["French", "Ada Quill"]),
        ("Rapper Tom Quill", "PERSON", ["Tom Quill"]),
        ("Princess Ada", "PERSON", ["Princess Ada"]),
        ("General Halden Motors", "ORG", ["General Halden Motors"]),
        ("Norway's Norvik", "ORG", ["Norway", "Norvik"]),
        ("Quill's Pension Service", "ORG", ["Quill's Pension Service"]),
        ("Swiss Norvik", "ORG", ["Swiss", "Norvik"]),
        ("Swiss Freight", "ORG", ["Swiss Freight"]),
        ("Norvik Inc NRVK", "ORG", ["Norvik Inc"]),
        ("Norvik until Halden", "ORG", ["Norvik", "Halden"]),
        ("Halden, Norway", "GPE", ["Halden", "Norway"]),
        ("Norvik, Inc.", "ORG", ["Norvik, Inc."]),
        ("Halden-based", "GPE", ["Halden"]),
        ("Ban Ki-moon", "PERSON", ["Ban Ki-moon"]),
        ("Halden 2-1", "ORG", ["Halden"]),
        ("Trinidad and Tobago", "GPE", ["Trinidad and Tobago"]),
        ("C++", "PRODUCT", ["C++"]),
        ("AC/DC", "ORG", ["AC/DC"]),
    ],
)
def test_a_span_is_cut_down_to_its_names(span: str, label: str, expected: list[str]) -> None:
    assert [text for text, _ in mended(f"We met {span} there.", (span, label))] == expected


@pytest.mark.parametrize(
    "junk", ["cts", "Chief Executive", "Ph.D.", "Tuesdays", "DVDs", "NRVK.OL", "ada@norvik.example"]
)
def test_what_names_nothing_is_dropped(junk: str) -> None:
    assert mended(f"We saw {junk} there.", (junk, "ORG")) == []


def test_a_currency_does_not_mention_its_country() -> None:
    found = mended("It cost 40 Swiss francs in Swiss shops.", ("Swiss", "NORP"))
    assert found == [("Swiss", "NORP")]


def test_a_generic_word_stays_only_where_it_may_be_short_for_a_name() -> None:
    assert mended("So the Commission met.", ("Commission", "ORG")) == []
    spans = ("Commission", "ORG"), ("Halden Commission", "ORG")
    assert len(mended("So the Commission, or Halden Commission, met.", *spans)) == 2


@pytest.mark.parametrize(
    ("text", "spans", "expected"),
    [
        ("We met Ada van der Quill.", [("Ada", "PERSON"), ("Quill", "ORG")], "Ada van der Quill"),
        ("We met Ada Quill-Reed.", [("Ada Quill", "PERSON")], "Ada Quill-Reed"),
        ("We met Tom Quill Jr. today.", [("Tom Quill", "PERSON")], "Tom Quill Jr."),
        ("We met Norvik and Co Inc today.", [("Norvik", "ORG")], "Norvik and Co Inc"),
        ("We met Halden Otters.", [("Halden", "GPE"), ("Otters", "PRODUCT")], "Halden Otters"),
        ("We met Social Democrats.", [("Democrats", "NORP")], "Social Democrats"),
    ],
)
def test_a_name_cut_short_is_completed(
    text: str, spans: list[tuple[str, str]], expected: str
) -> None:
    assert [name for name, _ in mended(text, *spans)] == [expected]


def test_a_name_found_once_is_found_everywhere_in_the_article() -> None:
    found = mended(
        "We met Ada Shorten, and Shorten would not shorten it.", ("Ada Shorten", "PERSON")
    )
    assert found == [("Ada Shorten", "PERSON"), ("Shorten", "PERSON")]


def test_dates_and_amounts_stay_in_the_doc_but_are_no_mentions(nlp: Language) -> None:
    doc = nlp("Microsoft paid $5 million on Tuesday.")
    assert [span.label_ for span in doc.ents] == ["ORG", "MONEY", "DATE"]
    [row] = mention_rows(doc)
    assert set(row) == {"start", "end", "type", "sentence", "qid", "label", *EXTRA_COLUMNS}


@pytest.mark.parametrize("style", [str, str.title, str.upper, "{}\n".format, "\r\n {}".format])
def test_a_headline_gives_the_same_names_in_any_case(nlp: Language, style: type[str]) -> None:
    headline = style("Ada Quill leaves Microsoft for new job in New York as U.S. sales fall")
    found = [name.lower() for name in names(nlp, headline)]
    assert found == ["ada quill", "microsoft", "new york", "u.s."]


def test_a_paragraph_ends_a_sentence_and_a_name(nlp: Language) -> None:
    doc = nlp("Talks with Ada Quill\n\nTom Reed left on Monday.")
    assert [(r["name"], r["sentence"]) for r in mention_rows(doc)] == [
        ("Ada Quill", 0),
        ("Tom Reed", 1),
    ]


def test_a_wrapped_line_ends_neither(nlp: Language) -> None:
    text = "The complaint was sent last week to the Federal Trade\r\nCommission, which is silent."
    assert len(list(nlp(text).sents)) == 1
    [row] = mention_rows(nlp(text))
    assert row["name"] == "Federal Trade Commission"
    assert text[row["start"] : row["end"]] == "Federal Trade\r\nCommission"


def test_no_sentence_starts_without_punctuation(nlp: Language) -> None:
    doc = nlp("=1+1\n\nRain fell on Lisbon and Madrid for a week. It stopped.")
    assert [sentence.text.split()[0] for sentence in doc.sents] == ["=1+1", "Rain", "It"]


@pytest.mark.parametrize(
    "text", ["", " ", "\n\n", "A", "'s", "İSTANBUL ß ŉ", "(", "- - -", "Inc Inc"]
)
def test_odd_texts_keep_their_length(nlp: Language, text: str) -> None:
    doc = nlp(text)
    assert len(doc.text) == len(text)
    assert all(0 <= row["start"] < row["end"] <= len(text) for row in mention_rows(doc))


def test_an_amounts_full_stop_ends_its_sentence(nlp: Language) -> None:
    doc = nlp('Norvik lost £400m. "None of this is new," it said.')
    assert [sentence.text.split()[0] for sentence in doc.sents] == ["Norvik", '"None']


def test_the_publishers_annotation_wins(nlp: Language) -> None:
    text = "How Michael Jordan Lost Belly Fat"
    notes = [
        {"start": 12, "end": 18, "qid": "Q810", "label": "Jordan", "type": "Place"},
        {"start": 24, "end": 33, "qid": "Q193583", "label": "Adipose tissue", "type": None},
    ]
    rows = mention_rows(nlp(make_doc(nlp, text, notes)))
    assert [(r["start"], r["type"], r["qid"], r["label"]) for r in rows] == [
        (12, "Place", "Q810", "Jordan"),
        (24, "Concept", "Q193583", "Adipose tissue"),
    ]


@pytest.mark.parametrize(
    "text",
    ["We tried Quiet Harvest today.", "Why We Tried Quiet Harvest", "WE TRIED QUIET HARVEST"],
)
def test_the_users_name_is_found_even_in_a_recased_headline(text: str) -> None:
    nlp = spacy.blank("en")
    add_mention_steps(nlp, {"Quiet Harvest": "Product"})
    [row] = mention_rows(nlp(text))
    assert (row["name"], row["type"], row["given"]) == ("Quiet Harvest", "Product", True)


def test_the_users_name_is_not_found_in_ordinary_words() -> None:
    nlp = spacy.blank("en")
    assert not GivenNames(nlp, {"Quiet Harvest": "Product"})(nlp("It was a quiet harvest.")).ents


def test_the_components_declare_their_needs_and_keep_the_callers_context(nlp: Language) -> None:
    analysis = nlp.analyze_pipes()
    assert "doc.ents" in analysis["summary"]["newskg_names"]["requires"]
    assert analysis["problems"]["newskg_names"] == []
    [(doc, context)] = nlp.pipe([("Heavy Rain Hits Oslo", 7)], as_tuples=True)
    assert (doc.text, context) == ("Heavy rain hits Oslo", 7)


def test_english_rules_leave_other_languages_alone() -> None:
    text = "Dr Bank mødte svenske «Ada Quill» i Halden. Quill gik."
    spans = ("Dr Bank", "ORG"), ("svenske", "MISC"), ("«Ada Quill»", "PER"), ("Halden", "GPE_LOC")
    assert mended(text, *spans, language="da") == [
        ("Dr Bank", "ORG"),
        ("Ada Quill", "PERSON"),
        ("Halden", "GPE"),
        ("Quill", "PERSON"),
    ]


def test_a_name_without_spaces_or_case_is_kept_and_found_again() -> None:
    words = ["北京", "很", "大", "，", "我", "爱", "北京"]
    doc = Doc(spacy.blank("zh").vocab, words, [False] * 7, ents=["B-GPE", *["O"] * 6])
    find_names(doc)
    assert [(span.start_char, span.text) for span in doc.ents] == [(0, "北京"), (7, "北京")]


def test_every_pipelines_labels_have_a_type() -> None:
    labels = "PERSON", "PER", "GPE_ORG", "LOC", "MISC", "PROD", "DATE"
    expected = "Person", "Person", "Place", "Place", "Concept", "Product", None
    assert tuple(map(entity_type, labels)) == expected


@pytest.mark.parametrize(
    ("text", "name", "labels"),
    [
        (
            "Tom Quill set up Quill Inc. in May. Quill is based in Oslo. Quill was born in Bergen.",
            "Quill",
            ["ORG", "PERSON"],
        ),
        (
            "Ada Reed runs Reed Holdings. Reed said she was tired. Reed cut its dividend.",
            "Reed",
            ["PERSON", "ORG"],
        ),
        ("Reed Motor Co. lost money. Reed struggled. Tom Reed, an actor, sang.", "Reed", ["ORG"]),
        ("Tom Reed, an actor, sang. Reed struggled. Reed Motor Co. grew.", "Reed", ["PERSON"]),
        (
            "Tom Washington lives in Washington. Washington said he was glad.",
            "Washington",
            ["GPE", "PERSON"],
        ),
    ],
)
def test_each_use_of_a_shared_name_has_its_own_label(
    nlp: Language, text: str, name: str, labels: list[str]
) -> None:
    assert [span.label_ for span in nlp(text).ents if span.text == name] == labels


def test_no_name_runs_over_a_full_stop(nlp: Language) -> None:
    text = "Norvik is supplied by Siemens. Tidal Freight Inc., a unit of Norvik, is small."
    assert names(nlp, text)[-3:] == ["Siemens", "Tidal Freight Inc.", "Norvik"]
    assert len(list(nlp(text).sents)) == 2
    joined = mended("We met Norvik. Halden Freight left.", ("Norvik. Halden Freight", "ORG"))
    assert [name for name, _ in joined] == ["Norvik", "Halden Freight"]


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("Notre Dame", "ORG"),
        ("Notre Dame Law School", "ORG"),
        ("Mira Sen", "PERSON"),
        ("Tom Constable", "PERSON"),
        ("Ft. Halden", "GPE"),
        ("Quill Mfg. Group", "ORG"),
    ],
)
def test_what_only_looks_like_a_title_or_a_full_stop_stays(name: str, label: str) -> None:
    assert mended(f"We saw {name} there.", (name, label)) == [(name, label)]


@pytest.mark.parametrize("spans", [[("Paris", "GPE"), ("Quill", "PERSON")], [("Quill", "PERSON")]])
def test_a_first_name_may_be_a_places(nlp: Language, spans: list[tuple[str, str]]) -> None:
    doc = nlp("Paris Quill opened a shop.")
    starts = {token.text: token.i for token in doc}
    doc.set_ents([Span(doc, starts[word], starts[word] + 1, label) for word, label in spans])
    find_names(doc)
    assert [(span.text, span.label_) for span in doc.ents] == [("Paris Quill", "PERSON")]


def test_a_missed_name_keeps_the_ordinary_word_that_opens_it(nlp: Language) -> None:
    doc = nlp("Bright Labs, a young firm, is small.")
    doc.set_ents([])
    find_names(doc)
    assert [(span.text, span.label_) for span in doc.ents] == [("Bright Labs", "ORG")]


def test_a_model_number_is_a_product_and_a_financial_year_is_not() -> None:
    assert mended("The ZX1605 will follow in 2031.") == [("ZX1605", "PRODUCT")]
    assert mended("It will follow in FY2031.") == []


@pytest.mark.parametrize("space", ["\u00a0", "\u202f"])
def test_no_break_spaces_change_nothing(nlp: Language, space: str) -> None:
    text = "Ms. Ada Quill left Norvik Marine Inc. for New York. Tom Reed joined Siemens. Oslo won."
    assert mention_rows(nlp(text.replace(" ", space))) == mention_rows(nlp(text)) != []
