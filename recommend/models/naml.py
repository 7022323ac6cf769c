"""`naml`: the baseline of several views of an article."""

from recommend.models.ranker import RankerModel
from recommend.neural.naml import Naml, NamlConfig


class NamlModel(RankerModel):
    Config = NamlConfig
    Network = Naml
