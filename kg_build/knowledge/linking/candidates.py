"""Finding the subjects that a group of mentions might name."""

from collections import defaultdict
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

import polars as pl

from kg_build.knowledge.entity_types import is_thing
from kg_build.knowledge.index import KnowledgeBaseIndex, Subject
from kg_build.knowledge.linking.countries import without_country
from kg_build.knowledge.linking.groups import Group
from kg_build.mentions.gazetteers import known_place
from kg_build.resolution.names import is_acronym, name_key

# Words that start or end more names than this say nothing of which is meant.
MOST_BEARERS = 25
LONGEST_PART = 5
# British papers respell the names of international and American bodies.
SPELLINGS = {"isation": "ization", "centre": "center", "defence": "defense", "labour": "labor"}


class Form(Enum):
    """How a name in the news stands to a name in a base."""

    WHOLE = auto()
    START = auto()
    """`Federal Reserve` for `Federal Reserve System`."""
    END = auto()
    """`Lincoln` for `Abraham Lincoln`."""
    INITIALS = auto()


class Match(NamedTuple):
    subject: Subject
    form: Form
    name: str
    """The name in the news."""
    known_as: str
    """The name in the base."""
    role: str


def find_matches(groups: list[Group], knowledge: KnowledgeBaseIndex) -> dict[Group, list[Match]]:
    """Every way in which each group's names match a name in the bases."""
    wanted = {group: list(_wanted(group)) for group in groups}
    keys: dict[Form, set[str]] = {form: set() for form in Form}
    for lookups in wanted.values():
        for form, key, _ in lookups:
            keys[form].add(key)
    found = {
        form: knowledge.named(keys[form], spellings, None if form is Form.WHOLE else MOST_BEARERS)
        for form, spellings in _spellings().items()
    }
    subjects = knowledge.subjects({node for rows in found.values() for node in rows["subject"]})
    things = set(filter(is_thing, set(subjects.values())))
    bearers = defaultdict(list)
    for form, rows in found.items():
        for key, node, role, known_as in rows.iter_rows():
            if subjects[node] in things:
                bearers[form, key].append((subjects[node], known_as, role))
    matches = {
        group: [
            Match(subject, form, name, known_as, role)
            for form, key, name in lookups
            for subject, known_as, role in bearers.get((form, key), ())
        ]
        for group, lookups in wanted.items()
    }
    return {group: found for group, found in matches.items() if found}


def _wanted(group: Group) -> Iterator[tuple[Form, str, str]]:
    """The keys to look up, each with the name that it comes from."""
    for name, key in group.keys.items():
        for spelling in {key, _american(key) if " " in key else key}:
            yield Form.WHOLE, spelling.replace(" ", ""), name
        stem, _, last = key.rpartition(" ")
        if stem and last in ("group", "holding", "holdings"):
            yield Form.WHOLE, stem.replace(" ", ""), name
    if known_place(group.name):
        return
    name, _ = without_country(group.name)
    if name != group.name:
        yield Form.WHOLE, name_key(name).replace(" ", ""), name
    if is_acronym(name):
        yield Form.INITIALS, name_key(name), name
    else:
        yield Form.START, name_key(name), name
        yield Form.END, name_key(name), name


def _american(key: str) -> str:
    for british, american in SPELLINGS.items():
        key = key.replace(british, american)
    return key


def _spellings() -> dict[Form, list[pl.Expr]]:
    """Each form of a stored name, from its key."""
    key, further = pl.col("key"), range(LONGEST_PART)
    major = key.str.replace_all(r"\b(?:of|the|and|for|on|in|de) ", "")
    return {
        # `Air Lines` is `Airlines`.
        Form.WHOLE: [key.str.replace_all(" ", "", literal=True)],
        Form.START: [key.str.extract(rf"^(\S+(?: \S+){{{count}}}) ") for count in further],
        Form.END: [key.str.extract(rf" (\S+(?: \S+){{{count}}})$") for count in further],
        Form.INITIALS: [
            major.str.extract(r"^(\S+(?: \S+){2,})").str.replace_all(r"(\S)\S* ?", "$1")
        ],
    }
