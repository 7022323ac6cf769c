"""The real English pipeline, loaded once for every test that needs it."""

from collections.abc import Callable

import pytest
from spacy.language import Language

from kg_build.rules import Rules
from kg_build.spacy_pipelines import load_pipeline
from kg_build.workers import jobs
from newsdata.settings import ExtractionSettings
from tests.kg_build.sample_articles import Extraction, articles_of, extract


@pytest.fixture(scope="session")
def nlp() -> Language:
    return load_pipeline("en", ExtractionSettings(), Rules())


@pytest.fixture(scope="session")
def extracted(nlp: Language, tmp_path_factory: pytest.TempPathFactory) -> Callable[..., Extraction]:
    """Extract from articles a0, a1, ... Each is its body, or a dict of its fields."""

    def run(*texts: str | dict[str, object]) -> Extraction:
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(jobs, "load_pipeline", lambda *_: nlp)
            cache = tmp_path_factory.mktemp("extractions")
            return extract(articles_of(*texts), cache, ExtractionSettings(workers=1), Rules())

    return run
