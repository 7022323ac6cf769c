"""What a rule finds, and the entity types that each relation joins."""

from typing import NamedTuple

from kg_build.relations.names import GROUP, ORGANIZATION, PERSON, PLACE, Name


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

# What has once happened stays so.
PERMANENT = frozenset(["FOUNDED", "BORN_IN", "EDUCATED_AT", "CHILD_OF", "KILLED"])


def fits(subject: Name, relation: str, target: Name) -> bool:
    subjects, objects = SIGNATURES[relation]
    return subject.kind in subjects and target.kind in objects
