"""The local score of a candidate: how well its name and type fit, and how prominent it is.

"Local" means without the context of the article. The constants are terms that add up like log-odds
against "the bases do not have this entity", which scores zero.
"""

import math
import re
from dataclasses import dataclass

from rapidfuzz.fuzz import token_set_ratio

from kg_build.knowledge.entity_types import type_of
from kg_build.knowledge.index import Subject, clean_name, lookup_key, unqualified
from kg_build.knowledge.linking.candidates import (
    LinkCandidate,
    MatchKind,
    MentionGroup,
    places_in,
    without_country,
)
from kg_build.knowledge.vocabulary import WDT, TripleRole
from kg_build.mentions import english
from kg_build.mentions.gazetteers import known_place
from kg_build.resolution.names import has_legal_form, is_acronym, name_key, plain_words

# The whole of a name matches. A longer word is less likely to match by chance.
FULL_NAME = 1.7
ONE_WORD = 0.4
ONE_WORD_TITLE = -0.8
PER_LETTER, SHORT_WORD, LONG_WORD = 0.15, 4, 9
ACRONYM = -0.3
SURNAME = -1.7
ALIAS = -1.0
# An alias that shares no word with the label. It is often an old name, or another thing's name.
NICKNAME = -2.0
# Only a short name of the group matches. The penalty is smaller if the group's main name is similar
# to the subject's label, on a scale from 0 to 100.
SHORT_FORM = -6.0
SHORT_FORM_OF_SIMILAR_NAME, MIN_SIMILARITY = -3.0, 90
# The matching name is not the group's main name, and entity resolution may have added it wrongly.
OTHER_NAME = -0.7
# A base adds a qualifier such as `(film)` when other subjects have the same name.
QUALIFIED = -1.0
FEW_LETTERS = -3.0
WRONG_CASE = -3.0
OTHER_LEGAL_FORM = -0.3

# A part of a name matches. The term depends on what the news left out: a word such as `Motors`, a
# town, a country, a word such as `Province`, any other words, or all but the initials.
LACKS_TRADE_WORD = -1.3
LACKS_PLACE = -1.2
LACKS_COUNTRY = -1.2
LACKS_REGION_WORD = -2.0
LACKS_WORDS = -3.5
INITIALS = -1.2

# The more subjects match a lone surname, the likelier it means someone who is not in the base.
RIVALS = -0.6
# The name has a legal form such as `plc`, but the subject is not a company, or is American.
NOT_A_COMPANY = -3.0
FOREIGN_LEGAL_FORM = -5.0
# An entity that many articles name is likelier to be in a base, under the name that they use.
MUCH_COVERED, MUCH_COVERED_ARTICLES = 0.35, 10

SAME_TYPE = 0.5
OTHER_TYPE = -3.0
# Smaller penalties for types that spaCy or the news often confuse: mention's type, then subject's.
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

# The prior: how often the base refers to the subject, how low its Wikidata id is, and whether it is
# historical or fictional.
REFERENCES = 0.55
EARLY_ITEM = 0.35
HISTORICAL = -0.8
# A small base was chosen for this news, so a match in it is seldom chance. Any base other than
# Wikidata also gets a bonus, because it holds little evidence of prominence.
OWN_BASE, OWN_BASE_SUBJECTS = 4.0, 200_000
SMALL_BASE, SMALL_BASE_SUBJECTS = 2.0, 5_000
OTHER_LARGE_BASE = 1.0
# Every village has neighbours and twin towns, so these references do not count towards the prior.
ROUTINE_PROPERTIES = (WDT + "P47", WDT + "P190")

REGION_WORDS = ("state", "province", "county", "prefecture")
_CLUB_WORDS = frozenset(("fc", "afc", "cf", "football", "club"))
_OPTIONAL_WORDS = english.TRADE_WORDS | {"system", "conference", "united", "city"}
_NON_US_LEGAL_FORMS = frozenset(("plc", "ag", "gmbh", "ab", "asa", "oyj", "spa", "pty"))
_HISTORICAL = re.compile(
    r"^(?:former|historic|ancient|fictional)|\b1\d{3}\s?(?:[-–]|to|and)\s?1\d{3}\b"
)
_TEAM = re.compile(r"\b(?:team|franchise|club|side|squad)\b")
_INSTITUTION = re.compile(
    r"\b(?:Administration|Agency|Association|Authority|Bureau|Centers|Commission|Committee|Council"
    r"|Department|Federation|Fund|League|Organi[sz]ation|Service|Union)\b"
)


