"""The part of `fusion` that ranks feeds: it scores candidates, and says what raised each score.

The network is in `recommend.neural.next_click`, and its training in `next_click_training`.
"""

import numpy as np
import torch
from torch import Tensor

from recommend.dataset import Corpus
from recommend.features.next_click import signal_of
from recommend.feed.candidates import Candidates
from recommend.models.base import Scored
from recommend.models.embedding_cache import EmbeddingCache
from recommend.models.fusion_inputs import FusionInputs
from recommend.neural.arrays import NO_ARTICLES, NO_EXAMPLES, Examples
from recommend.neural.batches import Batch, DeviceData
from recommend.neural.network import encode
from recommend.neural.next_click import MATCHES, Inputs, NextClickNetwork
from recommend.ragged import Ragged


class NextClickRanker:
    def __init__(
        self, inputs: FusionInputs, network: NextClickNetwork, version: str | None = None
    ) -> None:
        """`version` identifies the saved model, if it is one."""
        self._inputs, self.network = inputs, network.eval()
        self.features = network.names[: -len(MATCHES)]
        """The names of the features that it was trained on."""
        # An entity that is new since training is described by its neighbours, one edge further.
        hops = inputs.config.reach + 1 if inputs.config.graph else None
        self.news = EmbeddingCache(self._encode, hops, version, inputs.device)
        signals = [signal_of(name) for name in network.names]
        self._signals = [name for name in dict.fromkeys(signals) if name != "other"]
        # The first row hides nothing, and each other row hides the features of one signal.
        hidden = [[own == signal for own in signals] for signal in [None, *self._signals]]
        self._hidden = torch.tensor(hidden, device=inputs.device)[:, None]

    def prepare(self, corpus: Corpus, articles: np.ndarray) -> None:
        self.news.add(corpus, articles)

    @torch.inference_mode()
    def score(self, candidates: Candidates, explain: bool) -> Scored:
        """A signal is what the score would lose if its features were the candidates' mean."""
        features, gates = self.inputs(candidates)
        hidden = self._hidden if explain else self._hidden[:1]
        variants = torch.where(hidden, features.mean(dim=0), features)
        scores, *without = self.network.weighted_views(variants, gates).sum(dim=-1).cpu().numpy()
        signals = {
            name: scores - other for name, other in zip(self._signals, without, strict=False)
        }
        return Scored(scores - scores.mean(), signals)

    def inputs(self, candidates: Candidates) -> Inputs:
        read = candidates.reader.read[-self._inputs.config.history :]
        articles, numbers = np.append(read, candidates.articles), len(candidates.articles)
        history = Ragged(np.arange(len(read)), np.array([len(read)]))
        shown = Ragged(np.arange(len(read), len(articles)), np.array([numbers]))
        features = np.zeros((1, numbers, len(self.features) + 1), dtype=np.float32)
        features[0, :, :-1] = candidates.matrix(self.features)
        data = DeviceData(
            NO_ARTICLES, Examples(history, shown, shown, features), self._inputs.device
        )
        with torch.inference_mode(False):
            news = self.news.of(candidates.context.articles.corpus, articles)
        return self.network.inputs(news, Batch(data, np.zeros(1, dtype=np.int64)))

    def _encode(self, corpus: Corpus, articles: np.ndarray) -> Tensor:
        data = DeviceData(self._inputs.arrays(corpus, articles), NO_EXAMPLES, self._inputs.device)
        return encode(self.network, data, np.arange(len(articles)))
