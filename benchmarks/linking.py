"""Precision and recall of links to Wikidata, for each half of a labelled set and for the whole.

    python -m benchmarks.linking wikidata.nt.gz labelled.jsonl news.tsv

A labelled line is {id, body, mentions: [{start, end, entity}]}, where `entity` is a Wikidata id or
null. A .tsv file is MIND's news, whose annotations are hidden from the linker and serve as labels.
A label is judged by the mention that overlaps it most. Recall is over labels that the base holds;
linking one that it lacks costs precision.
"""

import argparse
import hashlib
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from kg_build.alignment import group_mentions
from kg_build.extraction import extract
from kg_build.knowledge import Knowledge, import_kb, link, open_knowledge
from kg_build.knowledge.vocabulary import WD
from kg_build.rules import Rules
from newsdata.settings import ExtractionSettings
from newsdata.tables import ARTICLES


def read_labelled(path: Path) -> Iterator[tuple[dict[str, Any], list[tuple[str, int, int, str]]]]:
    """Each article, with its labels as (field, start, end, Wikidata id)."""
    with path.open(encoding="utf-8") as lines:
        for line in lines:
            if path.suffix != ".tsv":
                row = json.loads(line)
                labels = [("body", m["start"], m["end"], m["entity"]) for m in row["mentions"]]
                yield {"id": row["id"], "body": row["body"]}, [at for at in labels if at[3]]
                continue
            cells = line.rstrip("\n").split("\t")
            texts = {"title": cells[3], "abstract": cells[4] or None}
            labels = [
                (field, start, start + len(form), note["WikidataId"])
                for (field, text), notes in zip(texts.items(), cells[6:8], strict=True)
                for note in json.loads(notes or "[]")
                for start, form in zip(
                    note["OccurrenceOffsets"], note["SurfaceForms"], strict=False
                )
                if text and text.startswith(form, start)
            ]
            yield {"id": cells[0], **texts}, labels


def judge(path: Path, knowledge: Knowledge, cache: Path, workers: int | None) -> pl.DataFrame:
    """One row a label: its `half`, its `wanted` id, whether the base has it, and our `qid`."""
    rows = list(read_labelled(path))
    articles = pl.DataFrame([row | {"language": "en"} for row, _ in rows], schema=ARTICLES)
    labels = pl.DataFrame(
        [
            (row["id"], hashlib.sha256(row["id"].encode()).digest()[0] % 2, *label)
            for row, found in rows
            for label in found
        ],
        schema=["article_id", "half", "field", "from", "to", "wanted"],
        orient="row",
    ).with_row_index()
    extraction = extract(articles, cache, ExtractionSettings(workers=workers), Rules())
    grouped = group_mentions(extraction.mentions)
    links = link(grouped, knowledge, articles)
    mentions = grouped.drop("qid").join(links.select("group", "qid"), on="group", how="left")
    shared = pl.min_horizontal("end", "to") - pl.max_horizontal("start", "from")
    covered = pl.max_horizontal("end", "to") - pl.min_horizontal("start", "from")
    nearest = (
        labels.join(mentions, on=["article_id", "field"])
        .filter(shared > 0)
        .sort(shared / covered, "qid")
        .unique("index", keep="last")
    )
    held = knowledge.labels({WD + qid for qid in labels["wanted"]})
    return labels.join(nearest.select("index", "qid"), on="index", how="left").with_columns(
        held=(WD + pl.col("wanted")).is_in(list(held))
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("base", type=Path)
    parser.add_argument("labelled", type=Path, nargs="+")
    parser.add_argument("--workers", type=int)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        import_kb(arguments.base, Path(folder, "knowledge"))
        knowledge = open_knowledge(Path(folder, "knowledge"))
        assert knowledge
        for path in arguments.labelled:
            judged = judge(path, knowledge, Path(folder, "cache"), arguments.workers)
            parts = {f"half {half}": judged.filter(half=half) for half in (0, 1)} | {"all": judged}
            for name, part in parts.items():
                right, held = (part["qid"] == part["wanted"]).sum(), part["held"].sum()
                print(
                    f"{path.name}, {name}: precision {100 * right / part['qid'].count():.1f}, "
                    f"recall {100 * right / held:.1f} of {held:,}"
                )


if __name__ == "__main__":
    main()
