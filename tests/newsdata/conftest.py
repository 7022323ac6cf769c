import polars as pl
import pytest

from newsdata.catalogue import Catalogue
from newsdata.readers import read
from newsdata.readers.results import (
    ArticleBatches,
    ArticleTable,
    Problem,
    ReadOptions,
    Skipped,
    Vectors,
)
from newsdata.tables import Log
from tests.newsdata import servers


class Reading:
    """What the readers make of a path."""

    def __init__(self, path, **options):
        parts = list(read(path, ReadOptions(**options)))
        tables = [part.table for part in parts if isinstance(part, ArticleTable)]
        tables += [
            table for part in parts if isinstance(part, ArticleBatches) for table in part.tables
        ]
        tables = [table.drop("line", strict=False) for table in tables]
        self.articles = pl.concat(tables, how="diagonal").to_dicts() if tables else []
        self.logs = {part.name: part for part in parts if isinstance(part, Log)}
        self.vectors = [part.table for part in parts if isinstance(part, Vectors)]
        self.problems = [part for part in parts if isinstance(part, Problem)]
        self.skipped = {part.reason: part.count for part in parts if isinstance(part, Skipped)}
        batches = [part for part in parts if isinstance(part, ArticleBatches)]
        self.notes = " ".join(note for part in batches for note in part.notes)
        self.withdrawn = [row["id"] for part in batches for row in part.withdrawn.to_dicts()]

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


@pytest.fixture(scope="session")
def postgresql():
    with servers.postgresql() as url:
        yield url


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, monkeypatch):
    """Makes each new catalogue of a test lie in one kind of database, then the other."""
    if request.param == "postgresql":
        url = servers.new_database(request.getfixturevalue("postgresql"))
        monkeypatch.setenv("NEWSKG_DATABASE_URL", url)


@pytest.fixture
def catalogue(database, tmp_path):
    return Catalogue(tmp_path / "odd ?name%", "da")
