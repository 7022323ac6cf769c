"""Rows as data frames, with no value changed on the way.

Left to guess, pandas turns whole numbers beside a null into floats, and polars turns a column of
7 and "7" into text. So each column's type is worked out here, from all of its values.
"""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime, time
from types import ModuleType
from typing import TYPE_CHECKING, Any

import polars as pl

from newsdata.errors import NewskgError

if TYPE_CHECKING:
    import pandas as pd

Rows = Sequence[Mapping[str, Any]]

SCALARS = {
    bool: pl.Boolean(),
    int: pl.Int64(),
    float: pl.Float64(),
    str: pl.String(),
    date: pl.Date(),
}
LARGEST_EXACT_FLOAT = 2**53


def polars_frame(rows: Rows, columns: Iterable[str]) -> pl.DataFrame:
    series = []
    for name in columns:
        values = [row.get(name) for row in rows]
        dtype = _dtype(values)
        series.append(pl.Series(name, [_as(dtype, value) for value in values], dtype))
    return pl.DataFrame(series)


def pandas_frame(rows: Rows, columns: Iterable[str]) -> "pd.DataFrame":
    pandas, series = import_pandas(), {}
    for name in columns:
        values = [row.get(name) for row in rows]
        series[name] = pandas.Series(values, dtype=_pandas_dtype(values))
    return pandas.DataFrame(series)


def import_pandas() -> ModuleType:
    try:
        import pandas
        import pyarrow  # noqa: F401 (polars converts through it)
    except ImportError as error:
        raise NewskgError(
            f"to_pandas() needs {error.name}, which comes with the extra `notebooks`: run "
            "`pip install '.[notebooks]'` in newskg's folder. to_polars() needs nothing more."
        ) from None
    return pandas


def _pandas_dtype(values: list[Any]) -> Any:
    match _dtype(values):
        case pl.Int64():
            return "Int64" if None in values else "int64"
        case pl.Boolean():
            return "boolean" if None in values else "bool"
        case pl.Float64():
            return "float64"
        case pl.Datetime(time_zone=zone):
            return "datetime64[us, UTC]" if zone else "datetime64[us]"
        case pl.String():
            return None
    return object


def _dtype(values: Iterable[Any]) -> pl.DataType:
    """The type that holds all of these as they are. `Object` if no other does."""
    present = [value for value in values if value is not None]
    kinds = {dict if isinstance(value, dict) else type(value) for value in present}
    if kinds == {int, float}:
        exact = all(abs(value) <= LARGEST_EXACT_FLOAT for value in present if type(value) is int)
        return pl.Float64() if exact else pl.Object()
    if len(kinds) != 1:
        return pl.Object() if kinds else pl.Null()
    (kind,) = kinds
    if issubclass(kind, list):
        inner = _dtype(item for value in present for item in value)
        return inner if inner == pl.Object else pl.List(inner)
    if kind is dict:
        keys = dict.fromkeys(key for value in present for key in value)
        inners = {key: _dtype(value.get(key) for value in present) for key in keys}
        return pl.Object() if not inners or pl.Object in inners.values() else pl.Struct(inners)
    if kind in (datetime, time):
        zoned = {value.tzinfo is not None for value in present}
        if zoned == {False}:
            return pl.Datetime("us") if kind is datetime else pl.Time()
        return pl.Datetime("us", "UTC") if kind is datetime and zoned == {True} else pl.Object()
    return SCALARS.get(kind, pl.Object())


def _as(dtype: Any, value: Any) -> Any:
    """The value in the form that polars takes for this type."""
    if value is None:
        return None
    if isinstance(dtype, pl.List):
        return [_as(dtype.inner, item) for item in value]
    if isinstance(dtype, pl.Struct):
        return {field.name: _as(field.dtype, value.get(field.name)) for field in dtype.fields}
    return float(value) if isinstance(dtype, pl.Float64) else value
