"""Alignment within one article: which mentions are the same name, or short for another."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from kg_build.alignment.mention import Mention
from kg_build.alignment.names import (
    abbreviates,
    clippings,
    has_legal_form,
    initials,
    is_acronym,
    is_pairing,
)
from kg_build.alignment.persons import may_be_one, person_name, title_gender
from kg_build.alignment.referents import Referent, key_of
from kg_build.alignment.votes import CERTAIN, FIRM, type_by_shape, vote
from kg_build.mentions import english
from kg_build.mentions.labels import TEAM
from kg_build.mentions.people import is_given_name
from kg_build.mentions.places import Place, place_named, place_of_demonym
from kg_build.mentions.spellings import is_common


def referents_of(mentions: list[Mention]) -> list[Referent]:
    """Group the mentions of one article, which come in reading order with the headline's last."""
    by_mention = _same_names(mentions)
    referents = list(dict.fromkeys(by_mention))
    for (left, first), (right, second) in pairwise(zip(mentions, by_mention, strict=True)):
        if left.field == right.field and 1 <= right.start - left.end <= 3:
            _read_neighbours(first, second, right)
    _join_people(referents)
    referents = [referent for referent in referents if referent.rows]
    _find_short_names(referents)
    return referents


def _same_names(mentions: list[Mention]) -> list[Referent]:
    """The referent of each mention, by spelling alone."""
    people = [m for m in mentions if m.type == "Person"]
    surnames = {person_name(m.name).surname for m in people if " " in m.name}
    called = {m.name for m in people if key_of(m.name) in surnames}
    teams = {m.name for m in mentions if m.cue == TEAM} - called
    qids = defaultdict(set)
    for mention in mentions:
        if mention.qid:
            qids[mention.name].add(mention.qid)
    found: dict[tuple[object, ...], Referent] = {}
    keys: set[str] = set()
    result = []
    for position, mention in enumerate(mentions):
        key = _key(mention, keys)
        keys.add(key)
        name = mention.name if key == key_of(mention.name) else mention.name[:-1]
        team = name in teams and mention.cue != "Place" and not place_of_demonym(name)
        kind, weight = vote(mention._replace(cue=TEAM) if team else mention)
        place = _place(mention, name, name in called)
        if place:
            name, key = place.name, key_of(place.name)
        if team or (mention.given and kind != "Place" and not place_of_demonym(mention.name)):
            place = None
        elif place:
            kind, weight = "Place", max(weight, CERTAIN)
        qid = mention.qid or (min(qids[mention.name]) if len(qids[mention.name]) == 1 else None)
        gender = title_gender(mention.title)
        # With Ada Ford in the article, `Ford Inc` and `in Ford` are still not her.
        apart = key in surnames and kind != "Person" and weight >= FIRM
        identity = key, place, team, qid, apart, None if " " in name else gender
        if identity not in found:
            found[identity] = Referent(
                mention.article_id,
                mention.language,
                name,
                key,
                position,
                qid=qid,
                place=place,
                team=team,
            )
        referent = found[identity]
        referent.add(mention, kind, weight)
        if has_legal_form(name):
            referent.name = name
        result.append(referent)
    return result


def _key(mention: Mention, earlier: set[str]) -> str:
    """A mention's key, without the `s` of a plural or of a genitive that has no apostrophe."""
    key = key_of(mention.name)
    if len(key) < 4 or not mention.name.endswith("s") or key in earlier:
        return key
    # The Quills are a family.
    same = key[:-1] in earlier and not mention.definite and not place_of_demonym(mention.name)
    return key[:-1] if same else key


def _place(mention: Mention, name: str, named_like_a_person: bool) -> Place | None:
    if mention.language != "en" or mention.cue == "Person":
        return None
    if named_like_a_person and mention.cue != "Place":
        return None
    # Norwegians are people, and what befalls them does not befall Norway.
    people = name.endswith("s") and not name.endswith("ss")
    return place_named(name) or (None if people else place_of_demonym(name))


def _read_neighbours(first: Referent, second: Referent, mention: Mention) -> None:
    """`Federal Trade Commission (FTC)` defines a name, and `Portland, Maine` narrows one."""
    if mention.bracketed and len(second.key) < len(first.key) and not second.place:
        if abbreviates(second.name, first.name) and first.may_join(second):
            second.short_for = first
    elif mention.bracketed and is_acronym(first.name) and first.key in initials(second.name):
        if first.may_join(second):
            first.short_for = second
    elif second.place and second.place.is_state and first.type == "Place" and not first.place:
        first.state = second.place


