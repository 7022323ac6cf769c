"""The part of `fusion` that ranks feeds: it scores candidates, and says what raised each score.

The network is in `recommend.neural.next_click`, and its training in `next_click_training`.
"""

from typing import cast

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
from recommend.neural.next_click import MATCHES, Inputs, NextClickNetwork, View, weighted
from recommend.ragged import Ragged


class _ViewVariants:
    """Scores a view with some features hidden. Variants that it cannot tell apart run only once."""

    def __init__(self, view: View, hidden: Tensor) -> None:
        """`hidden` is a mask [variants, features]."""
        distinct, self._variants = hidden[:, view.columns].unique(dim=0, return_inverse=True)
        self._view, self._hidden = view, distinct[:, None].float()
        self._kept = 1 - self._hidden

    def scores(self, features: Tensor, means: Tensor) -> Tensor:
        """[variants, candidates]. A hidden feature has its mean."""
        seen, means = (each.index_select(-1, self._view.columns) for each in (features, means))
        variants = torch.addcmul(self._hidden * means, self._kept, seen)
        return self._view.score(variants).index_select(0, self._variants)


class NextClickRanker:
    def __init__(
        self, inputs: FusionInputs, network: NextClickNetwork, version: str | None = None
    ) -> None:
        """`version` identifies the saved model, if it is one."""
        self._inputs, self.network = inputs, network.eval()
        self.features = network.names[: -len(MATCHES)]
        """The names of the features that it was trained on."""
        self.news = EmbeddingCache(self._encode, inputs.signatures, version, inputs.device)
        signals = [signal_of(name) for name in network.names]
        self._signals = [name for name in dict.fromkeys(signals) if name != "other"]
        # The first row hides nothing, and each other row hides the features of one signal.
        hidden = [[own == signal for own in signals] for signal in [None, *self._signals]]
        table = torch.tensor(hidden, device=inputs.device)
        self._views = [_ViewVariants(view, table) for view in cast(list[View], network.views)]

    def prepare(self, corpus: Corpus, articles: np.ndarray) -> None:
        self.news.add(corpus, articles)

    @torch.inference_mode()
    def score(self, candidates: Candidates, explain: bool) -> Scored:
        """A signal is what the score would lose if its features were the candidates' mean."""
        features, gates = self.inputs(candidates)
        if explain:
            means = features.mean(dim=0)
            parts = weighted([view.scores(features, means) for view in self._views], gates)
        else:
            parts = self.network.weighted_views(features[None], gates)
        scores, *without = parts.sum(dim=-1).cpu().numpy()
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
