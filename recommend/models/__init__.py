"""The table of models. A model is imported only when it is used, because most need torch."""

from collections.abc import Callable
from functools import partial
from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from recommend.models.base import Model


def _in(path: str) -> Callable[[], "type[Model]"]:
    return partial(resolve_name, f"recommend.models.{path}")


MODELS = {
    "ancnn": _in("ranker:AncnnModel"),
    "fusion": _in("fusion:FusionModel"),
    "pad-mpfn": _in("pad_mpfn:PadMpfnModel"),
    "sub-attention": _in("ranker:SubAttentionModel"),
    "nrms": _in("ranker:NrmsModel"),
    "naml": _in("ranker:NamlModel"),
    "dkn": _in("ranker:DknModel"),
    "popular": _in("popular:Popular"),
    "content": _in("content:Content"),
    "usercf": _in("usercf:UserCf"),
}
# These work without `train`.
UNTRAINED = ("popular", "content")
