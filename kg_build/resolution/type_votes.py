"""A mention as entity resolution reads it, and its weighted vote for its entity's type.

The votes are added up for each cluster, and at the end for each entity.
"""

from typing import NamedTuple

from kg_build.mentions import english
from kg_build.mentions.senses import TERM
from kg_build.resolution.names import has_legal_form, is_acronym, plain_words

# The weights of votes. NER_LABEL is for a spaCy pipeline's label alone, and GIVEN for a type from
# the user or the publisher. A vote of STRONG or more is called strong evidence.
UNSURE, NER_LABEL, STRONG, CERTAIN, GIVEN = 1, 10, 30, 100, 10_000
# The extraction model's vote is STRONG from this probability, and in proportion below it.
SURE = 0.9
# A name that ends in one of these is no person's, though it may begin like one.
_COMPANY_WORDS = english.TRADE_WORDS | english.ORGANIZATION_HEADS - {"court", "board"}


class Mention(NamedTuple):
    """A row of the mentions table, whose number is `row`. See `kg_build.mentions.rows`."""

    row: int
    article_id: str
    field: str
    start: int
    end: int
    name: str
    type: str
    qid: str | None
    label: str | None
    language: str
    title: str | None
    definite: bool
    possessive: bool
    own_s: bool
    sense: str | None
    bracketed: bool
    given: bool
    fine_type: str | None
    probability: float | None
    role: str | None
    affiliation: str | None
    plays: bool
    region: str | None
    home: str | None
    age: int | None
    same_as: str | None

    def is_surely(self, fine_type: str) -> bool:
        return self.fine_type == fine_type and (self.probability or 0) >= SURE

    @property
    def has_title(self) -> bool:
        """Whether a word such as `Mr` or `Senator` shows a person."""
        return self.title in english.HONORIFICS or bool(self.title and self.type == "Person")


def vote(mention: Mention) -> tuple[str, int]:
    """The type that a mention votes for, and the weight of the vote."""
    name, kind = mention.name, mention.type
    if mention.given:
        return kind, GIVEN
    # A two-letter legal form may be a surname: Ada Sa.
    if has_legal_form(name) and (kind != "Person" or len(plain_words(name)[-1]) > 2):
        return "Organization", CERTAIN
    if mention.sense == TERM:
        return "Concept", STRONG
    if kind == "Person" and " " in name and plain_words(name)[-1] in _COMPANY_WORDS:
        return "Organization", STRONG
    if mention.has_title:
        return "Person", STRONG
    if mention.probability is not None:
        weight = int(STRONG * min(mention.probability / SURE, 1) ** 2)
        # The model calls an acronym `misc` where its sentence does not show what it is.
        if mention.fine_type == "misc" and is_acronym(name):
            weight = min(weight, NER_LABEL)
        return "Organization" if mention.fine_type == "team" else kind, max(weight, UNSURE)
    if kind == "Person" and (mention.definite or is_acronym(name)):
        return "Organization", UNSURE
    return kind, UNSURE if kind == "Concept" else NER_LABEL
