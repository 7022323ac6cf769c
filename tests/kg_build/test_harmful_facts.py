"""Nothing false is said of a person, with the trained model or with one that errs."""

from collections.abc import Callable

import polars as pl
import pytest
from spacy.language import Language

from tests.kg_build.given_predictions import MARK, predicted, typed_facts
from tests.kg_build.guard_cases import FALSE, TRUE
from tests.kg_build.harmful_cases import CLAIMS, MISREAD, OUTSIDERS, TAKEN_BACK
from tests.kg_build.relation_cases import comparable
from tests.kg_build.sample_articles import Extraction

CASES = OUTSIDERS | CLAIMS | TAKEN_BACK | MISREAD
TEXTS = list(CASES)


@pytest.fixture(scope="module")
def facts(extracted: Callable[..., Extraction]) -> dict[str, set[str]]:
    """Each text's typed facts. One that has ended is marked, so that it matches no case."""
    found: dict[str, set[str]] = {text: set() for text in TEXTS}
    typed = extracted(*TEXTS).facts.filter(pl.col("predicate").is_null())
    for fact in typed.iter_rows(named=True):
        text = TEXTS[int(fact["article_id"][1:])]
        ends = [text[fact[f"{end}_start"] : fact[f"{end}_end"]] for end in ("subject", "object")]
        found[text].add(
            comparable(f" | {'former ' * fact['former']}{fact['relation']} | ".join(ends))
        )
    return found


@pytest.mark.parametrize("text", CASES)
def test_an_article_gives_no_false_fact(facts: dict[str, set[str]], text: str) -> None:
    assert facts[text] <= set(map(comparable, CASES[text]))


def test_the_true_facts_beside_the_false_ones_are_found(facts: dict[str, set[str]]) -> None:
    wanted = [(text, fact) for text in CASES for fact in CASES[text]]
    missed = [(text, fact) for text, fact in wanted if comparable(fact) not in facts[text]]
    assert len(missed) <= 0.2 * len(wanted), missed


def each(cases: dict[str, str]) -> list[tuple[str, str]]:
    lines = ((name, line.strip()) for name, text in cases.items() for line in text.splitlines())
    return [(name, line) for name, line in lines if line]


def facts_if_sure(nlp: Language, relation: str, marked: str, confidence: float = 0.99) -> list[str]:
    (target,) = {kind + number for _, kind, number in MARK.findall(marked)} - {"per"}
    return typed_facts(predicted(nlp, marked, f"{relation} per {target}", confidence=confidence))


@pytest.mark.parametrize(("relation", "marked"), each(FALSE))
def test_the_guards_hold_when_the_model_errs(nlp: Language, relation: str, marked: str) -> None:
    assert facts_if_sure(nlp, relation, marked) == []


@pytest.mark.parametrize(("relation", "marked"), each(TRUE))
def test_the_guards_let_a_true_fact_through(nlp: Language, relation: str, marked: str) -> None:
    assert [fact.split(" | ")[1] for fact in facts_if_sure(nlp, relation, marked)] == [relation]


@pytest.mark.parametrize(
    ("relation", "marked"),
    [
        ("KILLED", "[John Halden|per] murdered [Tom Reed|per1] in 1990."),
        ("LEADS", "[Hezbollah|org] leader [Tom Reed|per] spoke."),
    ],
)
def test_an_accusation_needs_more_confidence(nlp: Language, relation: str, marked: str) -> None:
    assert facts_if_sure(nlp, "LEADS", "[Siemens|org] boss [Tom Reed|per] spoke.", 0.74)
    assert facts_if_sure(nlp, relation, marked, 0.74) == []