def _join_people(referents: list[Referent]) -> None:
    alone = {r.key: r for r in referents if len(r.words) == 1}
    for referent in referents:
        if referent.type != "Person" and _is_used_like_a_person(referent, alone):
            referent.count("Person", referent.votes[referent.type] + 1)
            referent.firm = ()
    people = [r for r in referents if r.type == "Person" and (r.person.given or r.person.rank)]
    by_name: dict[str, list[Referent]] = defaultdict(list)
    for person in sorted(people, key=lambda r: (-len(r.person.given), -len(r.name), r.position)):
        person.gender = person.gender or person.person.gender
        fuller = [p for p in by_name[person.person.surname] if _is_fuller(p, person)]
        if len(fuller) == 1:
            fuller[0].absorb(person)
        else:
            for word in {person.person.surname, *person.person.given[:1], *person.words[-1:]}:
                by_name[word].append(person)
    # Those with a title choose first, since they tell the gender of the one they choose.
    for bare in sorted(referents, key=lambda r: r.gender is None):
        if bare.rows and not bare.place and not bare.person.given and not bare.person.rank:
            bearer = _bearer(bare, by_name.get(bare.person.surname, []))
            if bearer:
                bare.votes = {"Person": FIRM * len(bare.rows)}
                bare.firm = ("Person",)
                bearer.absorb(bare)
                bearer.shortened = True


def _is_used_like_a_person(referent: Referent, alone: dict[str, Referent]) -> bool:
    """The recogniser takes many a full name for a company's, but those go by their first word."""
    name = referent.person
    surname = alone.get(name.surname)
    if len(name.given) != 1 or not surname or type_by_shape(referent.name):
        return False
    if surname.place or surname.definite:
        return False
    if "Person" in surname.firm:
        return not referent.firm
    if referent.firm or referent.definite or referent.place or surname.firm:
        return False
    first = name.given[0]
    ordinary = is_common(first) or is_common(name.surname) or place_named(first.title())
    team = name.surname.endswith("s") and surname.type != "Person"
    return not (ordinary or team or first in alone or is_acronym(referent.name.split()[0]))


def _is_fuller(fuller: Referent, person: Referent) -> bool:
    one, other = fuller.person, person.person
    if not one.given or not fuller.may_join(person):
        return False
    if not other.given:
        return other.surname == (one.surname if other.rank in english.PEERAGE else "")
    return may_be_one(one, other)


def _bearer(bare: Referent, people: list[Referent]) -> Referent | None:
    """Who in the article a single name means."""
    if bare.firm and "Person" not in bare.firm:
        return None
    name = bare.person
    people = [
        p for p in people if p.may_join(bare) and name.generation in ("", p.person.generation)
    ]
    if bare.definite and bare.type != "Person":
        return None
    if not is_given_name(name.surname):
        # Norvik is no first name, even if the recogniser took Norvik Messenger for a person.
        people = [
            p
            for p in people
            if name.surname in (p.person.surname, p.words[-1]) or not is_common(p.person.surname)
        ]
    return min(
        people,
        key=lambda p: (
            p.person.generation != name.generation,
            p.person.surname != name.surname,
            bare.gender is not None and p.gender is None,
            p.position,
        ),
        default=None,
    )


def _find_short_names(referents: list[Referent]) -> None:
    longer: dict[str, list[Referent]] = defaultdict(list)
    for referent in referents:
        if len(referent.words) > 1 and not (
            "Person" in referent.firm and referent.type == "Person"
        ):
            for key in set(_short_keys(referent)):
                longer[key].append(referent)
    for short in referents:
        if short.short_for or short.place or "Person" in short.firm:
            continue
        candidates = [r for r in longer.get(short.key, ()) if _may_shorten(r, short)]
        if candidates:
            short.short_for = min(
                candidates, key=lambda r: (not only_trade_words(r, short), r.position)
            )


def _short_keys(referent: Referent) -> Iterator[str]:
    """The keys of the names that could be short for this one."""
    words = referent.words
    yield from initials(referent.name)
    for cut in range(1, len(words)):
        yield "".join(words[:cut])
        yield "".join(words[cut:])
    yield from (words[0][:3], words[0][:4])  # The Fed.
    yield from clippings(referent.name)


def only_trade_words(long: Referent, short: Referent) -> bool:
    """Whether the longer name just adds words such as `Holdings`."""
    size = len(short.words)
    return long.words[:size] == short.words and english.TRADE_WORDS.issuperset(long.words[size:])


def _may_shorten(long: Referent, short: Referent) -> bool:
    if long is short or long.key == short.key or long.short_for or not long.may_join(short):
        return False
    if is_acronym(short.name) and short.key in initials(long.name):
        return long.type != "Person" or len(short.key) > 2
    if long.place or long.type == "Person" or is_pairing(long.name):
        return False
    size = len(short.words)
    if size > 1 and short.key in clippings(long.name):
        return True
    if only_trade_words(long, short):
        # Halden International is an airport or a tournament.
        named_after_place = short.type == "Place" and long.words[-1] == "international"
        return "Place" not in short.firm and not named_after_place
    introduced = long.position < short.position
    if has_legal_form(short.name) or not introduced:
        return False
    if long.words[:size] == short.words:
        named_after_place = short.type == "Place" and not has_legal_form(long.name)
        return (
            long.type == "Organization"
            and not named_after_place
            and "Place" not in short.firm
            and short.type != "Group"
        )
    if long.words[-size:] == short.words:
        # "Bank of Halden" is not Halden.
        attached = long.words[-size - 1] in english.CONNECTORS
        if long.type == "Place" or short.type == "Place":
            return not attached and short.key in english.GENERIC
        return not attached and long.type in ("Organization", "Event")
    return short.definite and long.type == "Organization" and not is_acronym(short.name)
