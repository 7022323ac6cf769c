"""Nothing false is said of a person: article text in, facts out."""

from collections.abc import Callable

import polars as pl
import pytest

from tests.kg_build.harmful_cases import CLAIMS, MISREAD, OUTSIDERS, TAKEN_BACK
from tests.kg_build.sample_articles import Extraction

TEXTS = [*OUTSIDERS, *CLAIMS, *TAKEN_BACK, *MISREAD]


@pytest.fixture(scope="module")
def facts(extracted: Callable[..., Extraction]) -> dict[str, list[str]]:
    """Each text's typed facts. One that has ended is marked, so that it matches no case."""
    found: dict[str, list[str]] = {text: [] for text in TEXTS}
    typed = extracted(*TEXTS).facts.filter(pl.col("predicate").is_null())
    for fact in typed.iter_rows(named=True):
        text = TEXTS[int(fact["article_id"][1:])]
        ends = [text[fact[f"{end}_start"] : fact[f"{end}_end"]] for end in ("subject", "object")]
        found[text].append(f" | {'former ' * fact['former']}{fact['relation']} | ".join(ends))
    return found


@pytest.mark.parametrize("text", OUTSIDERS)
def test_a_noun_makes_a_job_only_if_it_is_known_to(facts: dict[str, list[str]], text: str) -> None:
    assert facts[text] == OUTSIDERS[text]


@pytest.mark.parametrize("text", CLAIMS)
def test_a_claim_about_someone_else_is_no_fact(facts: dict[str, list[str]], text: str) -> None:
    assert facts[text] == CLAIMS[text]


@pytest.mark.parametrize("text", TAKEN_BACK)
def test_what_the_article_takes_back_is_no_fact(facts: dict[str, list[str]], text: str) -> None:
    assert facts[text] == TAKEN_BACK[text]


@pytest.mark.parametrize("text", MISREAD)
def test_a_word_is_not_applied_to_the_wrong_role(facts: dict[str, list[str]], text: str) -> None:
    assert facts[text] == MISREAD[text]
