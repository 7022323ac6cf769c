"""From sentences to facts with the trained model, and from written predictions to facts."""

import re
from collections.abc import Callable

import pytest
from spacy.language import Language
from spacy.tokens import Doc, DocBin

from kg_build.model.component import NAME as MODEL
from kg_build.relations.component import RelationFinder
from kg_build.rules import Rules
from newsdata.ontology import RELATION_TYPES
from tests.kg_build.given_predictions import marked_doc, predicted, typed_facts, written
from tests.kg_build.relation_cases import ENDED, NO_KILLING, NOT_STATED, STATED, comparable
from tests.kg_build.sample_articles import Extraction


@pytest.fixture(scope="module")
def found(nlp: Language) -> dict[str, set[str]]:
    texts = [*STATED, *ENDED, *NOT_STATED, *NO_KILLING]
    docs = zip(texts, nlp.pipe(texts), strict=True)
    return {text: {comparable(written(doc, f)) for f in doc._.facts} for text, doc in docs}


def test_most_stated_facts_are_found_and_few_others(found: dict[str, set[str]]) -> None:
    wanted = {(text, comparable(fact)) for text, facts in STATED.items() for fact in facts}
    made = {(text, fact) for text in STATED for fact in found[text]}
    assert len(wanted - made) <= 0.15 * len(wanted), wanted - made
    assert len(made - wanted) <= 0.1 * len(made), made - wanted


def test_every_typed_relation_has_a_case() -> None:
    assert {fact.split(" | ")[1] for facts in STATED.values() for fact in facts} > {*RELATION_TYPES}


def test_most_relations_that_have_ended_are_former(found: dict[str, set[str]]) -> None:
    former = {
        text: comparable(fact.replace(" | ", " | former ", 1)) for text, (fact,) in ENDED.items()
    }
    wrong = [text for text in ENDED if found[text] != {former[text]}]
    assert len(wrong) <= 0.25 * len(ENDED), wrong


def test_what_is_denied_supposed_alleged_or_asked_is_no_fact(found: dict[str, set[str]]) -> None:
    wrong = {text: found[text] for text in NOT_STATED if found[text]}
    assert len(wrong) <= 0.04 * len(NOT_STATED), wrong


@pytest.mark.parametrize("text", NO_KILLING)
def test_an_unproven_killing_is_no_fact_of_any_kind(found: dict[str, set[str]], text: str) -> None:
    assert found[text] == set()


def test_a_pronouns_evidence_reaches_back_to_the_name(extracted: Callable[..., Extraction]) -> None:
    facts = extracted("It rained. Anna Lund spoke on Monday. She lives in Bergen. It snowed.").facts
    assert facts["sentence"].to_list() == ["Anna Lund spoke on Monday. She lives in Bergen."]


def test_an_office_is_stored_with_the_name_whose_post_it_is(extracted: Callable[..., Extraction]):
    facts = extracted({"title": "Talks", "body": "French foreign minister Ada Quill spoke."}).facts
    columns = "relation", "office", "object_start", "object_end", "of_start"
    assert facts.select(columns).rows() == [("HOLDS", "foreign minister", 7, 23, 0)]


def test_the_component_runs_the_model_if_the_pipeline_has_not(nlp: Language) -> None:
    doc = nlp("Tom Reed works for Siemens.", disable=nlp.pipe_names[nlp.pipe_names.index(MODEL) :])
    assert typed_facts(RelationFinder(nlp, {})(doc)) == ["Tom Reed | WORKS_FOR | Siemens"]


def test_a_doc_with_facts_can_be_saved(nlp: Language) -> None:
    docs = DocBin(docs=[nlp("Tom Reed works for Siemens.")], store_user_data=True)
    (doc,) = DocBin().from_bytes(docs.to_bytes()).get_docs(nlp.vocab)
    assert [fact[:2] for fact in doc._.facts] == [((0, 8), "WORKS_FOR")]


def test_no_fragment_of_a_sentence_breaks_the_guards(nlp: Language) -> None:
    """Guards look at the words around a name, and at the ends of a text there are none."""
    fragments = {
        " ".join(part)
        for text in list(STATED)[::3]
        for tokens in [re.findall(r"\w+|\S", text)]
        for cut in range(1, len(tokens))
        for part in (tokens[:cut], tokens[cut:])
    }
    for doc in nlp.pipe(sorted(fragments)):
        names = {(name.start_char, name.end_char) for name in doc.ents}
        assert all(fact.subject in names for fact in doc._.facts)


