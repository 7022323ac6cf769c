"""Alignment within one article: which mentions are the same name, or short for another."""

import re
from collections import Counter
from itertools import pairwise

from kg_build.alignment.mention import Mention
from kg_build.alignment.names import (
    abbreviates,
    has_legal_form,
    initials,
    is_acronym,
    key_of,
)
from kg_build.alignment.persons import person_name, title_gender
from kg_build.alignment.referents import Draft
from kg_build.alignment.short_names import find_short_names
from kg_build.alignment.surnames import join_people
from kg_build.alignment.votes import CERTAIN, FIRM, type_by_shape, vote
from kg_build.mentions.labels import TEAM
from kg_build.mentions.places import Place, place_named, place_of_demonym

_PLURAL_ACRONYM = re.compile("[A-Z]{2,}s")


def referents_of(mentions: list[Mention]) -> list[Draft]:
    """Group the mentions of one article, which come in reading order with the headline's last.

    The result includes the drafts that others absorbed.
    """
    by_mention = _same_names(mentions)
    referents = list(dict.fromkeys(by_mention))
    for (left, first), (right, second) in pairwise(zip(mentions, by_mention, strict=True)):
        if left.field == right.field and 1 <= right.start - left.end <= 3:
            _read_neighbours(first, second, right)
    join_people(referents)
    find_short_names([referent for referent in referents if referent.size])
    return referents


def _same_names(mentions: list[Mention]) -> list[Draft]:
    """The referent of each mention, by spelling alone."""
    people = [m for m in mentions if m.type == "Person"]
    surnames = {person_name(m.name).surname for m in people if " " in m.name}
    called = {m.name for m in people if key_of(m.name) in surnames}
    # Where `Jordan` is plainly a place too, each mention goes by its own type.
    both = {m.name for m in mentions if m.cue == "Place"}
    teams = {m.name for m in mentions if m.cue == TEAM} - called
    # Walt Disney is not the Walt Disney Company, if the words around him show a person.
    companies = {key_of(m.name) for m in mentions if m.type != "Person" and has_legal_form(m.name)}
    shared = surnames | (companies & {key_of(m.name) for m in people if m.cue == "Person"})
    with_s = _names_with_s(mentions, surnames)
    qids: dict[str, str | None] = {}
    for m in mentions:
        if m.qid:
            qids[m.name] = m.qid if qids.get(m.name, m.qid) == m.qid else None
    found: dict[tuple[object, ...], Draft] = {}
    keys: set[str] = set()
    result = []
    for position, mention in enumerate(mentions):
        name, key = mention.name, key_of(mention.name)
        if name.endswith("s") and _adds_an_s(mention, key, keys):
            name, key = name[:-1], key[:-1]
        if _PLURAL_ACRONYM.fullmatch(name):
            key = f"{key[:-1]}|plural"  # IDs are not IDS.
        team = name in teams and mention.cue != "Place" and not place_of_demonym(name)
        kind, weight = vote(mention._replace(cue=TEAM) if team else mention)
        if mention.possessive and mention.own_s in with_s.get(name, ()):
            name, key = f"{name}'s", f"{key}s"
            # St John's may be a town.
            if not mention.given and not (kind == "Place" and name.startswith("St")):
                kind, weight = "Organization", max(weight, FIRM)
        keys.add(key)
        place = _place(
            mention, name, name in called and (name not in both or mention.type == "Person")
        )
        if place:
            name, key = place.name, key_of(place.name)
        if team or (mention.given and kind != "Place" and not place_of_demonym(mention.name)):
            place = None
        elif place:
            kind, weight = "Place", max(weight, CERTAIN)
        qid = mention.qid or qids.get(mention.name)
        gender = title_gender(mention.title)
        # With Ada Ford in the article, `Ford Inc` and `in Ford` are still not her.
        apart = key in shared and kind != "Person" and weight >= FIRM
        identity = key, place, team, qid, apart, None if " " in name else gender
        if (referent := found.get(identity)) is None:
            referent = found[identity] = Draft(mention, position, name, key)
            referent.qid, referent.place, referent.team = qid, place, team
        elif has_legal_form(name):
            referent.rename(name)
        referent.add(mention, kind, weight)
        result.append(referent)
    return result


def _names_with_s(mentions: list[Mention], surnames: set[str]) -> dict[str, tuple[bool, ...]]:
    """The names that end in `'s`, with the values of `own_s` for which a mention has it.

    One mention's evidence speaks for all, unless the article also has a Lord Sainsbury.
    """
    shown = Counter(m.name for m in mentions if m.own_s)
    bare = Counter(m.name for m in mentions if not m.possessive)
    with_s: dict[str, tuple[bool, ...]] = {}
    for name, count in shown.items():
        # In "Ada Quill's was the best", the noun is left out.
        if bare[name] <= count and type_by_shape(name) != "Person":
            with_s[name] = (True,) if bare[name] or key_of(name) in surnames else (True, False)
    return with_s


def _adds_an_s(mention: Mention, key: str, earlier: set[str]) -> bool:
    """Whether it is the plural of an earlier name, or a genitive that has no apostrophe."""
    if len(key) < 4 or key in earlier or key[:-1] not in earlier:
        return False
    # The Quills are a family.
    return not mention.definite and not place_of_demonym(mention.name)


def _place(mention: Mention, name: str, named_like_a_person: bool) -> Place | None:
    if mention.language != "en" or mention.cue == "Person":
        return None
    if named_like_a_person and mention.cue != "Place":
        return None
    # Norwegians are people, and what befalls them does not befall Norway.
    people = name.endswith("s") and not name.endswith("ss")
    return place_named(name) or (None if people else place_of_demonym(name))


def _read_neighbours(first: Draft, second: Draft, mention: Mention) -> None:
    """`Federal Trade Commission (FTC)` defines a name, and `Portland, Maine` narrows one."""
    if mention.bracketed and len(second.key) < len(first.key) and not second.place:
        if abbreviates(second.name, first.name) and first.may_join(second):
            second.short_for = first
    elif mention.bracketed and is_acronym(first.name) and first.key in initials(second.name):
        if first.may_join(second):
            first.short_for = second
    elif second.place and second.place.is_state and first.type == "Place" and not first.place:
        first.state = second.place