@dataclass(frozen=True)
class SubjectFeatures:
    """What scoring needs to know about a subject. Computed once, for all groups."""

    type: str | None
    prior: float
    base_bonus: float
    """The bonus for the kind of base. It is halved unless the whole name matches."""
    country: str | None

    @classmethod
    def of(cls, subject: Subject) -> "SubjectFeatures":
        places = places_in(f"{subject.description}; {subject.label}")
        country = next((place.country for place in places if place.country), None)
        return cls(type_of(subject), _prior(subject), _base_bonus(subject), country)


def local_score(
    group: MentionGroup, candidate: LinkCandidate, features: SubjectFeatures, rivals: int
) -> float:
    """A candidate's score before context. `rivals` is how many other subjects match the group."""
    score = _name_score(group, candidate, features)
    if features.type == "Person" and " " not in group.key:
        score += RIVALS * math.log1p(rivals)
    if has_legal_form(group.name) and features.type not in ("Organization", None):
        score += NOT_A_COMPANY
    if features.country == "United States" and plain_words(group.name)[-1] in _NON_US_LEGAL_FORMS:
        score += FOREIGN_LEGAL_FORM
    in_full = candidate.kind is MatchKind.WHOLE and not _is_short_form(group, candidate)
    score += features.base_bonus * (1 if in_full else 0.5)
    if group.keys.get(candidate.name, group.key) == group.key:
        score += MUCH_COVERED * math.log(min(len(group.articles), MUCH_COVERED_ARTICLES))
    return score + _type_score(group, features.type) + features.prior


def _name_score(group: MentionGroup, candidate: LinkCandidate, features: SubjectFeatures) -> float:
    """How well the two names match. Minus infinity if such a subject is never named this way."""
    if group.is_team and not _may_be_team(candidate.subject, features):
        return -math.inf
    if candidate.kind is MatchKind.WHOLE:
        score = _whole_name_score(group, candidate, features)
    elif candidate.kind is MatchKind.INITIALS:
        institution = features.type == "Organization" and _INSTITUTION.search(candidate.base_name)
        score = INITIALS if institution else -math.inf
    else:
        score = _partial_name_score(group, candidate, features)
    if candidate.name not in group.keys and without_country(group.name)[1] != features.country:
        score += SHORT_FORM
    return score


def _whole_name_score(
    group: MentionGroup, candidate: LinkCandidate, features: SubjectFeatures
) -> float:
    base_name, words = unqualified(candidate.base_name), lookup_key(candidate.name).split()
    length, is_alias = len(words), candidate.role == TripleRole.ALIAS
    # A script without capitals, such as Chinese, may write a full name as one short word.
    distinctive = (length > 1 and " " in name_key(base_name)) or _is_caseless(base_name)
    if is_alias and is_acronym(base_name):
        score = ACRONYM + (0 if is_acronym(candidate.name) else WRONG_CASE)
    elif is_alias and length == 1 and features.type == "Person":
        score = SURNAME
    else:
        if distinctive:
            score = FULL_NAME
        else:
            score = ONE_WORD_TITLE if features.type == "Work" else ONE_WORD
            score += PER_LETTER * (min(len(base_name), LONG_WORD) - SHORT_WORD)
        if is_alias:
            in_label = any(word in lookup_key(candidate.subject.label or "") for word in words)
            score += ALIAS if in_label else NICKNAME
    common_noun = base_name.islower() and not candidate.name.islower()
    spelled_out = (
        is_acronym(candidate.name) and len(candidate.name) < 5 and not is_acronym(base_name)
    )
    score += WRONG_CASE * (common_noun + spelled_out) / (1 if is_alias else 2)
    if has_legal_form(base_name) != has_legal_form(candidate.name):
        score += OTHER_LEGAL_FORM
    if base_name != clean_name(candidate.base_name):
        score += QUALIFIED
    if base_name.isascii() and len("".join(words)) <= (1 if features.type == "Organization" else 2):
        score += FEW_LETTERS
    if _is_short_form(group, candidate):
        label = lookup_key(candidate.subject.label or "")
        only_optional = set(group.key.split()) - set(label.split()) <= _OPTIONAL_WORDS
        similar = only_optional or (
            " " in label and token_set_ratio(group.key, label) >= MIN_SIMILARITY
        )
        score += (SHORT_FORM_OF_SIMILAR_NAME if similar else SHORT_FORM) / length
    elif group.keys.get(candidate.name, group.key) != group.key:
        score += OTHER_NAME
    return score


