import polars as pl
import pytest

from newsdata.readers import read
from newsdata.readers.results import Articles, Problem, ReadOptions, Vectors
from newsdata.tables import Log


class Reading:
    """What the readers make of a path."""

    def __init__(self, path, **options):
        parts = list(read(path, ReadOptions(**options)))
        tables = [part.table for part in parts if isinstance(part, Articles)]
        self.articles = pl.concat(tables, how="diagonal").to_dicts() if tables else []
        self.logs = {part.name: part for part in parts if isinstance(part, Log)}
        self.vectors = [part.table for part in parts if isinstance(part, Vectors)]
        self.problems = [part for part in parts if isinstance(part, Problem)]

    def column(self, name):
        return [article[name] for article in self.articles]

    @property
    def cause(self):
        (problem,) = self.problems
        return problem.cause


@pytest.fixture
def reading():
    return Reading


@pytest.fixture
def saved(tmp_path):
    """Save a file, and read it."""

    def save(name, content, **options):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return Reading(path, **options)

    return save
