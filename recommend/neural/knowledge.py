"""ANCNN's news encoder, which `fusion` shares: attention propagation, then a three-channel CNN."""

from dataclasses import dataclass
from typing import Literal

from torch import Tensor, nn
from torch.nn import functional as F

from encoders.entities import EntityEncoder
from encoders.news import KnowledgeCNN
from encoders.propagation import Aggregator
from encoders.translation import Method
from recommend.neural.batches import ArticleBatch
from recommend.neural.settings import WIDEST, NetworkConfig, within

MOST_WINDOWS, LONGEST_WINDOW = 6, 9


@dataclass(frozen=True)
class ChannelConfig(NetworkConfig):
    """Of a CNN over words, entities and their contexts."""

    graph: bool = True
    """With false, the knowledge graph is never read."""
    context: bool = True
    """Whether the mean of an entity's neighbours is a channel."""
    entity_width: int = within(1, 256, default=32)
    translation: Method = "transe"
    """How the start vectors of entities and relations are fitted."""
    windows: tuple[int, ...] = (1, 3)
    """The widths of the convolutions, in words."""
    filters: int = within(1, WIDEST, default=48)
    """For each window."""

    def __post_init__(self) -> None:
        super().__post_init__()
        fitting = all(1 <= window <= LONGEST_WINDOW for window in self.windows)
        if not fitting or not 1 <= len(self.windows) <= MOST_WINDOWS:
            raise ValueError(
                f"windows must list 1 to {MOST_WINDOWS} widths from 1 to {LONGEST_WINDOW}, such "
                "as [1, 3]."
            )

    @property
    def reach(self) -> int:
        """How many edges away from an article's entities the network looks."""
        return 1


@dataclass(frozen=True)
class KnowledgeConfig(ChannelConfig):
    hops: int = within(0, 4, default=1)
    """Layers of attention propagation."""
    aggregator: Aggregator = "gcn"
    pooling: Literal["text", "pairs"] = "text"
    """Whether the maximum is taken over the whole text, or in windows of 2 with step 2."""
    shortcut: bool = True
    """Whether the CNN's output is added to the word vectors' direction, and the GRU's to a read."""
    hidden: int = within(1, WIDEST, default=32)
    """The width of the GRU's state."""

    @property
    def reach(self) -> int:
        return max(self.hops, 1)


class KnowledgeEncoder(nn.Module):
    def __init__(self, config: KnowledgeConfig, words: Tensor, shifts: Tensor) -> None:
        super().__init__()
        self.config, side = config, config.width + config.entity_width
        if config.graph:
            self.entities = EntityEncoder(shifts, side, config.hops, config.aggregator)
        self.cnn = KnowledgeCNN(
            words,
            config.entity_width if config.graph else 0,
            config.windows,
            config.filters,
            config.dropout,
            config.shortcut,
            pairs=-(-config.words // 2) if config.pooling == "pairs" else 0,
        )

    def forward(self, articles: ArticleBatch) -> tuple[Tensor, Tensor]:
        """[articles, width], and the propagated [entities, entity width]."""
        config = self.config
        text = articles.text(gap=max(config.windows) // 2)
        if not config.graph:
            none = self.cnn.dense.weight.new_zeros(0, config.entity_width)
            return F.normalize(self.cnn(text, none[:, :0], none[:, :0])), none
        entities, contexts = self.entities(articles.subgraph(config.reach))
        return F.normalize(self.cnn(text, entities, contexts * config.context)), entities
