"""MERGED: write one docstring.

What the Python API returns: lists that show as tables, and convert to other libraries' types.

Results as a list. Each conversion imports its library when it is called.
"""

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import fields
from typing import TYPE_CHECKING, Any, Self, TypeVar

from newskg.results import display

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd
    import polars as pl
    from torch_geometric.data import HeteroData

    from newskg.results.conversions import PropertyGraph


__all__ = ["Results"]


T = TypeVar("T")
Row = dict[str, Any]
Describe = Callable[[list[str]], Mapping[str, Row]]
"""Gives the properties of the entities that have these ids."""


class Results(list[T]):
    """A list of rows, each a dict or a record with attributes."""

    def __init__(
        self,
        rows: Iterable[T] = (),
        columns: Iterable[str] = (),
        *,
        truncated: bool = False,
        describe: Describe | None = None,
    ) -> None:
        super().__init__(rows)
        self.columns = list(columns)
        """In order, even when there are no rows."""
        self.truncated = truncated
        """Whether the query had more rows than `first` let through."""
        self._describe = describe

    @classmethod
    def of(cls, kind: Any, records: Iterable[T]) -> Self:
        """For instances of the dataclass `kind`."""
        return cls(records, (field.name for field in fields(kind)))

    def __getitem__(self, place: Any) -> Any:
        found = super().__getitem__(place)
        if not isinstance(place, slice):
            return found
        part = copy(self)
        part[:] = found
        return part

    def to_pandas(self) -> "pd.DataFrame":
        """Lists, maps and nodes stay Python's own, and whole numbers stay whole beside nulls."""
        from newskg.results.conversions import pandas_frame

        self._warn_if_truncated()
        return pandas_frame(self._rows(), self.columns)

    def to_polars(self) -> "pl.DataFrame":
        """Maps and nodes become structs. A column that mixes types holds Python's objects."""
        from newskg.results.conversions import polars_frame

        self._warn_if_truncated()
        return polars_frame(self._rows(), self.columns)

    def to_networkx(self) -> "nx.MultiDiGraph":
        """The nodes and relationships in these rows, under keys such as `Article:007`."""
        self._warn_if_truncated()
        return self._network().to_networkx()

    def to_torch_geometric(self) -> "HeteroData":
        """The nodes and relationships in these rows. `data.ids` maps each node back."""
        self._warn_if_truncated()
        return self._network().to_torch_geometric()

    def _row(self, item: Any) -> Row:
        return item if isinstance(item, dict) else vars(item)

    def _rows(self) -> list[Row]:
        return [self._row(item) for item in self]

    def _network(self) -> "PropertyGraph":
        from newskg.results.conversions import PropertyGraph

        return PropertyGraph.of_rows(self._rows(), self.columns, self._describe)

    def _warn_if_truncated(self) -> None:
        if self.truncated:
            message = "These are only the query's first rows. Leave out `first` to get them all."
            warnings.warn(message, stacklevel=3)

    def _shown_columns(self) -> Sequence[str]:
        return self.columns

    def _table(self) -> display.Preview:
        rows = [self._row(item) for item in super().__getitem__(slice(display.ROWS_SHOWN))]
        return display.Preview(
            rows, self._shown_columns(), len(self), len(self.columns), self.truncated
        )

    def _repr_html_(self) -> str:
        return self._table().html()

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(self._table().plain())


class EvaluationResults(Results[T]):
    """Models' figures. A notebook shows the main ones, and a conversion has them all."""

    def __init__(self, results: Iterable[T]) -> None:
        super().__init__(results)
        self.columns = list(dict.fromkeys(name for row in self._rows() for name in row))

    def _row(self, item: Any) -> Row:
        return item.row()

    def _shown_columns(self) -> Sequence[str]:
        main = "model", "protocol", "auc", "mrr", "ndcg", "impressions", "hindsight"
        return [c for c in self.columns if c.removesuffix("_95").partition("@")[0] in main]
