"""The subjects that a group of mentions might name, and how well each fits on its own."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from kg_build.knowledge.kinds import is_thing, type_of
from kg_build.knowledge.lookup import Knowledge, Subject
from kg_build.knowledge.names import LEGAL_FORMS, name_key, words
from kg_build.knowledge.vocabulary import Role

MOST_CANDIDATES = 20

# Scores add up like log-odds against "the base does not have it", which scores zero.
FULL_NAME = 2.5
ONE_WORD = 0.5
BARE_SURNAME = -2.5
ACRONYM = -0.5
ALIAS = -0.7
SHORT_FORM = -4.0
WRONG_CASE = -4.0
OTHER_LEGAL_FORM = -0.7
PROMINENCE = 0.6
# A newsroom's own base holds only what it writes about, so a match there is seldom chance.
OWN_BASE = 4.0
SAME_TYPE = 0.5
OTHER_TYPE = -3.0
# The mention's type, then the subject's, where spaCy or the news often has one for the other.
NEAR_TYPES = {
    ("Organization", "Place"): -2.5,
    ("Place", "Organization"): -2.0,
    ("Person", "Organization"): -1.5,
    ("Organization", "Work"): -2.0,
    ("Organization", "Product"): -1.0,
    ("Product", "Organization"): -1.0,
    ("Work", "Organization"): -1.0,
    ("Group", "Organization"): -0.5,
    ("Group", "Place"): -0.5,
    ("Group", "Concept"): -1.5,
}


@dataclass
class Group:
    """What the news says of one entity."""

    id: str
    name: str
    type: str
    names: Counter[str] = field(default_factory=Counter)
    articles: list[str] = field(default_factory=list)
    qid: str | None = None


def candidates(groups: list[Group], knowledge: Knowledge) -> dict[str, dict[Subject, float]]:
    """Each group's likeliest subjects, with their scores before context."""
    keys = {name: name_key(name) for group in groups for name in (group.name, *group.names)}
    named = knowledge.named(set(keys.values()))
    subjects = knowledge.subjects(set(named["subject"]))
    types = {subject: type_of(subject) for subject in set(subjects.values()) if is_thing(subject)}
    priors = {subject: _prior(subject) for subject in types}
    bearers = defaultdict(list)
    for key, node, role, known_as in named.iter_rows():
        if subjects[node] in types:
            bearers[key].append((subjects[node], role, known_as))

    found = {}
    for group in groups:
        scores: dict[Subject, float] = {}
        for name in {group.name, *group.names}:
            for subject, role, known_as in bearers.get(keys[name], ()):
                kind = types[subject]
                score = _name_fit(group, name, role, known_as, kind) + _type_fit(group.type, kind)
                scores[subject] = max(score + priors[subject], scores.get(subject, -math.inf))
        if scores:
            best = sorted(scores.items(), key=lambda pair: (-pair[1], pair[0].iri))
            found[group.id] = dict(best[:MOST_CANDIDATES])
    return found


def _prior(subject: Subject) -> float:
    """How likely the news is to mean a subject, from how much else refers to it."""
    references = subject.incoming.total() + len(subject.outgoing) + len(subject.aliases)
    prominence = PROMINENCE * math.log1p(references + subject.sitelinks)
    return prominence + (0 if subject.only_in_wikidata else OWN_BASE)


def _name_fit(group: Group, name: str, role: str, known_as: str, kind: str | None) -> float:
    ours, theirs = words(name), words(known_as)
    key = name_key(name)
    if " " in key:
        score = FULL_NAME
    elif _is_acronym(known_as):
        score = ACRONYM + (0 if _is_acronym(name) else WRONG_CASE)
    else:
        score = BARE_SURNAME if kind == "Person" and role != Role.LABEL else ONE_WORD
    if role == Role.ALIAS:
        score += ALIAS
    if ours != theirs:
        score += OTHER_LEGAL_FORM if kind in ("Organization", None) else WRONG_CASE
    if known_as.islower() and not name.islower():
        score += WRONG_CASE / 2
    if len(key.split()) < len(name_key(group.name).split()):
        score += SHORT_FORM
    return score


def _is_acronym(name: str) -> bool:
    first = [word for word in name.split() if word.lower().strip(".,") not in {"the", *LEGAL_FORMS}]
    letters = "".join(filter(str.isalpha, "".join(first)))
    return letters.isupper() and len(letters) <= 5


def _type_fit(ours: str, theirs: str | None) -> float:
    if theirs is None:
        return 0
    return SAME_TYPE if ours == theirs else NEAR_TYPES.get((ours, theirs), OTHER_TYPE)
