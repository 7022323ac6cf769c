"""`nrms`: the baseline of self-attention."""

from recommend.models.ranker import RankerModel
from recommend.neural.nrms import Nrms, NrmsConfig


class NrmsModel(RankerModel):
    Config = NrmsConfig
    Network = Nrms
