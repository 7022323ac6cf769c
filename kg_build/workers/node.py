"""Running jobs on a Ray cluster: a node's side. It shares no disk with the build."""

import io
import socket
from importlib.metadata import version
from typing import NamedTuple

from kg_build.pipelines import find_pipeline
from kg_build.versions import EXTRACTOR_VERSION
from kg_build.workers.jobs import Job
from kg_build.workers.processes import work
from newsdata.errors import NewskgError
from newsdata.settings import ExtractionSettings

# By language. Ray gives each build worker processes of its own.
_versions: dict[str, dict[str, str]] = {}


class Answer(NamedTuple):
    node: str
    language: str
    versions: dict[str, str]
    parquet: bytes
    """The results. A pickled frame would tie the nodes to one version of polars."""


def answer(job: Job) -> Answer:
    name, parquet = socket.gethostname(), io.BytesIO()
    try:
        if job.language not in _versions:
            _versions[job.language] = versions(job.language, job.settings)
        work(job).write_parquet(parquet)
    except NewskgError as error:
        raise NewskgError(f"On the Ray node {name}: {error}") from None
    return Answer(name, job.language, _versions[job.language], parquet.getvalue())


def versions(language: str, settings: ExtractionSettings) -> dict[str, str]:
    """Whatever on this machine decides what a text yields."""
    pipeline = find_pipeline(language, settings)
    return {
        "newskg": f"{version('newskg')}, extractor {EXTRACTOR_VERSION}",
        "spaCy": version("spacy"),
        "spaCy pipeline": pipeline.identity() if pipeline else "none",
    }