@pytest.mark.parametrize(
    ("status", "confidence", "expected"),
    [
        ("asserted", 0.87, [(0.87, False)]),
        ("ended", 0.87, [(0.87, True)]),
        ("asserted", 0.3, []),
        *((status, 0.87, []) for status in ("supposed", "alleged", "denied")),
    ],
)
def test_a_fact_needs_confidence_and_a_status_that_holds(nlp, status, confidence, expected):
    marked, fact = "[Siemens|org] boss [Tom Reed|per] spoke.", f"LEADS per org status={status}"
    facts = predicted(nlp, marked, fact, confidence=confidence)._.facts
    assert [(fact.confidence, fact.former) for fact in facts] == expected


def test_a_fact_has_its_share_and_the_words_of_its_dates(nlp: Language) -> None:
    marked = "[Siemens|org] held [30%|share] of [Nokia|org1] from [1999|date] to [last May|date1]."
    fact = "OWNS org org1 share=share since=date until=date1 status=ended"
    (owns,) = predicted(nlp, marked, fact)._.facts
    assert (owns.share, owns.since_text, owns.until_text) == (30, "1999", "last May")


def posts(doc: Doc) -> list[tuple[str, str | None, str | None, str | None]]:
    return sorted(
        (f.relation, f.role, f.office, f.of and doc.text[slice(*f.of)]) for f in doc._.facts
    )


@pytest.mark.parametrize(
    ("marked", "facts", "expected"),
    [
        (
            "[Siemens|org] [chairman|office] [Tom Reed|per] spoke.",
            ["LEADS per org posts=office", "HOLDS per office of=org"],
            [("LEADS", "chairman", "chairman", None)],
        ),
        (
            "[Siemens|org] [chairman|office] and [president|office1] [Tom Reed|per] spoke.",
            ["LEADS per org posts=office+office1"],
            [
                ("HOLDS", "president", "president", "Siemens"),
                ("LEADS", "chairman and president", "chairman", None),
            ],
        ),
        (
            "[Siemens|org] will appeal, [spokesman|role] [Tom Reed|per] said.",
            ["WORKS_FOR per org posts=role"],
            [("WORKS_FOR", "spokesman", None, None)],
        ),
        (
            "[Home Secretary|office] [Ada Quill|per] spoke.",
            ["HOLDS per office"],
            [("HOLDS", "Home Secretary", "Home Secretary", None)],
        ),
        (
            "[Tom Reed|per], [Siemens|org]'s [head of sales|office], spoke.",
            ["LEADS per org posts=office"],
            [("WORKS_FOR", "head of sales", None, None)],
        ),
        ("The [singer|role] [Ada Quill|per] spoke.", ["HOLDS per role"], []),
        ("The [chairman|office], [Tom Reed|per], spoke.", ["HOLDS per office"], []),
        (
            "[Siemens|org] inquiry [chairman|office] [Tom Reed|per] spoke.",
            ["HOLDS per office of=org"],
            [],
        ),
    ],
)
def test_a_post_is_on_one_fact_and_only_an_office_is_held(nlp, marked, facts, expected):
    assert posts(predicted(nlp, marked, *facts)) == expected