def _partial_name_score(
    group: MentionGroup, candidate: LinkCandidate, features: SubjectFeatures
) -> float:
    news_words = name_key(candidate.name).split()
    base_words = lookup_key(candidate.base_name).split()
    at_start = candidate.kind is MatchKind.START
    left_out = base_words[len(news_words) :] if at_start else base_words[: -len(news_words)]
    bonus = (FULL_NAME - ONE_WORD) * min(len(news_words) - 1, 2) / 2
    if candidate.role != TripleRole.LABEL or candidate.base_name.islower():
        return -math.inf
    if features.type == "Person":
        alone = len(news_words) == 1 and not at_start
        return SURNAME if alone else -math.inf
    if at_start and name_key(candidate.base_name.partition(", ")[0]) == " ".join(news_words):
        return LACKS_PLACE / 2 + bonus if features.type in ("Place", None) else -math.inf
    if at_start and group.type == "Place" and " ".join(left_out) in REGION_WORDS:
        return LACKS_REGION_WORD + bonus
    if features.type not in ("Organization", None):
        return -math.inf
    if at_start and set(left_out) <= _CLUB_WORDS:
        return ONE_WORD + OTHER_LEGAL_FORM + bonus
    if at_start and set(left_out) <= _OPTIONAL_WORDS and group.type != "Place":
        return LACKS_TRADE_WORD + bonus
    if _is_country(left_out):
        return LACKS_COUNTRY + bonus if candidate.name in group.keys else FULL_NAME
    if not at_start and len(news_words) <= 2 and _TEAM.search(candidate.subject.description or ""):
        return LACKS_PLACE
    return LACKS_WORDS + bonus if group.type == "Organization" else -math.inf


def _is_short_form(group: MentionGroup, candidate: LinkCandidate) -> bool:
    """Whether the name that matched is shorter than the group's main name."""
    key = group.keys.get(candidate.name, group.key)
    return len(key.split()) < len(group.key.split()) and len(key) < len(group.key) - 1


def _is_caseless(name: str) -> bool:
    return name.isalpha() and name.lower() == name.upper()


def _may_be_team(subject: Subject, features: SubjectFeatures) -> bool:
    if features.type not in ("Organization", None):
        return False
    return not subject.description or bool(_TEAM.search(subject.description))


def _is_country(words: list[str]) -> bool:
    """Whether these words are `of the United States`, `U.S.` or `British Department of the`."""
    name = " ".join(word for word in words if word not in ("of", "the", "department"))
    place = known_place(name.upper())
    return bool(place and place.country == place.name)


def _type_score(group: MentionGroup, subject_type: str | None) -> float:
    """How well the types agree. The group's type has half of the weight, its mentions' the rest."""
    if subject_type is None:
        return 0

    def likelihood(mention_type: str) -> float:
        near = NEAR_TYPES.get(mention_type, {}).get(subject_type, OTHER_TYPE)
        return math.exp(SAME_TYPE if mention_type == subject_type else near)

    votes = math.fsum(likelihood(kind) * count for kind, count in group.types.items())
    return math.log((likelihood(group.type) + votes / group.types.total()) / 2)


def _prior(subject: Subject) -> float:
    """How prominent a subject is, and so how likely the news is to mean it."""
    # The exponent discounts many references of one kind, as a language has from its speakers.
    cited = (n**0.7 for iri, n in subject.incoming.items() if iri not in ROUTINE_PROPERTIES)
    references = math.fsum(cited) + len(subject.outgoing) + len(subject.aliases) + subject.sitelinks
    score = REFERENCES * math.log1p(references)
    if subject.qid:
        # Wikidata began with the best-known things, so a low id is a sign of prominence.
        score += EARLY_ITEM * max(0, 7 - math.log10(max(int(subject.qid[1:]), 1000)))
    if _HISTORICAL.search(subject.description or "") and type_of(subject) != "Person":
        score += HISTORICAL
    return score


def _base_bonus(subject: Subject) -> float:
    size = min(base.subjects for base in subject.bases)
    if subject.only_in_wikidata:
        return SMALL_BASE if size <= SMALL_BASE_SUBJECTS else 0
    return OWN_BASE if size <= OWN_BASE_SUBJECTS else OTHER_LARGE_BASE
