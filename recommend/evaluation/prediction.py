"""`newskg predict`: a log's rankings, in the file format of the MIND and EB-NeRD leaderboards."""

import zipfile
from contextlib import ExitStack
from pathlib import Path
from typing import IO

from newsdata import progress
from newsdata.errors import NewskgError
from newsdata.files import replacing
from recommend import registry
from recommend.behaviour.activity import Activity, named
from recommend.behaviour.impressions import Impressions
from recommend.behaviour.protocols import check_protocol
from recommend.behaviour.splits import bearing_on
from recommend.behaviour.trends import Trends
from recommend.dataset import Corpus, Dataset
from recommend.devices import check_device
from recommend.evaluation.evaluation_set import check_leakage, question_of
from recommend.ranking import BatchRanker

# The file name that each leaderboard expects in the zip archive. Their contents have one format.
MIND_FILE, EBNERD_FILE = "prediction.txt", "predictions.txt"
# EB-NeRD's test split repeats the id 0. Ids in a log must be unique, so ingestion numbers the
# repeats, and `predict` removes those numbers again.
NUMBERED_REPEAT = r"^0#\d+$"


def predict(
    dataset: Dataset,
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
    card = registry.find_to_evaluate(dataset.models, name)
    asked = named(dataset.logs, log)
    if asked[0].impressions.is_empty():
        raise NewskgError(
            f"The log '{log}' lists no impressions, so there are no candidates to rank. "
            "`newskg evaluate` and `newskg recommend` work with clicks alone."
        )
    activity = Activity(Corpus(dataset), bearing_on(dataset.logs, asked))
    impressions = activity.listed.where((activity.listed.about["log"] == log).to_numpy())
    start = float(impressions.times.min())
    if card:
        check_leakage(card, log, start)
    question = question_of(Trends(activity), impressions, start, protocol)
    model = registry.load(dataset.models, card.reference if card else name, device)
    with progress.task(f"Ranking with {name}, {protocol}", len(impressions)) as advance:
        ranks = BatchRanker(name, model).ranks(question, advance)
    ids = impressions.about["id"].str.replace(NUMBERED_REPEAT, "0")
    member = EBNERD_FILE if _is_ebnerd(activity.corpus, impressions) else MIND_FILE
    with replacing(output) as draft, ExitStack() as stack:
        if output.suffix.lower() == ".zip":
            archive = stack.enter_context(zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED))
            file: IO[bytes] = stack.enter_context(archive.open(member, "w"))
        else:
            file = stack.enter_context(draft.open("wb"))
        for row, impression in enumerate(ids):
            file.write(f"{impression} [{','.join(map(str, ranks[row].tolist()))}]\n".encode())
    return len(ranks)


def _is_ebnerd(corpus: Corpus, impressions: Impressions) -> bool:
    """Guess, since a log does not record its source. Of the two, only EB-NeRD is in Danish."""
    languages = corpus.articles["language"].gather(impressions.shown.head(1).values)
    repeats = impressions.about["id"].str.contains(NUMBERED_REPEAT)
    return repeats.any() or languages.drop_nulls().unique().to_list() == ["da"]
