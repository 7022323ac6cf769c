"""What a rule finds, and the entity types that each relation joins."""

from typing import NamedTuple

from kg_build.mentions.labels import CONCEPT, GROUP, ORGANIZATION, PERSON, PLACE
from kg_build.relations.names import Name


class Found(NamedTuple):
    subject: Name
    relation: str
    object: Name
    rule: str
    """The rule that found it, which sets its confidence."""
    former: bool = False
    predicate: str | None = None


# The usual types of subject and object. A team goes by the name of its town or country, and a
# nationality stands for its country, so some rules allow a Place or a Group beyond these.
SIGNATURES = {
    "WORKS_FOR": ((PERSON,), (ORGANIZATION,)),
    "LEADS": ((PERSON,), (ORGANIZATION,)),
    "MEMBER_OF": ((PERSON,), (ORGANIZATION,)),
    "FOUNDED": ((PERSON, ORGANIZATION), (ORGANIZATION,)),
    "OWNS": ((PERSON, ORGANIZATION), (ORGANIZATION,)),
    "SUBSIDIARY_OF": ((ORGANIZATION,), (ORGANIZATION,)),
    "BASED_IN": ((ORGANIZATION,), (PLACE,)),
    "LOCATED_IN": ((PLACE,), (PLACE,)),
    "LIVES_IN": ((PERSON,), (PLACE,)),
    "BORN_IN": ((PERSON,), (PLACE,)),
    "CITIZEN_OF": ((PERSON,), (PLACE, GROUP)),
    "EDUCATED_AT": ((PERSON,), (ORGANIZATION,)),
    "SPOUSE_OF": ((PERSON,), (PERSON,)),
    "CHILD_OF": ((PERSON,), (PERSON,)),
    "KILLED": ((PERSON,), (PERSON,)),
}

# "X is in Oslo" could be a company or a street; "X killed Quill", a person or a disease.
NEED_BOTH_TYPES = (
    ("LOCATED_IN", PLACE),
    ("LIVES_IN", PLACE),
    ("KILLED", PERSON),
    ("LEADS", ORGANIZATION),
)
OF_AN_UNTYPED_OBJECT = ("WORKS_FOR", "FOUNDED", "SUBSIDIARY_OF", "EDUCATED_AT", "SPOUSE_OF")

# What has once happened stays so.
PERMANENT = frozenset(["FOUNDED", "BORN_IN", "EDUCATED_AT", "CHILD_OF", "KILLED"])


def fits(subject: Name, relation: str, target: Name) -> bool:
    """Whether two names have a relation's types. One of them, not both, may have no known type."""
    subjects, objects = SIGNATURES[relation]
    if subject.kind == CONCEPT:
        return target.kind in objects and (relation, target.kind) not in NEED_BOTH_TYPES
    return subject.kind in subjects and (
        target.kind in objects or (target.kind == CONCEPT and relation in OF_AN_UNTYPED_OBJECT)
    )
