"""The table of models. Each is imported when it is asked for, since most need torch."""

from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from recommend.models.base import Model


def _popular() -> "type[Model]":
    from recommend.models.popular import Popular

    return Popular


def _content() -> "type[Model]":
    from recommend.models.content import Content

    return Content


def _usercf() -> "type[Model]":
    from recommend.models.usercf import UserCf

    return UserCf


def _ancnn() -> "type[Model]":
    from recommend.models.ancnn import AncnnModel

    return AncnnModel


def _fusion() -> "type[Model]":
    from recommend.models.fusion import FusionModel

    return FusionModel


def _pad_mpfn() -> "type[Model]":
    from recommend.models.pad_mpfn import PadMpfnModel

    return PadMpfnModel


def _sub_attention() -> "type[Model]":
    from recommend.models.sub_attention import SubAttentionModel

    return SubAttentionModel


def _nrms() -> "type[Model]":
    from recommend.models.nrms import NrmsModel

    return NrmsModel


def _naml() -> "type[Model]":
    from recommend.models.naml import NamlModel

    return NamlModel


def _dkn() -> "type[Model]":
    from recommend.models.dkn import DknModel

    return DknModel


MODELS: dict[str, Callable[[], "type[Model]"]] = {
    "ancnn": _ancnn,
    "fusion": _fusion,
    "pad-mpfn": _pad_mpfn,
    "sub-attention": _sub_attention,
    "nrms": _nrms,
    "naml": _naml,
    "dkn": _dkn,
    "popular": _popular,
    "content": _content,
    "usercf": _usercf,
}
# These work without `train`.
UNTRAINED = ("popular", "content")
