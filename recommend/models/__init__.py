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


MODELS: dict[str, Callable[[], "type[Model]"]] = {
    "ancnn": _ancnn,
    "fusion": _fusion,
    "popular": _popular,
    "content": _content,
    "usercf": _usercf,
}
# These work without `train`.
UNTRAINED = ("popular", "content")
