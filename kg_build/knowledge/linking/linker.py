"""Runs the steps of entity linking, and decides which groups of mentions stay unlinked."""

from collections import defaultdict

import polars as pl

from kg_build.knowledge.index import KnowledgeBaseIndex, Subject
from kg_build.knowledge.linking.candidates import (
    LinkCandidate,
    MentionGroup,
    generate_candidates,
    read_groups,
)
from kg_build.knowledge.linking.context import add_context_scores
from kg_build.knowledge.linking.scoring import SubjectFeatures, local_score
from kg_build.knowledge.vocabulary import WD
from kg_build.resolution.namesakes import NAMESAKE
from kg_build.tables import LINKS

# Context is scored only for a group's best candidates, and only for those whose local score is high
# enough that context could make them win.
SHORTLIST_LENGTH = 20
MIN_LOCAL_SCORE = -2.0
# The best candidate is linked only if it has this score, and this margin over the others.
MIN_SCORE = 2.0
MIN_MARGIN = 1.25


def link_entities(
    grouped: pl.DataFrame, knowledge: KnowledgeBaseIndex, articles: pl.DataFrame
) -> pl.DataFrame:
    """A row for each group of mentions, with its subject. An unknown or ambiguous group has none.

    A group that the publisher annotated with a Wikidata id is linked to that item. `articles`
    give the words around each mention.
    """
    groups = read_groups(grouped, articles)
    items = knowledge.subjects({WD + group.qid for group in groups if group.qid})
    annotated = {group: items[WD + group.qid] for group in groups if group.qid}

    candidates = generate_candidates([group for group in groups if not group.qid], knowledge)
    subjects = {candidate.subject for found in candidates.values() for candidate in found}
    features = {subject: SubjectFeatures.of(subject) for subject in subjects}
    shortlists = {group: _shortlist(group, found, features) for group, found in candidates.items()}
    scores = {group: shortlist for group, shortlist in shortlists.items() if shortlist}
    scores = add_context_scores(groups, scores, annotated, features, knowledge)

    chosen = _winners(scores) | annotated
    rows = [
        (group.id, subject.iri, subject.qid, subject.label, subject.description)
        for group, subject in chosen.items()
        if subject.label
    ]
    return pl.DataFrame(rows, schema=LINKS, orient="row").sort("group")


def _shortlist(
    group: MentionGroup, candidates: list[LinkCandidate], features: dict[Subject, SubjectFeatures]
) -> dict[Subject, float]:
    """The group's best subjects, each with the local score of its best matching name."""
    scores: dict[Subject, float] = {}
    rivals = len({candidate.subject for candidate in candidates}) - 1
    for candidate in candidates:
        score = local_score(group, candidate, features[candidate.subject], rivals)
        if score > scores.get(candidate.subject, MIN_LOCAL_SCORE):
            scores[candidate.subject] = score
    return dict(sorted(scores.items(), key=lambda pair: (-pair[1], pair[0].iri))[:SHORTLIST_LENGTH])


def _winners(scores: dict[MentionGroup, dict[Subject, float]]) -> dict[MentionGroup, Subject]:
    """Each group's subject. Of namesakes with one subject, only the best fit is linked to it.

    Otherwise the link would join them again.
    """
    rivals = defaultdict(list)
    for group, shortlist in scores.items():
        if subject := _clear_winner(shortlist):
            rivals[group.id.partition(NAMESAKE)[0], subject].append(group)
    return {
        max(groups, key=lambda g: (scores[g][subject], len(g.articles), g.id)): subject
        for (_, subject), groups in rivals.items()
    }


def _clear_winner(scores: dict[Subject, float]) -> Subject | None:
    best, *others = sorted(scores, key=scores.__getitem__, reverse=True)
    # Two bases often hold the same entity without saying so. Therefore the best candidate needs a
    # margin only over the candidates from its own base.
    to_beat = [scores[other] + MIN_MARGIN for other in others if other.bases & best.bases]
    return best if scores[best] >= max([MIN_SCORE, *to_beat]) else None
