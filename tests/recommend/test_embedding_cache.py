"""Which embeddings a feed's next corpus, and its next start, can reuse."""

from dataclasses import replace

import numpy as np
import polars as pl
import psutil
import torch

from recommend import registry
from recommend.dataset import Corpus
from recommend.models.embedding_cache import EmbeddingCache
from tests.recommend.simulated import articles_of, dataset_of, graph_of

MENTIONS = {"a": ["A"], "b": ["B"], "c": ["C"], "d": ["D"]}
CHAIN = [("A", "OWNS", "B"), ("B", "OWNS", "C"), ("C", "OWNS", "D")]


class Encoder:
    """An article's embedding is the length of its title."""

    def __init__(self, hops, saved_as=None):
        self.cache = EmbeddingCache(self._encode, lambda corpus: corpus.signatures(hops), saved_as)

    def encoded_for(self, dataset):
        self.corpus, self._encoded = Corpus(dataset, changing=True), []
        vectors = self.cache.of(self.corpus, np.arange(len(self.corpus)))
        assert vectors[:, 0].tolist() == self.corpus.articles["title"].str.len_chars().to_list()
        return "".join(self._encoded)

    def _encode(self, corpus, articles):
        self._encoded.extend(corpus.ids.gather(articles))
        return torch.tensor(corpus.titles(articles).str.len_chars().to_list())[:, None].float()


def paper(folder, edges=CHAIN, **titles):
    titles = {id: id * n for n, id in enumerate("abcd", 1)} | titles
    articles = articles_of(*({"id": id, "title": title} for id, title in titles.items()))
    return dataset_of(folder, articles, graph=graph_of(MENTIONS, edges))


def test_after_a_build_only_the_articles_near_a_change_are_encoded_again(tmp_path):
    longer = paper(tmp_path, [*CHAIN, ("D", "OWNS", "E")])
    for hops, near in (None, ""), (1, "d"), (2, "cd"), (3, "bcd"):
        encoder = Encoder(hops)
        assert encoder.encoded_for(paper(tmp_path)) == "abcd"
        assert encoder.encoded_for(longer) == near
    graph = graph_of(MENTIONS | {"a": ["A", "B"]}, CHAIN)
    assert encoder.encoded_for(replace(paper(tmp_path), read_graph=lambda: graph))[0] == "a"


def test_a_trained_model_keeps_no_embedding_that_a_build_has_changed(trained):
    """A new entity's embedding comes from its neighbours, so a change travels one edge further."""
    model, graph = registry.load(trained.models, "ancnn", "cpu"), trained.read_graph()
    known = graph.mentions["entity_id"].unique().sort()
    new = graph_of({}, [(known[0], "OWNS", "New"), ("New", "OWNS", known[1])])
    entities = pl.concat([graph.entities, new.entities.filter(id="New")])
    for edges in new.edges[:1], new.edges:
        built = replace(graph, entities=entities, edges=pl.concat([graph.edges, edges]))
        corpus = Corpus(replace(trained, read_graph=lambda built=built: built), changing=True)
        articles = np.arange(len(corpus))
        kept = model._embeddings.of(corpus, articles)
        torch.testing.assert_close(kept, model._encode(corpus, articles))


def test_edits_fill_the_store_and_then_its_outdated_rows_go(tmp_path):
    encoder = Encoder(1)
    encoder.encoded_for(paper(tmp_path))
    for length in range(5, 12):
        assert encoder.encoded_for(paper(tmp_path, b="x" * length)) == "b"


def test_two_workers_that_encoded_alike_end_up_on_one_file(tmp_path):
    workers, files = [Encoder(1, "one"), Encoder(1, "one")], set()
    assert [worker.encoded_for(paper(tmp_path)) for worker in workers] == ["abcd"] * 2
    for worker in workers:
        worker.cache.save(worker.corpus)
        (file,) = tmp_path.rglob("embeddings-*")
        files.add(file.stat().st_ino)
    assert len(files) == 1
    assert sum(each.path == str(file) for each in psutil.Process().memory_maps(grouped=False)) == 2
    assert [worker.encoded_for(paper(tmp_path, c="Edited")) for worker in workers] == ["c"] * 2


def test_a_model_finds_the_embeddings_that_it_saved_and_no_others(tmp_path):
    first = Encoder(1, "one")
    first.encoded_for(paper(tmp_path))
    first.cache.save(first.corpus)
    assert Encoder(1, "one").encoded_for(paper(tmp_path, c="Edited")) == "c"
    assert Encoder(1, "one").encoded_for(paper(tmp_path)) == ""
    assert Encoder(1, "other").encoded_for(paper(tmp_path)) == "abcd"
