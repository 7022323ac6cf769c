import re
from collections.abc import Callable

import pytest
from spacy.language import Language
from spacy.tokens import DocBin

from kg_build.relations.component import RelationFinder
from kg_build.rules import Rules
from newsdata.ontology import RELATION_TYPES
from tests.kg_build.relation_cases import ENDED, NO_KILLING, NOT_STATED, STATED
from tests.kg_build.sample_articles import Extraction


def written(text: str, facts: list, former: bool | None = None) -> list[str]:
    return sorted(
        f"{text[slice(*f.subject)]} | {f.predicate or f.relation} | {text[slice(*f.object)]}"
        for f in facts
        if former in (None, f.former)
    )


@pytest.mark.parametrize("text", STATED)
def test_a_stated_fact_is_found(nlp: Language, text: str) -> None:
    facts = nlp(text)._.facts
    assert written(text, facts) == written(text, facts, former=False) == sorted(STATED[text])


def test_every_typed_relation_has_a_case() -> None:
    assert {fact.split(" | ")[1] for facts in STATED.values() for fact in facts} > {*RELATION_TYPES}


@pytest.mark.parametrize("text", ENDED)
def test_a_relation_that_has_ended_is_former(nlp: Language, text: str) -> None:
    facts = nlp(text)._.facts
    assert written(text, facts) == written(text, facts, former=True) == ENDED[text]


@pytest.mark.parametrize("text", NOT_STATED)
def test_what_is_denied_supposed_alleged_or_asked_is_no_fact(nlp: Language, text: str) -> None:
    assert written(text, nlp(text)._.facts) == []


@pytest.mark.parametrize("text", NO_KILLING)
def test_an_unproven_killing_is_no_fact_of_any_kind(nlp: Language, text: str) -> None:
    assert written(text, nlp(text)._.facts) == []


def test_a_pronouns_evidence_reaches_back_to_the_name(extracted: Callable[..., Extraction]) -> None:
    facts = extracted("It rained. Anna Lund spoke on Monday. She lives in Bergen. It snowed.").facts
    assert facts["sentence"].to_list() == ["Anna Lund spoke on Monday. She lives in Bergen."]


def test_a_sentence_corrects_a_names_type(nlp: Language) -> None:
    doc = nlp("Halden, 52, was born in Norvik, Ore.")
    assert [(name.text, name.label_) for name in doc.ents if name.text != "52"] == [
        ("Halden", "PERSON"),
        ("Norvik", "GPE"),
        ("Ore.", "GPE"),
    ]


def test_a_doc_with_facts_can_be_saved(nlp: Language) -> None:
    docs = DocBin(docs=[nlp("Tom Reed works for Siemens.")], store_user_data=True)
    (doc,) = DocBin().from_bytes(docs.to_bytes()).get_docs(nlp.vocab)
    assert [fact[:2] for fact in doc._.facts] == [((0, 8), "WORKS_FOR")]


def test_no_fragment_of_a_sentence_breaks_the_rules(nlp: Language) -> None:
    """Rules look at the words around a name, and at the ends of a text there are none."""
    fragments = {
        " ".join(part)
        for text in STATED
        for tokens in [re.findall(r"\w+|\S", text)]
        for cut in range(1, len(tokens))
        for part in (tokens[:cut], tokens[cut:])
    }
    for doc in nlp.pipe(sorted(fragments)):
        names = {(name.start_char, name.end_char) for name in doc.ents}
        assert all({fact.subject, fact.object} <= names for fact in doc._.facts)


