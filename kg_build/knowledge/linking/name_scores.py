"""How much it says that a name in the news matches a name in a base.

The figures are terms of the score in `scoring`.
"""

import math
import re

from rapidfuzz.fuzz import token_set_ratio

from kg_build.knowledge.index import Subject, lookup_key, tidy, unqualified
from kg_build.knowledge.linking.candidates import Form, Match
from kg_build.knowledge.linking.countries import without_country
from kg_build.knowledge.linking.groups import Group
from kg_build.knowledge.linking.place_ranks import REGION_WORDS
from kg_build.knowledge.linking.profiles import Profile
from kg_build.knowledge.vocabulary import Role
from kg_build.mentions import english
from kg_build.mentions.gazetteers import known_place
from kg_build.resolution.names import has_legal_form, is_acronym, name_key

FULL_NAME = 1.7
ONE_WORD = 0.4
ONE_WORD_TITLE = -0.8
# The longer a word, the fewer things bear it by chance.
PER_LETTER, SHORT_WORD, LONG_WORD = 0.15, 4, 9
ACRONYM = -0.3
SURNAME = -1.7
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

# What a shortened name leaves out: a word such as `Motors`, its town, its country, or anything.
LACKS_TRADE_WORD = -1.3
LACKS_PLACE = -1.2
LACKS_COUNTRY = -1.2
LACKS_REGION_WORD = -2.0
LACKS_WORDS = -3.5
INITIALS = -1.2

_TEAM = re.compile(r"\b(?:team|franchise|club|side|squad)\b")
_INSTITUTION = re.compile(
    r"\b(?:Administration|Agency|Association|Authority|Bureau|Centers|Commission|Committee|Council"
    r"|Department|Federation|Fund|League|Organi[sz]ation|Service|Union)\b"
)
_CLUB_WORDS = frozenset(("fc", "afc", "cf", "football", "club"))
_SPARE_WORDS = english.TRADE_WORDS | {"system", "conference", "united", "city"}


def name_score(group: Group, match: Match, profile: Profile) -> float:
    """Minus infinity if such a subject is never called by such a form of its name."""
    if group.is_team and not _may_be_team(match.subject, profile):
        return -math.inf
    if match.form is Form.WHOLE:
        score = _whole_name(group, match, profile)
    elif match.form is Form.INITIALS:
        institution = profile.type == "Organization" and _INSTITUTION.search(match.known_as)
        score = INITIALS if institution else -math.inf
    else:
        score = _part_of_name(group, match, profile)
    if match.name not in group.keys and without_country(group.name)[1] != profile.country:
        score += SHORT_FORM
    return score


def _whole_name(group: Group, match: Match, profile: Profile) -> float:
    known_as, words = unqualified(match.known_as), lookup_key(match.name).split()
    length, is_alias = len(words), match.role == Role.ALIAS
    # A script without capitals, such as Chinese, may write a full name as one short word.
    distinctive = (length > 1 and " " in name_key(known_as)) or _is_caseless(known_as)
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
    score += WRONG_CASE * (common_noun + spelled_out) / (1 if is_alias else 2)
    if has_legal_form(known_as) != has_legal_form(match.name):
        score += OTHER_LEGAL_FORM
    if known_as != tidy(match.known_as):
        score += QUALIFIED
    if known_as.isascii() and len("".join(words)) <= (1 if profile.type == "Organization" else 2):
        score += FEW_LETTERS
    if is_short_form(group, match):
        label = lookup_key(match.subject.label or "")
        only_spare = set(group.key.split()) - set(label.split()) <= _SPARE_WORDS
        alike = only_spare or (" " in label and token_set_ratio(group.key, label) >= ALIKE)
        score += (SHORT_FORM_OF_LIKE_NAME if alike else SHORT_FORM) / length
    elif group.keys.get(match.name, group.key) != group.key:
        score += OTHER_NAME
    return score


def _is_caseless(name: str) -> bool:
    return name.isalpha() and name.lower() == name.upper()


def _may_be_team(subject: Subject, profile: Profile) -> bool:
    if profile.type not in ("Organization", None):
        return False
    return not subject.description or bool(_TEAM.search(subject.description))


def is_short_form(group: Group, match: Match) -> bool:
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
