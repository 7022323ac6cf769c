"""Results that are too long for a list of dicts."""

from typing import TYPE_CHECKING, Any, Self

import polars as pl

from newskg.results.frames import import_pandas
from newskg.results.lists import Describe
from newskg.results.network import Network

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd
    from torch_geometric.data import HeteroData


class Frame(pl.DataFrame):
    """A polars frame with the conversions of `Results`."""

    _describe: Describe | None = None

    @classmethod
    def of(cls, frame: pl.DataFrame, describe: Describe | None = None) -> Self:
        made = cls(frame)
        made._describe = describe
        return made

    def to_polars(self) -> pl.DataFrame:
        return pl.DataFrame(self)

    def to_pandas(self, **options: Any) -> "pd.DataFrame":
        import_pandas()
        return super().to_pandas(**options)

    def to_networkx(self) -> "nx.MultiDiGraph":
        return self._network().to_networkx()

    def to_torch_geometric(self) -> "HeteroData":
        return self._network().to_torch_geometric()

    def _network(self) -> Network:
        return Network.of_rows(self.iter_rows(named=True), self.columns, self._describe)
