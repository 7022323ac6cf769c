"""Linking groups of mentions to the subjects of the knowledge bases."""

import polars as pl

from kg_build.knowledge.index import KnowledgeBaseIndex, Subject
from kg_build.knowledge.linking.candidates import Match, find_matches
from kg_build.knowledge.linking.context import in_context
from kg_build.knowledge.linking.groups import Group, read_groups
from kg_build.knowledge.linking.profiles import Profile
from kg_build.knowledge.linking.scoring import fit
from kg_build.knowledge.vocabulary import WD
from kg_build.tables import LINKS

# Context is weighed for this many of a group's candidates, of those that it could lift enough.
MOST_CANDIDATES = 20
HOPELESS_SCORE = -2.0
LEAST_SCORE = 2.0
LEAST_LEAD = 1.25


def link_entities(
    grouped: pl.DataFrame, knowledge: KnowledgeBaseIndex, articles: pl.DataFrame | None = None
) -> pl.DataFrame:
    """The subject that each group names. A group that is unknown or ambiguous gets no row.

    With `articles`, the words around each mention count too.
    """
    groups = read_groups(grouped, articles)
    annotated = knowledge.subjects({WD + group.qid for group in groups if group.qid})
    given = {group: annotated[WD + group.qid] for group in groups if group.qid}

    matches = find_matches([group for group in groups if not group.qid], knowledge)
    subjects = {match.subject for found in matches.values() for match in found}
    profiles = {subject: Profile.of(subject) for subject in subjects}
    shortlists = {group: _shortlist(group, found, profiles) for group, found in matches.items()}
    scores = {group: options for group, options in shortlists.items() if options}
    scores = in_context(groups, scores, given, profiles, knowledge)

    chosen = {group: _clear_winner(options) for group, options in scores.items()} | given
    rows = [
        (group.id, subject.iri, subject.qid, subject.label, subject.description)
        for group, subject in chosen.items()
        if subject and subject.label
    ]
    return pl.DataFrame(rows, schema=LINKS, orient="row").sort("group")


def _shortlist(
    group: Group, matches: list[Match], profiles: dict[Subject, Profile]
) -> dict[Subject, float]:
    scores: dict[Subject, float] = {}
    rivals = len({match.subject for match in matches}) - 1
    for match in matches:
        score = fit(group, match, profiles[match.subject], rivals)
        if score > scores.get(match.subject, HOPELESS_SCORE):
            scores[match.subject] = score
    return dict(sorted(scores.items(), key=lambda pair: (-pair[1], pair[0].iri))[:MOST_CANDIDATES])


def _clear_winner(scores: dict[Subject, float]) -> Subject | None:
    best, *others = sorted(scores, key=scores.__getitem__, reverse=True)
    # Two bases that both have an entity seldom say so. Only within a base is a namesake a rival.
    rivals = [scores[other] + LEAST_LEAD for other in others if other.bases & best.bases]
    return best if scores[best] >= max([LEAST_SCORE, *rivals]) else None
