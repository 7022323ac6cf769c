"""How well a subject fits a group's names and type, and how likely the news is to mean it.

Scores add up like log-odds against "the bases do not have it", which scores zero.
"""

import math
import re
from dataclasses import dataclass

from rapidfuzz.fuzz import token_set_ratio

from kg_build.alignment.names import has_legal_form, is_acronym, name_key, plain_words
from kg_build.knowledge.candidates import Form, Match
from kg_build.knowledge.countries import places_in, without_country
from kg_build.knowledge.groups import Group
from kg_build.knowledge.kinds import type_of
from kg_build.knowledge.lookup import Subject
from kg_build.knowledge.names import lookup_key, tidy, unqualified
from kg_build.knowledge.place_ranks import REGION_WORDS
from kg_build.knowledge.vocabulary import WDT, Role
from kg_build.mentions import english
from kg_build.mentions.places import known_place

FULL_NAME = 2.0
ONE_WORD = 0.4
ONE_WORD_TITLE = -0.8
# The longer a word, the fewer things bear it by chance.
PER_LETTER, SHORT_WORD, LONG_WORD = 0.15, 4, 9
ACRONYM = -0.3
SURNAME = -1.7
# Where many bear a surname, a little-known bearer is as likely as any in the base.
RIVALS = -0.6
ALIAS = -1.0
# An alias with no word of the label, which is often an old or a borrowed name.
NICKNAME = -2.0
# The group has a longer name, which this subject does not bear.
SHORT_FORM = -6.0
SHORT_FORM_OF_LIKE_NAME = -3.0
ALIKE = 90
# Only a lesser name of the group matches, which alignment may have put there wrongly.
OTHER_NAME = -0.7
# A base adds `(film)` to a name that others bear too.
QUALIFIED = -1.0
FEW_LETTERS = -3.0
WRONG_CASE = -3.0
OTHER_LEGAL_FORM = -0.3
NOT_A_COMPANY = -3.0
FOREIGN_LEGAL_FORM = -5.0

# What a shortened name leaves out: a word such as `Motors`, its town, its country, or anything.
LACKS_TRADE_WORD = -1.3
LACKS_PLACE = -1.2
LACKS_COUNTRY = -1.2
LACKS_REGION_WORD = -2.0
LACKS_WORDS = -3.5
INITIALS = -1.2

REFERENCES = 0.5
EARLY_ITEM = 0.4
BYGONE = -0.8
# What many articles name is likelier to be in a base.
MUCH_COVERED, MUCH_COVERED_ARTICLES = 0.35, 10
# A base of few subjects was chosen for this news, so a match there is seldom chance. One that is
# not Wikidata's also shows little of how well known a subject is.
OWN_BASE, OWN_BASE_SUBJECTS = 4.0, 200_000
SMALL_BASE, SMALL_BASE_SUBJECTS = 2.0, 5_000
OTHER_LARGE_BASE = 1.0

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

# Every village has neighbours and twin towns, so they say little of its fame.
ROUTINE_PROPERTIES = (WDT + "P47", WDT + "P190")
_BYGONE = re.compile(
    r"^(?:former|historic|ancient|fictional)|\b1\d{3}\s?(?:[-–]|to|and)\s?1\d{3}\b"
)
_TEAM = re.compile(r"\b(?:team|franchise|club|side|squad)\b")
_INSTITUTION = re.compile(
    r"\b(?:Administration|Agency|Association|Authority|Bureau|Centers|Commission|Committee|Council"
    r"|Department|Federation|Fund|League|Organi[sz]ation|Service|Union)\b"
)
_NOT_AMERICAN = frozenset(("plc", "ag", "gmbh", "ab", "asa", "oyj", "spa", "pty"))
_CLUB_WORDS = frozenset(("fc", "afc", "cf", "football", "club"))
_SPARE_WORDS = english.TRADE_WORDS | {"system", "conference", "united", "city"}


@dataclass(frozen=True)
class Profile:
    """What scoring needs of a subject, worked out once."""

    type: str | None
    prior: float
    relevance: float
    """What the kind of base adds. It counts in full only for a name written in full."""
    country: str | None

    @classmethod
    def of(cls, subject: Subject) -> "Profile":
        places = places_in(f"{subject.description}; {subject.label}")
        country = next((place.country for place in places if place.country), None)
        return cls(type_of(subject), _prior(subject), _relevance(subject), country)


def fit(group: Group, match: Match, profile: Profile, rivals: int) -> float:
    """A match's score before context, where `rivals` other subjects match the group too."""
    if group.is_team and not _may_be_team(match.subject, profile):
        return -math.inf
    if match.form is Form.WHOLE:
        score = _whole_name(group, match, profile)
    elif match.form is Form.INITIALS:
        institution = profile.type == "Organization" and _INSTITUTION.search(match.known_as)
        score = INITIALS if institution else -math.inf
    else:
        score = _part_of_name(group, match, profile)
    if profile.type == "Person" and " " not in group.key:
        score += RIVALS * math.log1p(rivals)
    if has_legal_form(group.name) and profile.type not in ("Organization", None):
        score += NOT_A_COMPANY
    if profile.country == "United States" and plain_words(group.name)[-1] in _NOT_AMERICAN:
        score += FOREIGN_LEGAL_FORM
    if match.name not in group.keys and without_country(group.name)[1] != profile.country:
        score += SHORT_FORM
    in_full = match.form is Form.WHOLE and not _is_short_form(group, match)
    score += profile.relevance * (1 if in_full else 0.5)
    score += MUCH_COVERED * math.log(min(len(group.articles), MUCH_COVERED_ARTICLES))
    return score + _type_fit(group, profile.type) + profile.prior


