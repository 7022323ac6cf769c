"""ArcadeDB runs what its files tell it to, and a workspace may have come from someone else."""

import json
from pathlib import Path

from newsdata.errors import NewskgError

# The parts that newskg leaves empty. The last could turn back on the reading of files and URLs.
SCHEMA = ("triggers", "functions", "materializedViews", "continuousAggregates")
EMPTY = {"schema.json": SCHEMA, "schema.prev.json": SCHEMA, "configuration.json": ["configuration"]}


def refuse_programs(database: Path) -> None:
    for name, parts in EMPTY.items():
        try:
            content = json.loads((database / name).read_bytes())
            found = [part for part in parts if content.get(part)]
        except FileNotFoundError:
            continue
        # ArcadeDB reads more than JSON, so what cannot be read here cannot be vouched for.
        except (ValueError, AttributeError, RecursionError):
            found = ["damage"]
        if found:
            raise NewskgError(
                f"The embedded store's {name} has {found[0]} that newskg did not write. Delete "
                "the workspace's `graph/store` folder and run `newskg build`."
            )
