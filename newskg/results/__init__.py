"""What the Python API returns: lists that show as tables and convert to other libraries' types.

Each conversion imports its library only when it is called.
"""

import warnings
from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import fields
from typing import TYPE_CHECKING, Any, Self, TypeVar

from newskg.results import display

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd
    import polars as pl
    from torch_geometric.data import HeteroData

    from newskg.results.conversions import EntityLookup, PropertyGraph


T = TypeVar("T")
Row = dict[str, Any]


class Results(list[T]):
    """A list of rows, each a dict or a record with attributes."""

    def __init__(
        self,
        rows: Iterable[T] = (),
        columns: Iterable[str] = (),
        *,
        truncated: bool = False,
        lookup_entities: "EntityLookup | None" = None,
    ) -> None:
        super().__init__(rows)
        self.columns = list(columns)
        """The column names, in order. They are known even when there are no rows."""
        self.truncated = truncated
        """Whether the query had more rows than its limit, `first`."""
        self._lookup_entities = lookup_entities

    @classmethod
    def of(cls, kind: Any, records: Iterable[T]) -> Self:
        """Results whose rows are instances of the dataclass `kind`."""
        return cls(records, (field.name for field in fields(kind)))

    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        if not isinstance(index, slice):
            return found
        part = copy(self)
        part[:] = found
        return part

    def to_pandas(self) -> "pd.DataFrame":
        """Lists, maps and nodes stay Python objects. Integers stay integers, even with nulls."""
        from newskg.results.conversions import pandas_frame

        self._warn_if_truncated()
        return pandas_frame(self._rows(), self.columns)

    def to_polars(self) -> "pl.DataFrame":
        """Maps and nodes become structs. A column of mixed types holds Python objects."""
        from newskg.results.conversions import polars_frame

        self._warn_if_truncated()
        return polars_frame(self._rows(), self.columns)

    def to_networkx(self) -> "nx.MultiDiGraph":
        """The nodes and relationships in these rows, under keys such as `Article:007`."""
        self._warn_if_truncated()
        return self._graph().to_networkx()

    def to_torch_geometric(self) -> "HeteroData":
        """The nodes and relationships in these rows. `data.ids` holds the nodes' ids."""
        self._warn_if_truncated()
        return self._graph().to_torch_geometric()

    def _row(self, item: Any) -> Row:
        return item if isinstance(item, dict) else vars(item)

    def _rows(self) -> list[Row]:
        return [self._row(item) for item in self]

    def _graph(self) -> "PropertyGraph":
        from newskg.results.conversions import PropertyGraph

        return PropertyGraph.of_rows(self._rows(), self.columns, self._lookup_entities)

    def _warn_if_truncated(self) -> None:
        if self.truncated:
            message = "These are only the query's first rows. Leave out `first` to get them all."
            warnings.warn(message, stacklevel=3)

    def _shown_columns(self) -> Sequence[str]:
        return self.columns

    def _preview(self) -> display.Preview:
        rows = [self._row(item) for item in super().__getitem__(slice(display.ROWS_SHOWN))]
        return display.Preview(
            rows, self._shown_columns(), len(self), len(self.columns), self.truncated
        )

    def _repr_html_(self) -> str:
        return self._preview().html()

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(self._preview().plain())


class Page(Results[T]):
    """The rows up to a look-up's `limit`. `truncated` says that there is a next page."""

    def _warn_if_truncated(self) -> None:
        """A page is expected to end at its limit."""


class EvaluationResults(Results[T]):
    """Evaluation metrics. A notebook shows the main columns, and a conversion has all of them."""

    def __init__(self, results: Iterable[T]) -> None:
        super().__init__(results)
        self.columns = list(dict.fromkeys(name for row in self._rows() for name in row))

    def _row(self, item: Any) -> Row:
        return item.row()

    def _shown_columns(self) -> Sequence[str]:
        main = "model", "protocol", "hit", "auc", "mrr", "ndcg", "impressions", "hindsight"
        return [c for c in self.columns if c.removesuffix("_95").partition("@")[0] in main]
