"""Linking groups of mentions to the subjects of the knowledge bases."""

from collections import Counter

import polars as pl

from kg_build.knowledge.candidates import Group, candidates
from kg_build.knowledge.context import in_context
from kg_build.knowledge.lookup import Knowledge, Subject
from kg_build.knowledge.vocabulary import WD
from kg_build.tables import LINKS

LEAST_SCORE = 1.0
LEAST_LEAD = 0.3


def link(grouped: pl.DataFrame, knowledge: Knowledge) -> pl.DataFrame:
    """The subject that each group names. A group that is unknown or ambiguous gets no row."""
    groups = _groups(grouped)
    scores = candidates([group for group in groups if not group.qid], knowledge)
    annotated = knowledge.subjects({WD + group.qid for group in groups if group.qid})
    given = {group.id: annotated[WD + group.qid] for group in groups if group.qid}
    scores = in_context(groups, scores, given, knowledge)
    chosen = {group: _clear_winner(options) for group, options in scores.items()} | given
    rows = [
        (group, subject.iri, subject.qid, subject.label, subject.description)
        for group, subject in sorted(chosen.items())
        if subject and subject.label
    ]
    return pl.DataFrame(rows, schema=LINKS, orient="row")


def _groups(grouped: pl.DataFrame) -> list[Group]:
    rows = grouped.group_by("group").agg(
        pl.col("group_name", "group_type").min(),
        pl.col("name").value_counts(),
        pl.col("article_id").unique().sort(),
        pl.col("qid").drop_nulls().mode().min(),
    )
    return [
        Group(group, name, kind, Counter({n["name"]: n["count"] for n in names}), articles, qid)
        for group, name, kind, names, articles, qid in rows.sort("group").iter_rows()
    ]


def _clear_winner(scores: dict[Subject, float]) -> Subject | None:
    best, *others = sorted(scores, key=scores.__getitem__, reverse=True)
    clear = not others or scores[best] - scores[others[0]] >= LEAST_LEAD
    return best if clear and scores[best] >= LEAST_SCORE else None
