"""The settings (hyperparameters) that several networks share, and their allowed ranges."""

from dataclasses import dataclass, field, fields
from math import inf
from typing import Any, Literal

from encoders.entities import Aggregator
from encoders.translation import Method

# The limit on sizes. Larger ones do not help, and would let a saved model exhaust memory.
WIDEST = 1024
MOST_WINDOWS, LONGEST_WINDOW = 6, 9
# By default an epoch has about this many steps, if the batch size stays within these limits.
STEPS, SMALLEST_BATCH, LARGEST_BATCH = 64, 64, 256


def within(least: float, most: float, *, default: float) -> Any:
    """A field with an allowed range. Without one, the minimum is 1, or 0 for a float."""
    return field(default=default, metadata={"range": (least, most)})


@dataclass(frozen=True)
class NetworkConfig:
    history: int = within(1, WIDEST, default=50)
    """How many of the latest reads are used."""
    words: int = within(1, WIDEST, default=60)
    """How many of an article's first words are used."""
    category: bool = True
    """Whether the category is an article's first word."""
    abstract: bool = True
    """Whether the abstract, or else the body's opening, follows the title."""
    width: int = within(1, WIDEST, default=100)
    """The width of a word embedding."""
    word_vectors: str | None = None
    """A GloVe text file of that width, from which Word2Vec starts."""
    epochs: int = 5
    """The most epochs. Early stopping may end training sooner."""
    patience: int = 2
    """Training stops after this many epochs without a better validation AUC."""
    batch_size: int | None = None
    """Samples in a step. By default it grows with the log: see `batch_for`."""
    per_click: bool = False
    """Whether a sample is one click, as in the papers, or an impression with all its clicks."""
    negatives: int = 16
    """The most non-clicks that are sampled for each sample."""
    learning_rate: float = within(0, 1, default=0.002)
    warmup: float = within(0, 1, default=0.0)
    """The share of all epochs' steps over which the learning rate rises from zero."""
    weight_decay: float = 0.01
    """AdamW's weight decay."""
    dropout: float = 0.3
    history_weight: float = 1.0
    """The weight of the self-supervised loss on histories. 0 turns that loss off."""

    def __post_init__(self) -> None:
        for setting in fields(self):
            name, value = setting.name, getattr(self, setting.name)
            if type(value) not in (int, float):
                continue
            minimum = 1 if setting.type in (int, int | None) else 0
            least, most = setting.metadata.get("range", (minimum, inf))
            if not least <= value < inf:
                raise ValueError(f"{name} must be at least {least} and finite, not {value}.")
            if value > most:
                raise ValueError(f"{name} must be at most {most}, not {value}.")
        if self.dropout >= 1:
            raise ValueError(f"dropout must be below 1, not {self.dropout}.")

    def batch_for(self, samples: int) -> int:
        """The batch size for an epoch of this many samples.

        Readers share articles, so a batch four times as large costs less than twice as much.
        """
        return self.batch_size or min(max(samples // STEPS, SMALLEST_BATCH), LARGEST_BATCH)


@dataclass(frozen=True)
class ChannelConfig(NetworkConfig):
    """The settings of a CNN with three channels: words, entities and the entities' contexts."""

    graph: bool = True
    """With false, the knowledge graph is never read."""
    context: bool = True
    """Whether the mean of an entity's neighbours is a channel."""
    entity_width: int = within(1, 256, default=32)
    translation: Method = "transe"
    """The method that pretrains the entity and relation embeddings."""
    windows: tuple[int, ...] = (1, 3)
    """The widths of the convolutions, in words."""
    filters: int = within(1, WIDEST, default=48)
    """The number of filters for each window."""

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
    """The settings of ANCNN's encoders, which `fusion` uses too."""

    hops: int = within(0, 4, default=1)
    """Layers of attention propagation."""
    aggregator: Aggregator = "gcn"
    pooling: Literal["text", "pairs"] = "text"
    """Whether max pooling is over the whole text, or in windows of 2 with stride 2."""
    shortcut: bool = True
    """Whether the CNN and the GRU have residual connections."""
    hidden: int = within(1, WIDEST, default=32)
    """The width of the GRU's state."""

    @property
    def reach(self) -> int:
        return max(self.hops, 1)
