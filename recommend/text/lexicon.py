"""A model's word and entity embeddings, which turn any dataset's articles into its input arrays."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
import torch
from safetensors.numpy import load_file, save_file

from recommend.behaviour.trends import SALIENT_ENTITIES
from recommend.dataset import Corpus
from recommend.neural.arrays import ArticleArrays
from recommend.neural.settings import ChannelConfig, NetworkConfig
from recommend.text.entity_embeddings import EntityEmbeddings, fit_entities
from recommend.text.erasure import VOCABULARY
from recommend.text.tokens import align_entities, article_fields
from recommend.text.word_embeddings import WordEmbeddings, fit_words


@dataclass(frozen=True)
class Lexicon:
    words: WordEmbeddings
    entities: EntityEmbeddings | None
    """None for a model that never reads the graph."""

    @classmethod
    def fit(
        cls, corpus: Corpus, config: NetworkConfig, seed: int, device: torch.device
    ) -> "Lexicon":
        start = Path(config.word_vectors).expanduser() if config.word_vectors else None
        entities = None
        # Entities come first, so that a missing graph is reported before any long work.
        if isinstance(config, ChannelConfig) and config.graph:
            method, width, cache = config.translation, config.entity_width, corpus.dataset.cache
            entities = fit_entities(corpus.graph, method, width, seed, device, cache)
        return cls(fit_words(corpus, config.width, seed, start), entities)

    def start_vectors(self) -> tuple[torch.Tensor, torch.Tensor]:
        """The initial weights of a network's word embeddings and relation embeddings."""
        shifts = torch.tensor(self.entities.shifts) if self.entities else torch.empty(0, 0)
        return torch.tensor(self.words.vectors), shifts

    def arrays(self, corpus: Corpus, articles: np.ndarray, config: NetworkConfig) -> ArticleArrays:
        """These articles as token ids, with their entities and those entities' neighbours."""
        words, fields = article_fields(
            corpus, articles, config.words, config.category, config.abstract
        )
        if self.entities is None or not isinstance(config, ChannelConfig):
            return ArticleArrays.of_words(self.words.token_ids(words), fields)
        graph, named = corpus.graph, align_entities(corpus, articles, words)
        mentioned = graph.mentioned.take(articles).head(SALIENT_ENTITIES)
        needed = np.union1d(named.values[named.values >= 0], mentioned.values)
        for _ in range(config.reach):
            needed = np.union1d(needed, graph.neighbours.take(needed).values)
        return ArticleArrays(
            self.words.token_ids(words),
            named,
            mentioned,
            self.entities.table(graph, needed, self.words),
            graph.neighbours,
            self.entities.link_relations(graph),
        )

    def signatures(self, corpus: Corpus, config: NetworkConfig) -> np.ndarray:
        """For each article, a hash that changes when its part of `arrays` does."""
        if self.entities is None or not isinstance(config, ChannelConfig):
            return corpus.signatures()
        return corpus.signatures(config.reach + 1, self.entities.links_read(corpus.graph))

    def save(self, folder: Path) -> None:
        names = {"words": self.words.words}
        arrays = {"words": self.words.vectors, "rarity": self.words.idf}
        if known := self.entities:
            names |= {"entities": known.keys, "relations": known.relations}
            arrays |= {
                "entities": known.points,
                "relations": known.shifts,
                "imported_axes": known.axes,
            }
        text = json.dumps({key: values.to_list() for key, values in names.items()})
        (folder / VOCABULARY).write_text(text, encoding="utf-8")
        contiguous = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
        save_file(contiguous, folder / "vocabulary.safetensors")

    @classmethod
    def load(cls, folder: Path) -> "Lexicon":
        lists = json.loads((folder / VOCABULARY).read_text(encoding="utf-8"))
        names = {key: pl.Series(values, dtype=pl.String) for key, values in lists.items()}
        arrays = load_file(folder / "vocabulary.safetensors")
        _check(names, arrays)
        words = WordEmbeddings(names["words"], arrays["words"], arrays["rarity"])
        if "entities" not in names:
            return cls(words, None)
        points, shifts, axes = (arrays[name] for name in ("entities", "relations", "imported_axes"))
        entities = EntityEmbeddings(names["entities"], points, names["relations"], shifts, axes)
        return cls(words, entities)


def _check(names: dict[str, pl.Series], arrays: dict[str, np.ndarray]) -> None:
    """Refuse a damaged vocabulary. Loading the network's weights would not reveal these faults."""
    words = len(names["words"])
    shapes = {"words": (words, arrays["words"].shape[1]), "rarity": (words,)}
    if "entities" in names:
        imported, width = arrays["imported_axes"].shape
        shapes |= {
            "entities": (len(names["entities"]), width),
            "relations": (2 * len(names["relations"]), width),
            "imported_axes": (imported, width),
        }
    if (
        shapes != {name: array.shape for name, array in arrays.items()}
        or any(listed.is_duplicated().any() for listed in names.values())
        or not all(np.isfinite(array).all() for array in arrays.values())
    ):
        raise ValueError("its vocabulary and its vectors do not fit together")
