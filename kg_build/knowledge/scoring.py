"""How well a subject fits a group's names and type, and how likely the news is to mean it.

Scores add up like log-odds against "the bases do not have it", which scores zero.
"""

import math
import re
from dataclasses import dataclass

from kg_build.alignment.names import has_legal_form, is_acronym, name_key, plain_words
from kg_build.knowledge.candidates import Form, Match
from kg_build.knowledge.countries import places_in, without_country
from kg_build.knowledge.groups import Group
from kg_build.knowledge.kinds import type_of
from kg_build.knowledge.lookup import Subject
from kg_build.knowledge.names import lookup_key, unqualified
from kg_build.knowledge.vocabulary import WDT, Role
from kg_build.mentions import english
from kg_build.mentions.places import known_place

FULL_NAME = 2.0
ONE_WORD = 0.3
ACRONYM = -0.3
SURNAME = -2.2
ALIAS = -1.0
# The group has a longer name, which this subject does not bear.
SHORT_FORM = -4.0
WRONG_CASE = -3.0
OTHER_LEGAL_FORM = -0.3
NOT_A_COMPANY = -3.0

# What a shortened name leaves out: a word such as `Motors`, its town, its country, or anything.
LACKS_TRADE_WORD = -1.3
LACKS_PLACE = -1.5
LACKS_COUNTRY = -2.5
LACKS_WORDS = -3.5
INITIALS = -3.0
TITLE_DESCRIBED = 1.0

REFERENCES = 0.5
EARLY_ITEM = 0.4
BYGONE = -0.8
# A newsroom's own base holds only what it writes about, so a match there is seldom chance.
OWN_BASE = 3.5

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
_TEAM = re.compile(r"\b(?:team|franchise|club)\b")
_INSTITUTION = re.compile(
    r"\b(?:Administration|Agency|Association|Authority|Bureau|Centers|Commission|Committee|Council"
    r"|Department|Federation|Fund|League|Organi[sz]ation|Service|Union)\b"
)
_SPARE_WORDS = english.TRADE_WORDS | {"system", "conference", "united", "city", "football", "club"}


@dataclass(frozen=True)
class Profile:
    """What scoring needs of a subject, worked out once."""

    type: str | None
    prior: float
    country: str | None

    @classmethod
    def of(cls, subject: Subject) -> "Profile":
        places = places_in(f"{subject.label}; {subject.description}")
        country = next((place.country for place in places if place.country), None)
        return cls(type_of(subject), _prior(subject), country)


def fit(group: Group, match: Match, profile: Profile) -> float:
    """A match's score before context."""
    if match.form is Form.WHOLE:
        score = _whole_name(group, match, profile)
    elif match.form is Form.INITIALS:
        institution = profile.type == "Organization" and _INSTITUTION.search(match.known_as)
        score = INITIALS if institution else -math.inf
    else:
        score = _part_of_name(group, match, profile)
    if has_legal_form(group.name) and profile.type not in ("Organization", None):
        score += NOT_A_COMPANY
    if match.name not in group.keys and without_country(group.name)[1] != profile.country:
        score += SHORT_FORM
    if group.titles & set(plain_words(match.subject.description or "")):
        score += TITLE_DESCRIBED
    return score + _type_fit(group, profile.type) + profile.prior


def _prior(subject: Subject) -> float:
    references = len(subject.outgoing) + len(subject.aliases) + subject.sitelinks
    references += sum(n for iri, n in subject.incoming.items() if iri not in ROUTINE_PROPERTIES)
    score = REFERENCES * math.log1p(references)
    if subject.qid:
        # Wikidata began with the best-known things, so a low number is a sign of fame.
        score += EARLY_ITEM * max(0, 7 - math.log10(max(int(subject.qid[1:]), 1000)))
    if _BYGONE.search(subject.description or "") and type_of(subject) != "Person":
        score += BYGONE
    return score + (0 if subject.only_in_wikidata else OWN_BASE)


def _whole_name(group: Group, match: Match, profile: Profile) -> float:
    known_as, length = unqualified(match.known_as), len(name_key(match.name).split())
    if length > 1:
        score = FULL_NAME
    elif is_acronym(known_as) and match.role == Role.ALIAS:
        score = (
            ACRONYM - ALIAS + (0 if match.name[:2].isupper() or "." in match.name else WRONG_CASE)
        )
    elif profile.type == "Person" and match.role == Role.ALIAS:
        score = SURNAME - ALIAS
    else:
        score = ONE_WORD
    if match.role == Role.ALIAS:
        score += ALIAS
    if (known_as.islower() and not match.name.islower()) or (is_acronym(match.name) and len(match.name) < 5 and not known_as[:2].isupper()):
        score += WRONG_CASE / 2
    if has_legal_form(known_as) != has_legal_form(match.name):
        score += OTHER_LEGAL_FORM
    if match.name in group.keys and length < len(group.key.split()):
        score += SHORT_FORM / length
    return score


def _part_of_name(group: Group, match: Match, profile: Profile) -> float:
    ours, theirs = name_key(match.name).split(), lookup_key(match.known_as).split()
    at_start = match.form is Form.START
    left_out = theirs[len(ours) :] if at_start else theirs[: -len(ours)]
    bonus = (FULL_NAME - ONE_WORD) * min(len(ours) - 1, 2) / 2
    if match.role != Role.LABEL or match.known_as.islower():
        return -math.inf
    if profile.type == "Person":
        alone = len(ours) == 1 and not at_start
        return SURNAME + ALIAS / 2 if alone else -math.inf
    if at_start and name_key(match.known_as.partition(", ")[0]) == " ".join(ours):
        return LACKS_PLACE / 2 + bonus if profile.type in ("Place", None) else -math.inf
    if profile.type not in ("Organization", None):
        return -math.inf
    if at_start and set(left_out) <= _SPARE_WORDS and group.type != "Place":
        return LACKS_TRADE_WORD + bonus
    if _is_country(left_out):
        return LACKS_COUNTRY + bonus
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
    return math.log((likelihood(group.type) + votes / group.mentions) / 2)
