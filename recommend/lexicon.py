"""A model's words and entities, which turn any newsroom's articles into its arrays."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
import torch
from safetensors.numpy import load_file, save_file

from recommend.corpus import Corpus
from recommend.entity_vectors import EntityVectors, fit_entities
from recommend.neural.ancnn import AncnnConfig
from recommend.neural.arrays import ArticleArrays
from recommend.tokens import align_entities, article_words, words_of
from recommend.trends import SALIENT_ENTITIES
from recommend.words import Vocabulary, fit_words

# The cosine of TF-IDF vectors from which a person would agree that two texts are alike.
ALIKE = 0.2


@dataclass(frozen=True)
class Lexicon:
    words: Vocabulary
    entities: EntityVectors

    @classmethod
    def fit(cls, corpus: Corpus, config: AncnnConfig, seed: int, device: torch.device) -> "Lexicon":
        start = Path(config.word_vectors).expanduser() if config.word_vectors else None
        method, cache = config.translation, corpus.newsroom.cache
        return cls(
            fit_words(corpus, config.width, seed, start),
            fit_entities(corpus.graph, method, config.entity_width, seed, device, cache),
        )

    def start_vectors(self) -> tuple[torch.Tensor, torch.Tensor]:
        """Of words and of relations."""
        return torch.tensor(self.words.vectors), torch.tensor(self.entities.shifts)

    def arrays(self, corpus: Corpus, articles: np.ndarray, config: AncnnConfig) -> ArticleArrays:
        graph, words = corpus.graph, article_words(corpus, articles, config.words)
        named = align_entities(corpus, articles, words)
        mentioned = graph.mentioned.take(articles).head(SALIENT_ENTITIES)
        needed = np.union1d(named.values[named.values >= 0], mentioned.values)
        for _ in range(config.hops):
            needed = np.union1d(needed, graph.neighbours.take(needed).values)
        return ArticleArrays(
            self.words.numbers(words),
            named,
            mentioned,
            self.entities.table(graph, needed, self.words),
            graph.neighbours,
            self.entities.link_relations(graph),
        )

    def nearest_reads(
        self, corpus: Corpus, articles: np.ndarray, read: np.ndarray, words: int
    ) -> np.ndarray:
        """For each article, the read that shares most of its rare words, if any shares enough."""
        if not len(read):
            return np.full(len(articles), -1)
        texts = corpus.texts(np.append(articles, read)).to_frame()
        terms = self.words.terms(texts.select(words_of(pl.first()).list.head(words)).to_series())
        cosines = (terms[: len(articles)] @ terms[len(articles) :].T).toarray()
        return np.where(cosines.max(axis=1) >= ALIKE, read[cosines.argmax(axis=1)], -1)

    def save(self, folder: Path) -> None:
        words, entities = self.words, self.entities
        names = {"words": words.words, "entities": entities.keys, "relations": entities.relations}
        text = json.dumps({key: values.to_list() for key, values in names.items()})
        (folder / "vocabulary.json").write_text(text, encoding="utf-8")
        arrays = {
            "words": words.vectors,
            "rarity": words.rarity,
            "entities": entities.points,
            "relations": entities.shifts,
            "imported_axes": entities.axes,
        }
        contiguous = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
        save_file(contiguous, folder / "vocabulary.safetensors")

    @classmethod
    def load(cls, folder: Path) -> "Lexicon":
        lists = json.loads((folder / "vocabulary.json").read_text(encoding="utf-8"))
        names = {key: pl.Series(values, dtype=pl.String) for key, values in lists.items()}
        arrays = load_file(folder / "vocabulary.safetensors")
        return cls(
            Vocabulary(names["words"], arrays["words"], arrays["rarity"]),
            EntityVectors(
                names["entities"],
                arrays["entities"],
                names["relations"],
                arrays["relations"],
                arrays["imported_axes"],
            ),
        )
