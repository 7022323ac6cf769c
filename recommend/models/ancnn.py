"""`ancnn`: text and the knowledge graph. It counts no clicks, so both protocols score alike."""

from typing import Any, ClassVar

from recommend.models.ranker import RankerModel
from recommend.neural.ancnn import Ancnn, AncnnConfig


class AncnnModel(RankerModel):
    Config = AncnnConfig
    Network = Ancnn
    ablations: ClassVar[dict[str, dict[str, Any]]] = {
        "no-graph": {"graph": False},
        "no-propagation": {"hops": 0},
        "no-context": {"context": False},
        "no-gru": {"gru": False},
        "no-attention": {"attention": False},
    }
