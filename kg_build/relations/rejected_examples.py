"""A rejected fact of a taught relation counts as an example against it.

This runs at assembly, on the vectors in the parse cache, so a rejection reads no article again.
"""

from collections.abc import Iterable

import numpy as np
import polars as pl

COLUMNS = "id", "relation", "vector", "nearest_example"


def like_rejected(stated: Iterable[pl.DataFrame], rejected: set[str]) -> list[str]:
    """The ids of the facts that are nearer to a rejected fact than to any of the user's examples.

    `stated` are partitions of the parsed facts, with COLUMNS.
    """
    if not rejected:
        return []
    taught = pl.concat(part.drop_nulls("vector") for part in stated)
    found = []
    for _, facts in taught.group_by("relation"):
        vectors = np.stack(facts["vector"].to_list())
        against = vectors[facts["id"].is_in(list(rejected)).to_numpy()]
        if len(against):
            nearest = (vectors @ against.T).max(axis=1)
            found += facts["id"].filter(nearest > facts["nearest_example"].to_numpy()).to_list()
    return found
