"""`sub-attention`: word attention, and a GRU under self-attention."""

from typing import Any, ClassVar

from recommend.models.ranker import RankerModel
from recommend.neural.sub_attention import SubAttention, SubAttentionConfig


class SubAttentionModel(RankerModel):
    Config = SubAttentionConfig
    Network = SubAttention
    ablations: ClassVar[dict[str, dict[str, Any]]] = {
        "no-self-attention": {"self_attention": False},
        "no-gru": {"gru": False},
    }
