"""Tables written for other programs: JSON Lines, CSV or Parquet, by the file's extension."""

from pathlib import Path

import polars as pl

from newsdata.errors import unknown
from newsdata.files import replacing

FORMATS = (".jsonl", ".csv", ".parquet")
# A spreadsheet runs a cell that starts like this. An apostrophe in front makes it text.
FORMULA = r"^([\t\r]|\s*[=+\-@])"
ISO_TIME = "%Y-%m-%dT%H:%M:%S%.fZ"


def write_table(table: pl.DataFrame | pl.LazyFrame, output: Path) -> int:
    """Write the whole file or none of it, and return the number of rows."""
    suffix = output.suffix.lower()
    if suffix not in FORMATS:
        raise unknown("file extension", output.suffix, FORMATS)
    times = pl.selectors.datetime().dt.to_string(ISO_TIME)
    rows = table.lazy()
    with replacing(output) as draft:
        if suffix == ".parquet":
            rows.sink_parquet(draft)
        elif suffix == ".jsonl":
            rows.with_columns(times).sink_ndjson(draft)
        else:
            texts = pl.selectors.string().str.replace(FORMULA, "'$1")
            rows.with_columns(times, texts).sink_csv(draft)
        return int(rows.select(pl.len()).collect().item())
