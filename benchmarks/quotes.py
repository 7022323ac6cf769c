"""Score the speakers of quotations against articles that are labelled with who says what.

    python -m benchmarks.quotes LABELLED.jsonl.gz

A line is an article of PolNeAR: `id`, `body` and `quotes`. Each quote has `content` and `source`,
both lists of [start, end]. The unit is a passage of three words or more between double quotation
marks. It is right if the words given as its speaker overlap its labelled source. A passage that is
labelled as a quote without a source is not counted.

Ingest takes HTML tags out of a body, and newskg's offsets are into the stored text. In such an
article they no longer meet the labels' offsets, so the other articles are also scored alone.
"""

import argparse
import gzip
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.scoring import (
    DEFAULT_PIPELINE,
    Scores,
    Span,
    overlap,
    read_json_lines,
    share,
    workspace_with,
)

Row = dict[str, Any]

SHORTEST_PASSAGE = 3
# The scorer's own reading of the marks, so that a change to newskg's cannot move the figures.
PASSAGES = re.compile("|".join(f"{a}[^{a}{b}\n]+(?:{b}|$)" for a, b in ("“”", '""')), re.MULTILINE)


def labelled_passages(article: Row) -> Iterator[tuple[int, list[Span]]]:
    """The middle of each passage, and the spans of its source. A title or a term has none."""
    for passage in PASSAGES.finditer(article["body"]):
        middle = (passage.start() + passage.end()) // 2
        quotes = [
            quote
            for quote in article["quotes"]
            if any(middle in range(*content) for content in quote["content"])
        ]
        sources = [(start, end) for quote in quotes for start, end in quote["source"]]
        if len(passage[0].split()) >= SHORTEST_PASSAGE and (sources or not quotes):
            yield middle, sources


def score(articles: Sequence[Row], quotes: Sequence[Row]) -> Scores:
    """`quotes` are rows of the export."""
    by_article = defaultdict(list)
    for quote in quotes:
        by_article[quote["article_id"]].append(quote)
    right = answered = labelled = 0
    for article in articles:
        for middle, sources in labelled_passages(article):
            labelled += bool(sources)
            found = (q for q in by_article[article["id"]] if q["start"] <= middle < q["end"])
            if quote := next(found, None):
                speaker = quote["speaker_start"], quote["speaker_end"]
                answered += 1
                right += any(overlap(speaker, source) for source in sources)
    return Scores(share(right, answered), share(right, labelled))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("labelled", type=Path)
    parser.add_argument("--pipeline", default=DEFAULT_PIPELINE)
    arguments = parser.parse_args()
    with gzip.open(arguments.labelled, "rt", encoding="utf-8") as lines:
        articles = [json.loads(line) for line in lines]
    texts = [{"id": article["id"], "body": article["body"]} for article in articles]
    with workspace_with(texts, arguments.pipeline) as workspace, TemporaryDirectory() as folder:
        workspace.graph.build()
        export = Path(folder, "quotes.jsonl")
        workspace.graph.export("quotes", export)
        quotes = read_json_lines(export)
        stored = {text["id"]: workspace.articles.get(text["id"]).body or "" for text in texts}
    same = [one for one in articles if len(stored[one["id"]].rstrip()) == len(one["body"].rstrip())]
    print(f"Speakers of quotations in {len(articles)} articles: {score(articles, quotes)}")
    print(f"In the {len(same)} whose offsets ingest kept: {score(same, quotes)}")
    for kind, direct in (("Direct", True), ("Mixed and reported", False)):
        rows = [quote for quote in quotes if quote["direct"] == direct]
        named = share(sum(quote["speaker_id"] is not None for quote in rows), len(rows))
        print(f"{kind}: {len(rows):,} quotes, {named:.1%} with a speaker_id")


if __name__ == "__main__":
    main()
