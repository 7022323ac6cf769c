"""A log's impressions ranked, in the file that MIND's leaderboard takes."""

import zipfile
from pathlib import Path
from typing import IO

import polars as pl

from newsdata import progress
from newsdata.errors import NewskgError
from newsdata.files import replacing
from recommend import saved
from recommend.behaviour.activity import Activity, named
from recommend.behaviour.protocols import check_protocol
from recommend.behaviour.splits import bearing_on
from recommend.behaviour.trends import Trends
from recommend.corpus import Corpus
from recommend.devices import check_device
from recommend.evaluation.scoring import Ranker
from recommend.evaluation.trial import has_hindsight, question_of
from recommend.newsroom import Newsroom
from recommend.ragged import Ragged

IN_ARCHIVE = "prediction.txt"


def predict(
    newsroom: Newsroom,
    name: str,
    *,
    log: str,
    output: Path,
    protocol: str = "frozen",
    device: str = "auto",
) -> int:
    """Write `impression_id [rank,rank,...]` for each impression, in the log's order."""
    check_protocol(protocol)
    check_device(device)
    card = saved.find(newsroom.models, name)
    asked = named(newsroom.logs, log)
    if asked[0].impressions.is_empty():
        raise NewskgError(
            f"The log '{log}' lists no impressions, so there are no candidates to rank. "
            "`newskg evaluate` and `newskg recommend` work with clicks alone."
        )
    activity = Activity(Corpus(newsroom), bearing_on(newsroom.logs, asked))
    impressions = activity.listed.where((activity.listed.about["log"] == log).to_numpy())
    start = float(impressions.times.min())
    if card:
        has_hindsight(card, log, start)
    question = question_of(Trends(activity), impressions, start, protocol)
    ranker = Ranker(name, saved.load(newsroom.models, name, device))
    with progress.task(f"Ranking with {name}, {protocol}", len(impressions)) as advance:
        ranks = ranker.ranks(question, advance)
    with replacing(output) as draft:
        if output.suffix.lower() == ".zip":
            with (
                zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive,
                archive.open(IN_ARCHIVE, "w") as file,
            ):
                _write(file, impressions.about["id"], ranks)
        else:
            with draft.open("wb") as file:
                _write(file, impressions.about["id"], ranks)
    return len(ranks)


def _write(file: IO[bytes], ids: pl.Series, ranks: Ragged) -> None:
    for row, impression in enumerate(ids):
        file.write(f"{impression} [{','.join(map(str, ranks[row].tolist()))}]\n".encode())