@pytest.mark.parametrize(
    ("marked", "facts", "expected"),
    [
        (
            "[Norvik|org] is based in [Salem|loc], [Oregon|loc1].",
            ["BASED_IN org loc", "LOCATED_IN loc loc1"],
            [
                "Norvik | BASED_IN | Salem",
                "Norvik | BASED_IN | Oregon",
                "Salem | LOCATED_IN | Oregon",
            ],
        ),
        (
            "[Tom Reed|per] was born in [Salem|loc], [Oregon|loc1].",
            ["BORN_IN per loc", "BORN_IN per loc1"],
            ["Tom Reed | BORN_IN | Salem"],
        ),
        ("[OSLO|loc] ([AP|org]) - Snow fell.", ["BASED_IN org loc"], []),
        ("TROMSO, Norway (AP) - Snow fell all night.", [], ["TROMSO | LOCATED_IN | Norway"]),
        ("Oslo AFTENAVISEN in Norwegian", [], ["AFTENAVISEN | BASED_IN | Oslo"]),
        ("They toured [Sweden|loc], [Norway|loc1] and Finland.", ["LOCATED_IN loc loc1"], []),
        ("[Europe|loc] needs a [European|nat] army.", ["LOCATED_IN loc nat"], []),
        (
            "[Tom Reed|per] and [Anna Lund|per1] married in May.",
            ["SPOUSE_OF per per1", "SPOUSE_OF per1 per"],
            ["Tom Reed | SPOUSE_OF | Anna Lund"],
        ),
        (
            "[Siemens|org] has bought [Nokia|org1].",
            ["OWNS org org1"],
            ["Siemens | OWNS | Nokia"],
        ),
    ],
)
def test_a_sentence_gives_one_fact_for_each_thing_that_it_says(nlp, marked, facts, expected):
    doc = predicted(nlp, marked, *facts)
    assert [written(doc, fact).lower() for fact in doc._.facts] == [one.lower() for one in expected]


OWN = {
    "SUPPLIES": {"subject": "Organization", "verbs": ["supplies"], "nouns": ["supplier"]},
    "BACKS": {"verbs": ["invest in", "is funded by"], "confidence": 0.5},
    "WORKS_FOR": {"nouns": ["wine taster", "analyst"]},
}


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("[Siemens|org] supplied [Nokia|org1] last year.", ["Siemens | SUPPLIES | Nokia"]),
        ("[Nokia|org1] is supplied by [Siemens|org].", ["Siemens | SUPPLIES | Nokia"]),
        ("[Siemens|org], a supplier to [Nokia|org1], grew.", ["Siemens | SUPPLIES | Nokia"]),
        ("[Nokia|org1]'s main supplier, [Siemens|org], grew.", ["Siemens | SUPPLIES | Nokia"]),
        ("[Nokia|org1]'s supplier [Siemens|org] grew.", ["Siemens | SUPPLIES | Nokia"]),
        ("[Siemens|org] is a supplier of [Nokia|org1].", ["Siemens | SUPPLIES | Nokia"]),
        (
            "[Siemens|org], a former [Nokia|org1] supplier, grew.",
            ["Siemens | former SUPPLIES | Nokia"],
        ),
        ("[Siemens|org] has invested in [Nokia|org1].", ["Siemens | BACKS | Nokia"]),
        ("[Siemens|org] has funded [Nokia|org1].", ["Nokia | BACKS | Siemens"]),
        (
            "[Tom Reed|per], the wine taster of [Nokia|org], spoke.",
            ["Tom Reed | WORKS_FOR | Nokia"],
        ),
        ("[Nokia|org] analyst [Tom Reed|per] spoke.", ["Tom Reed | WORKS_FOR | Nokia"]),
        ("[Siemens|org] does not supply [Nokia|org1].", []),
        ("[Siemens|org] may become a supplier to [Nokia|org1].", []),
        ("[Siemens|org], a possible supplier to [Nokia|org1], grew.", []),
        ("[Tom Reed|per] supplied [Nokia|org] last year.", ["Tom Reed | supplies | Nokia"]),
        # A name has any type that it has elsewhere in the article.
        (
            "[Halden Ltd|org] grew. [Halden|loc] supplies [Nokia|org1].",
            ["Halden | SUPPLIES | Nokia"],
        ),
    ],
)
def test_a_users_own_relation_is_found(nlp: Language, marked: str, expected: list[str]) -> None:
    finder = RelationFinder(nlp, Rules.model_validate({"relations": OWN}).for_parsing())
    doc = finder(marked_doc(nlp, marked)[0])
    assert [written(doc, fact) for fact in doc._.facts] == expected
    assert all(fact.confidence == 0.5 for fact in doc._.facts if fact.relation == "BACKS")


def test_no_killing_is_taken_from_a_report_on_a_match(nlp: Language) -> None:
    marked = "[Arsenal|team] won again. [Tom Reed|per] killed [Ben Lund|per1]."
    assert typed_facts(predicted(nlp, marked, "KILLED per per1")) == []
