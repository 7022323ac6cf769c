"""A removed article's own words and names leave every kept version of a model."""

import json
import shutil
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from recommend import registry
from recommend.text.erasure import VocabularyEraser
from tests.recommend.simulated import scores_of


@pytest.mark.parametrize("model", ["fusion", "pad-mpfn", "dkn"])
def test_no_version_keeps_a_word_or_a_name_that_no_article_has(trained, tmp_path, model):
    shutil.copytree(trained.models / model, tmp_path / model)
    card = registry.find(tmp_path, model)
    registry.save(tmp_path, replace(card, live=False), registry.load(tmp_path, model, "cpu"))
    gone = trained.articles.filter(pl.col("title").str.contains("Omar Lind"))["id"]
    articles = trained.articles.filter(~pl.col("id").is_in(gone.implode()))
    entities = trained.read_graph().entities.filter(pl.col("name") != "Omar Lind")

    def texts():
        return [path.read_text().lower() for path in tmp_path.glob("*/*/vocabulary.json")]

    assert ["omar" in text for text in texts()] == [True, True]
    registry.forget(tmp_path, {"u17"}, set(gone), VocabularyEraser(articles, entities))
    for text in texts():
        assert ("omar" in text, "lind" in text) == (False, False)
        assert {"skyreach", "<space>", "rocket"} <= set(json.loads(text)["words"])
    assert not any('"u17"' in path.read_text() for path in tmp_path.glob("*/*/*.json"))
    assert [(c.version, c.live) for c in registry.kept_versions(tmp_path, model)] == [
        (1, True),
        (2, False),
    ]
    erased = replace(trained, models=tmp_path)
    before, after = scores_of(trained, model).values, scores_of(erased, f"{model}@2").values
    assert np.corrcoef(before, after)[0, 1] > 0.9
