"""What is known of a subject before any name is compared: its type, country and fame.

The figures are terms of the score in `scoring`.
"""

import math
import re
from dataclasses import dataclass

from kg_build.knowledge.entity_types import type_of
from kg_build.knowledge.index import Subject
from kg_build.knowledge.linking.countries import places_in
from kg_build.knowledge.vocabulary import WDT

REFERENCES = 0.55
EARLY_ITEM = 0.35
BYGONE = -0.8
# A base of few subjects was chosen for this news, so a match there is seldom chance. One that is
# not Wikidata's also shows little of how well known a subject is.
OWN_BASE, OWN_BASE_SUBJECTS = 4.0, 200_000
SMALL_BASE, SMALL_BASE_SUBJECTS = 2.0, 5_000
OTHER_LARGE_BASE = 1.0

# Every village has neighbours and twin towns, so they say little of its fame.
ROUTINE_PROPERTIES = (WDT + "P47", WDT + "P190")
_BYGONE = re.compile(
    r"^(?:former|historic|ancient|fictional)|\b1\d{3}\s?(?:[-–]|to|and)\s?1\d{3}\b"
)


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
