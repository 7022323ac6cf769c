"""What becomes of the spans that the extraction model might give, whatever today's weights do."""

import pytest
import spacy
from spacy.tokens import Doc

from kg_build.mentions.predicted_names import set_names
from kg_build.model.predictions import Node, PredictedFact, Prediction

BLANK = spacy.blank("en")


def predicted(text: str, *spans: str) -> tuple[Doc, Prediction]:
    """Each span is `words/type`, and is looked for after the one before it."""
    doc, at, nodes = BLANK(text), 0, {}
    for written in spans:
        words, kind = written.split("/")
        start = text.index(words, at)
        at = start + len(words)
        span = doc.char_span(start, at)
        nodes[Node(span.start, span.end, kind)] = 0.9
    return doc, Prediction(0, len(doc), nodes)


@pytest.mark.parametrize(
    ("text", "spans", "expected"),
    [
        ("We met Ada Quill - today.", ["Ada Quill -/per"], ["Ada Quill"]),
        ("We met Mr Quill's son.", ["Mr Quill's/per"], ["Quill"]),
        ("So Norvik Inc NRVK said.", ["Norvik Inc NRVK/org"], ["Norvik Inc"]),
        ("It won the award.", ["award/evt"], []),
        ("We saw The Aviator.", ["The/work", "Aviator/work"], ["The Aviator"]),
        ("We saw Girl with a Red Hat.", ["Red Hat/work"], ["Girl with a Red Hat"]),
        (
            "We saw The Lord of the Rings.",
            ["The Lord/work", "Rings/work"],
            ["The Lord of the Rings"],
        ),
        ("We saw Ocean's Twelve.", ["Ocean/work"], ["Ocean's Twelve"]),
        ("We saw Closer in Oslo.", ["Closer/work", "Oslo/loc"], ["Closer", "Oslo"]),
        ("We saw Closer and Sideways.", ["Closer/work", "Sideways/work"], ["Closer", "Sideways"]),
        (
            "We saw Quiet Halden Nights, and Quiet Halden Nights won.",
            ["Quiet Halden Nights/work", "Halden/loc"],
            ["Quiet Halden Nights"] * 2,
        ),
    ],
)
def test_a_name_gets_its_whole_bounds_throughout(
    text: str, spans: list[str], expected: list[str]
) -> None:
    doc, prediction = predicted(text, *spans)
    set_names(doc, [prediction])
    assert [span.text for span in doc.ents] == expected
    assert [doc[node.start : node.end].text for node in prediction.spans] == expected


def test_the_surnames_of_a_team_sheet_are_people_and_their_clubs_are_not() -> None:
    text = "Halden v Lima: Hibbert, Stubbs (Osman 64), Weir (Bergen), Quill."
    places = (f"{name}/loc" for name in ("Hibbert", "Stubbs", "Osman 64", "Weir", "Bergen"))
    doc, prediction = predicted(text, "Halden/team", "Lima/team", *places, "Quill/per")
    set_names(doc, [prediction])
    people = [span.text for span in doc.ents if span.label_ == "PERSON"]
    assert people == ["Hibbert", "Stubbs", "Osman", "Weir", "Quill"]


def test_only_a_people_or_a_faith_is_a_group() -> None:
    doc, prediction = predicted("So Tutsis saw Halden Nights.", "Tutsis/grp", "Halden Nights/grp")
    set_names(doc, [prediction])
    assert [span.label_ for span in doc.ents] == ["NORP", "MISC"]


def test_a_fact_follows_its_names_new_bounds_and_goes_with_a_false_name() -> None:
    text = "So Mr Quill leads Norvik and the board."
    doc, prediction = predicted(text, "Mr Quill/per", "Norvik and/org", "board/org")
    quill, *bodies = prediction.spans
    prediction.facts = [PredictedFact("LEADS", quill, body, "asserted", 0.9) for body in bodies]
    set_names(doc, [prediction])
    assert [(fact.subject[:2], fact.object[:2]) for fact in prediction.facts] == [((2, 3), (4, 5))]
