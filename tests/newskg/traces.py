"""Searching every byte of a workspace."""

from pathlib import Path

import polars as pl


def traces(folder: Path, *needles: str) -> set[tuple[str, str]]:
    """Each part of the workspace that holds a needle, in any case, with that needle."""
    found = set()
    for path in folder.rglob("*"):
        content = str(path.relative_to(folder)).encode()
        if path.is_file():
            content += path.read_bytes()
            if content.endswith(b"PAR1"):
                content += pl.read_parquet(path, glob=False).write_json().encode()
        content = content.lower()
        part = "/".join(path.relative_to(folder).parts[:2])
        found |= {(part, needle) for needle in needles if needle.lower().encode() in content}
    return found
