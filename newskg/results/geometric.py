"""Tables of nodes and edges as torch-geometric's `HeteroData`."""

from collections.abc import Mapping

import polars as pl
import torch

from encoders.geometric import HeteroData
from newsdata.graph_schema import NODE_LABELS
from newsdata.ontology import ENTITY_TYPES
from newskg.results.text import name_of

FEATURES = (*NODE_LABELS, *ENTITY_TYPES)


def hetero_data(nodes: Mapping[str, pl.DataFrame], edges: Mapping[str, pl.DataFrame]) -> HeteroData:
    """Nodes and edges hold tensors alone: loaders and transforms fail on lists of text."""
    data = HeteroData()
    data.ids, data.names = {}, {}
    places = [pl.DataFrame(schema={"_key": pl.String, "_kind": pl.String, "_place": pl.Int64})]
    for kind, table in nodes.items():
        labels = table.select(pl.col("labels").list.contains(f).alias(f) for f in FEATURES)
        data[kind].update(_tensors(table))
        data[kind].x = torch.tensor(labels.to_numpy(order="c"), dtype=torch.float32)
        data[kind].n_id = torch.arange(len(table))
        data.ids[kind] = table["_key"].str.strip_prefix(f"{kind}:").to_list()
        data.names[kind] = [name_of(row) for row in table.iter_rows(named=True)]
        places.append(table.select("_key", _kind=pl.lit(kind), _place=pl.int_range(pl.len())))
    place = pl.concat(places)
    for relation, table in edges.items():
        for end in ("_from", "_to"):
            at = place.rename({"_key": end, "_kind": f"{end}_kind", "_place": f"{end}_place"})
            table = table.join(at, on=end, maintain_order="left")
        for (start, end), part in table.group_by("_from_kind", "_to_kind", maintain_order=True):
            ends = "_from_place", "_to_place"
            store = data[start, relation, end]
            store.update(_tensors(part.drop(ends)))
            store.edge_index = torch.tensor(part.select(ends).to_numpy(order="fortran").T)
    return data


def _tensors(table: pl.DataFrame) -> dict[str, torch.Tensor]:
    """Numbers, truth values and times. A missing value is NaN."""
    tensors = {}
    for column in table:
        if column.null_count() == len(column):
            continue
        if isinstance(column.dtype, pl.Datetime):
            column, dtype = column.dt.epoch("us") / 1e6, torch.float64
        elif column.dtype.is_integer() and not column.has_nulls():
            dtype = torch.int64
        elif column.dtype.is_numeric() or column.dtype == pl.Boolean:
            column, dtype = column.cast(pl.Float64), torch.float32
        else:
            continue
        tensors[column.name] = torch.tensor(column.to_numpy(), dtype=dtype)
    return tensors