OWN = {
    "SUPPLIES": {"subject": "Organization", "verbs": ["supplies"], "nouns": ["supplier"]},
    "BACKS": {"verbs": ["invest in", "is funded by"], "confidence": 0.5},
    "WORKS_FOR": {"nouns": ["wine taster"]},
}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Siemens supplied Microsoft last year.", ["Siemens | SUPPLIES | Microsoft"]),
        ("Microsoft is supplied by Siemens.", ["Siemens | SUPPLIES | Microsoft"]),
        ("Siemens, a supplier to Microsoft, grew.", ["Siemens | SUPPLIES | Microsoft"]),
        ("Siemens has invested in Microsoft.", ["Siemens | BACKS | Microsoft"]),
        ("Siemens has funded Microsoft.", ["Microsoft | BACKS | Siemens"]),
        ("Tom Reed, the wine taster of Siemens, spoke.", ["Tom Reed | WORKS_FOR | Siemens"]),
        ("Siemens does not supply Microsoft.", []),
        ("Tom Reed supplied Microsoft last year.", ["Tom Reed | supplies | Microsoft"]),
    ],
)
def test_a_users_own_relation_is_found(nlp: Language, text: str, expected: list[str]) -> None:
    finder = RelationFinder(True, Rules.model_validate({"relations": OWN}).for_parsing())
    facts = finder(nlp(text))._.facts
    assert written(text, facts) == expected
    assert all(fact.confidence == 0.5 for fact in facts if fact.relation == "BACKS")


@pytest.mark.parametrize(
    ("text", "given", "right"),
    [
        ("Halden sold her shares.", "ORG", "PERSON"),
        ("Halden resigned on Monday.", "GPE", "PERSON"),
        ("Halden, who chaired the inquiry, spoke.", "ORG", "PERSON"),
        ("Halden is a shipping company.", "PERSON", "ORG"),
        ("We met the chairman of Halden.", "PERSON", "ORG"),
        ("She went back to her native Halden.", "ORG", "GPE"),
        ("The farm lies north of Halden.", "PERSON", "GPE"),
        ("Halden dismissed a driver after he crashed.", "ORG", "ORG"),
        ("Halden sold its shares.", "ORG", "ORG"),
    ],
)
def test_a_wrong_type_gives_way_to_what_the_sentence_shows(nlp, text, given, right):
    doc, start = nlp(text), text.index("Halden")
    doc.set_ents([doc.char_span(start, start + len("Halden"), given)])
    assert [span.label_ for span in RelationFinder(True, {})(doc).ents] == [right]


def test_your_own_relation_survives_one_mistyped_mention(nlp):
    text = "Halden Ltd grew. Halden supplies Siemens. Bergen supplies Siemens."
    doc = nlp(text)
    marks = [(0, 10, "ORG"), (17, 23, "GPE"), (33, 40, "ORG"), (42, 48, "GPE"), (58, 65, "ORG")]
    doc.set_ents([doc.char_span(*mark) for mark in marks])
    rule = {"verbs": ["supply"], "subject": ["Organization"], "object": ["Organization"]}
    facts = RelationFinder(True, {"SUPPLIES": rule})(doc)._.facts
    assert [text[slice(*f.subject)] for f in facts if f.relation == "SUPPLIES"] == ["Halden"]


@pytest.mark.parametrize(
    ("text", "relation"),
    [
        ("Tom Reed bought two copies of the new Siemens album.", "OWNS"),
        (
            "A striker, a winger, a goalkeeper and a midfielder ran. Tom Reed killed Ben Lund.",
            "KILLED",
        ),
    ],
)
def test_a_verb_in_another_sense_gives_no_typed_fact(nlp, text, relation):
    assert relation not in [fact.relation for fact in nlp(text)._.facts]


def test_two_addresses_in_a_list_stay_apart(nlp):
    text = "Bands play Halden Park in Essex and Norvik Park in Kent."
    doc = nlp(text)
    places = re.finditer(r"(\w+ Park)|Essex|Kent", text)
    doc.set_ents([doc.char_span(*place.span(), "FAC" if place[1] else "GPE") for place in places])
    assert written(text, RelationFinder(True, {})(doc)._.facts) == [
        "Halden Park | LOCATED_IN | Essex",
        "Norvik Park | LOCATED_IN | Kent",
    ]
