"""Words, entities and sentences, on their way into a network."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
import torch

from newsdata.errors import NewskgError
from newsdata.tables import VECTORS
from recommend.dataset import Corpus
from recommend.evaluation import evaluate
from recommend.graph import GraphArrays
from recommend.text import sentence_embeddings
from recommend.text.entity_embeddings import fit_entities, imported_or_translated
from recommend.text.tokens import align_entities, article_words
from recommend.text.word_embeddings import fit_words
from recommend.training import train
from tests.recommend.simulated import SMALL, articles_of, dataset_of, graph_of, scores_of


def test_entities_are_aligned_to_the_words_of_their_longest_names(tmp_path):
    articles = articles_of(
        {"id": "a", "title": "New York Times: York's U.S. tour", "category": "Arts"}
    )
    graph = graph_of({"a": ["New York Times", "U.S.", "York"]})
    corpus, rows = Corpus(dataset_of(tmp_path, articles, graph=graph)), np.array([0])
    words = article_words(corpus, rows, 30)
    assert words[0].to_list() == ["<arts>", "new", "york", "times", "york", "s", "u", "s", "tour"]
    assert align_entities(corpus, rows, words).values.tolist() == [-1, 0, 0, 0, 2, -1, 1, 1, -1]


def test_word2vec_starts_from_a_glove_file(tmp_path):
    path = tmp_path / "glove.txt"
    path.write_text(
        "\ufeffCat 90 0 0\r\n. . . 1 1 1\r\ndog 90 1 0\r\nbus 0 0 90\r\n", encoding="utf-8"
    )
    articles = articles_of({"id": "a", "title": "cat bus"}, {"id": "b", "title": "dog tram"})
    corpus = Corpus(dataset_of(tmp_path, articles))
    cat, dog, bus = fit_words(corpus, 3, 0, path).embed(pl.Series([["cat"], ["dog"], ["bus"]]))
    assert cat @ dog > 0.99 > 0.5 > cat @ bus
    with pytest.raises(NewskgError, match="Set `width = 3`"):
        fit_words(corpus, 100, 0, path)
    with pytest.raises(NewskgError, match="Cannot read"):
        fit_words(corpus, 3, 0, tmp_path / "missing.txt")


def test_a_new_entity_takes_its_vector_from_its_neighbours_and_its_name(untrained):
    corpus = Corpus(untrained)
    words = fit_words(corpus, 8, 0)
    vectors = fit_entities(corpus.graph, "transe", 4, 0, torch.device("cpu"), untrained.cache)
    edges = [("Rocket Bank", "OWNS", "Norvik"), ("Rocket Bank", "OWNS", "Skyreach")]
    graph = Corpus(replace(untrained, read_graph=lambda: graph_of({}, edges))).graph
    norvik, new, skyreach = vectors.table(graph, np.arange(3), words)
    assert np.linalg.norm(norvik[:4]) > 0.1
    assert new[:4] == pytest.approx((norvik[:4] + skyreach[:4]) / 2)
    assert new[4:12] == pytest.approx(words.embed(pl.Series([["rocket", "bank"]]))[0])


@pytest.mark.parametrize("model", ["ancnn", "fusion"])
def test_imported_vectors_and_facts_reach_the_score(untrained, model):
    graph = untrained.read_graph()
    numbers = np.random.default_rng(0).normal(size=(len(graph.entities), 5)).tolist()
    graph = replace(
        graph,
        entities=graph.entities.with_columns(qid="Q" + pl.col("id")),
        vectors=pl.DataFrame({"qid": "Q" + graph.entities["id"], "vector": numbers}, VECTORS),
    )
    train(replace(untrained, read_graph=lambda: graph), model, log="train", config=SMALL)
    fact = graph_of({}, [("Norvik", "OWNS", "Brightwell", {"origin": "imported"})]).edges
    usual, *others = (
        scores_of(replace(untrained, read_graph=lambda frames=frames: frames), model).values
        for frames in (
            graph,
            replace(graph, vectors=VECTORS.to_frame()),
            replace(graph, edges=graph.edges.vstack(fact)),
        )
    )
    assert all(np.abs(other - usual).max() > 1e-5 for other in others)


def test_a_text_is_encoded_once(encoder, tmp_path, monkeypatch):
    first = sentence_embeddings.sentence_vectors(
        pl.Series(["goal", "bank", "goal"]), encoder, tmp_path, "cpu"
    )
    sentence_embeddings.sentence_vectors(pl.Series(["bank", "moon"]), encoder, tmp_path, "cpu")
    assert sorted(len(pl.read_parquet(path)) for path in tmp_path.rglob("*.parquet")) == [1, 2]
    monkeypatch.delattr(sentence_embeddings, "_load")
    again = sentence_embeddings.sentence_vectors(
        pl.Series(["bank", "goal"]), encoder, tmp_path, "cpu"
    )
    np.testing.assert_array_equal(again, first[[1, 0]])


def test_a_model_keeps_the_encoder_that_it_was_trained_with(encoder, untrained):
    more = untrained.articles.vstack(articles_of({"id": "unread", "title": "Never shown"}))
    dataset = replace(untrained, articles=more, sentence_encoder=encoder)
    train(dataset, "fusion", log="train", config=SMALL)
    assert sum(len(pl.read_parquet(path)) for path in dataset.cache.rglob("*.parquet")) == 120
    assert evaluate(untrained, ["fusion"], log="dev")[0].auc > 85


def test_an_encoder_that_cannot_be_had_names_the_way_out(untrained, tmp_path):
    with pytest.raises(NewskgError, match=r'(?s)Cannot load the sentence encoder.*"none"'):
        train(replace(untrained, sentence_encoder=str(tmp_path / "missing")), "fusion")


def test_auto_chooses_by_language():
    english, danish = ({"id": "a", "title": "x", "language": code} for code in ("en", "da"))
    assert (
        sentence_embeddings.choose_encoder("auto", articles_of(english))
        == sentence_embeddings.ENGLISH
    )
    assert (
        sentence_embeddings.choose_encoder("auto", articles_of(english, danish))
        == sentence_embeddings.MULTILINGUAL
    )


def test_an_entity_without_an_imported_vector_is_placed_by_its_edges():
    edges = [("Ada", "WORKS_FOR", "Norvik", {}), ("Tom", "FOUNDED", "Norvik", {})]
    frames = graph_of({"a": ["Ada", "Norvik", "Tom"]}, edges)
    qid = pl.when(pl.col("name") == "Norvik").then(pl.lit("Q1"))
    imported = {"qid": ["Q1", "P108", "P112"], "vector": [[5.0, 5.0], [1.0, 0.0], [0.0, 2.0]]}
    frames = replace(
        frames,
        entities=frames.entities.with_columns(qid=qid),
        vectors=pl.DataFrame(imported, VECTORS),
    )
    vectors = imported_or_translated(GraphArrays(frames, pl.Series(["a"])), np.arange(3), 2)
    # Wikidata has Ada + employer = Norvik, and Norvik + founded by = Tom.
    assert vectors.tolist() == [[4, 5], [5, 5], [5, 7]]
