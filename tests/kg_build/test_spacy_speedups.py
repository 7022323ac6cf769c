import pytest
import spacy
from numpy.testing import assert_allclose
from spacy.language import Language

from kg_build import spacy_speedups
from kg_build.spacy_pipelines import find_pipeline
from newsdata.settings import ExtractionSettings
from tests.kg_build.relation_cases import STATED

# One spelling with two norms, and a token of white space.
TRICKY = "Let's go: there is rain.  I ain't gonna wait, y'all. I can't sell ca 20 ai chips."


def test_the_faster_pipeline_gives_spacys_own_docs(
    nlp: Language, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(spacy_speedups, "MOST_CACHED", 300)
    stock = spacy.load(find_pipeline("en", ExtractionSettings()).folder)
    texts = [TRICKY, "", *STATED, TRICKY]
    ours = nlp.pipe(texts, batch_size=8, disable=set(nlp.pipe_names) - set(stock.pipe_names))
    for doc, expected in zip(ours, stock.pipe(texts), strict=True):
        assert doc.to_json() == expected.to_json()
        assert_allclose(doc.tensor, expected.tensor, atol=1e-4)
