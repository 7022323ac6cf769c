"""`dkn`: the baseline of a knowledge-aware CNN."""

from typing import Any, ClassVar

from recommend.models.ranker import RankerModel
from recommend.neural.dkn import Dkn, DknConfig


class DknModel(RankerModel):
    Config = DknConfig
    Network = Dkn
    ablations: ClassVar[dict[str, dict[str, Any]]] = {
        "no-graph": {"graph": False},
        "no-context": {"context": False},
    }
