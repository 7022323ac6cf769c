"""How well a subject fits a group's names and type, and how likely the news is to mean it.

Scores add up like log-odds against "the bases do not have it", which scores zero.
"""

import math

from kg_build.knowledge.linking.candidates import Form, Match
from kg_build.knowledge.linking.groups import Group
from kg_build.knowledge.linking.name_scores import is_short_form, name_score
from kg_build.knowledge.linking.profiles import Profile
from kg_build.resolution.names import has_legal_form, plain_words

# Where many bear a surname, a little-known bearer is as likely as any in the base.
RIVALS = -0.6
NOT_A_COMPANY = -3.0
FOREIGN_LEGAL_FORM = -5.0

# What many articles name is likelier to be in a base, under the name that they use for it.
MUCH_COVERED, MUCH_COVERED_ARTICLES = 0.35, 10
SAME_TYPE = 0.5
OTHER_TYPE = -3.0
# The mention's type, then the subject's, where spaCy or the news often has one for the other.
NEAR_TYPES = {
    "Person": {"Organization": -1.0, "Place": -1.5, "Product": -2.0},
    "Organization": {"Place": -1.2, "Product": -0.3, "Work": -2.0, "Event": -1.0, "Person": -2.0},
    "Place": {"Organization": -1.5},
    "Group": {"Organization": -0.3, "Place": -0.5, "Concept": -1.5},
    "Event": {"Organization": -1.0, "Concept": -1.0},
    "Work": {"Organization": -1.0, "Product": -1.0, "Event": -1.0},
    "Product": {"Organization": -0.3, "Work": -1.5},
    "Concept": {"Organization": -0.3, "Product": -0.3, "Event": -0.3, "Place": -1.0, "Work": -1.5},
}

_NOT_AMERICAN = frozenset(("plc", "ag", "gmbh", "ab", "asa", "oyj", "spa", "pty"))


def fit(group: Group, match: Match, profile: Profile, rivals: int) -> float:
    """A match's score before context, where `rivals` other subjects match the group too."""
    score = name_score(group, match, profile)
    if profile.type == "Person" and " " not in group.key:
        score += RIVALS * math.log1p(rivals)
    if has_legal_form(group.name) and profile.type not in ("Organization", None):
        score += NOT_A_COMPANY
    if profile.country == "United States" and plain_words(group.name)[-1] in _NOT_AMERICAN:
        score += FOREIGN_LEGAL_FORM
    in_full = match.form is Form.WHOLE and not is_short_form(group, match)
    score += profile.relevance * (1 if in_full else 0.5)
    if group.keys.get(match.name, group.key) == group.key:
        score += MUCH_COVERED * math.log(min(len(group.articles), MUCH_COVERED_ARTICLES))
    return score + _type_fit(group, profile.type) + profile.prior


def _type_fit(group: Group, theirs: str | None) -> float:
    """The group's own type counts for half, and its mentions' for the rest."""
    if theirs is None:
        return 0

    def likelihood(ours: str) -> float:
        near = NEAR_TYPES.get(ours, {}).get(theirs, OTHER_TYPE)
        return math.exp(SAME_TYPE if ours == theirs else near)

    votes = math.fsum(likelihood(kind) * count for kind, count in group.types.items())
    return math.log((likelihood(group.type) + votes / group.types.total()) / 2)