def _prior(subject: Subject) -> float:
    # A thousand references of one kind, as a language has from its speakers, are not a thousand.
    cited = (n**0.7 for iri, n in subject.incoming.items() if iri not in ROUTINE_PROPERTIES)
    references = math.fsum(cited) + len(subject.outgoing) + len(subject.aliases) + subject.sitelinks
    score = REFERENCES * math.log1p(references)
    if subject.qid:
        # Wikidata began with the best-known things, so a low number is a sign of fame.
        score += EARLY_ITEM * max(0, 7 - math.log10(max(int(subject.qid[1:]), 1000)))
    if _BYGONE.search(subject.description or "") and type_of(subject) != "Person":
        score += BYGONE
    return score


def _relevance(subject: Subject) -> float:
    size = min(base.subjects for base in subject.bases)
    if subject.only_in_wikidata:
        return SMALL_BASE if size <= SMALL_BASE_SUBJECTS else 0
    return OWN_BASE if size <= OWN_BASE_SUBJECTS else OTHER_LARGE_BASE


def _whole_name(group: Group, match: Match, profile: Profile) -> float:
    known_as, words = unqualified(match.known_as), name_key(match.name).split()
    length, is_alias = len(words), match.role == Role.ALIAS
    distinctive = length > 1 and " " in name_key(known_as)
    if is_alias and is_acronym(known_as):
        score = ACRONYM + (0 if is_acronym(match.name) else WRONG_CASE)
    elif is_alias and length == 1 and profile.type == "Person":
        score = SURNAME
    else:
        score = FULL_NAME if distinctive else ONE_WORD_TITLE if profile.type == "Work" else ONE_WORD
        if not distinctive:
            score += PER_LETTER * (min(len(known_as), LONG_WORD) - SHORT_WORD)
        if is_alias:
            in_label = any(word in lookup_key(match.subject.label or "") for word in words)
            score += ALIAS if in_label else NICKNAME
    common_noun = known_as.islower() and not match.name.islower()
    spelled_out = is_acronym(match.name) and len(match.name) < 5 and not is_acronym(known_as)
    if common_noun or spelled_out:
        score += WRONG_CASE / 2
    if has_legal_form(known_as) != has_legal_form(match.name):
        score += OTHER_LEGAL_FORM
    if known_as != tidy(match.known_as):
        score += QUALIFIED
    if len("".join(words)) <= (1 if profile.type == "Organization" else 2):
        score += FEW_LETTERS
    if _is_short_form(group, match):
        label = lookup_key(match.subject.label or "")
        only_spare = set(group.key.split()) - set(label.split()) <= _SPARE_WORDS
        alike = only_spare or (" " in label and token_set_ratio(group.key, label) >= ALIKE)
        score += (SHORT_FORM_OF_LIKE_NAME if alike else SHORT_FORM) / length
    elif group.keys.get(match.name, group.key) != group.key:
        score += OTHER_NAME
    return score


def _may_be_team(subject: Subject, profile: Profile) -> bool:
    if profile.type not in ("Organization", None):
        return False
    return not subject.description or bool(_TEAM.search(subject.description))


def _is_short_form(group: Group, match: Match) -> bool:
    key = group.keys.get(match.name, group.key)
    return len(key.split()) < len(group.key.split()) and len(key) < len(group.key) - 1


def _part_of_name(group: Group, match: Match, profile: Profile) -> float:
    ours, theirs = name_key(match.name).split(), lookup_key(match.known_as).split()
    at_start = match.form is Form.START
    left_out = theirs[len(ours) :] if at_start else theirs[: -len(ours)]
    bonus = (FULL_NAME - ONE_WORD) * min(len(ours) - 1, 2) / 2
    if match.role != Role.LABEL or match.known_as.islower():
        return -math.inf
    if profile.type == "Person":
        alone = len(ours) == 1 and not at_start
        return SURNAME if alone else -math.inf
    if at_start and name_key(match.known_as.partition(", ")[0]) == " ".join(ours):
        return LACKS_PLACE / 2 + bonus if profile.type in ("Place", None) else -math.inf
    if at_start and group.type == "Place" and " ".join(left_out) in REGION_WORDS:
        return LACKS_REGION_WORD + bonus
    if profile.type not in ("Organization", None):
        return -math.inf
    if at_start and set(left_out) <= _CLUB_WORDS:
        return ONE_WORD + OTHER_LEGAL_FORM + bonus
    if at_start and set(left_out) <= _SPARE_WORDS and group.type != "Place":
        return LACKS_TRADE_WORD + bonus
    if _is_country(left_out):
        return LACKS_COUNTRY + bonus if match.name in group.keys else FULL_NAME
    if not at_start and len(ours) <= 2 and _TEAM.search(match.subject.description or ""):
        return LACKS_PLACE
    return LACKS_WORDS + bonus if group.type == "Organization" else -math.inf


def _is_country(words: list[str]) -> bool:
    """Whether these words are `of the United States`, `U.S.` or `British Department of the`."""
    name = " ".join(word for word in words if word not in ("of", "the", "department"))
    place = known_place(name.upper())
    return bool(place and place.country == place.name)


def _type_fit(group: Group, theirs: str | None) -> float:
    """The group's own type counts for half, and its mentions' for the rest."""
    if theirs is None:
        return 0

    def likelihood(ours: str) -> float:
        near = NEAR_TYPES.get(ours, {}).get(theirs, OTHER_TYPE)
        return math.exp(SAME_TYPE if ours == theirs else near)

    votes = math.fsum(likelihood(kind) * count for kind, count in group.types.items())
    return math.log((likelihood(group.type) + votes / group.types.total()) / 2)
