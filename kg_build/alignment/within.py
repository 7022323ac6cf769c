"""Alignment within one article: which mentions are the same name, or short for another."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from kg_build.alignment.names import abbreviates, has_legal_form, initials, is_acronym
from kg_build.alignment.persons import may_be_one, person_name, title_gender
from kg_build.alignment.referents import Mention, Referent, key_of
from kg_build.alignment.votes import CERTAIN, FIRM, vote
from kg_build.mentions import english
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
    surnames = {
        person_name(m.name).surname for m in mentions if m.type == "Person" and " " in m.name
    }
    as_person = {m.name for m in mentions if m.type == "Person"}
    keys = {key_of(m.name) for m in mentions}
    qids = defaultdict(set)
    for mention in mentions:
        if mention.qid:
            qids[mention.name].add(mention.qid)
    found: dict[tuple[object, ...], Referent] = {}
    result = []
    for position, mention in enumerate(mentions):
        name = mention.name
        key = _singular(mention, keys)
        is_surname = key in surnames
        place = _place(mention, is_surname and name in as_person)
        qid = mention.qid or (min(qids[name]) if len(qids[name]) == 1 else None)
        kind, weight = vote(name, mention.type, mention.cue, mention.definite, mention.given)
        if place and not mention.given:
            key, kind, weight = key_of(place.name), "Place", CERTAIN
        gender = title_gender(mention.title) if " " not in name else None
        # With Ada Ford in the article, `Ford Inc` and `in Ford` are still not her.
        apart = is_surname and kind != "Person" and weight >= FIRM
        identity = key, place, qid, gender, apart
        if identity not in found:
            found[identity] = Referent(
                mention.article_id,
                place.name if place else name,
                key,
                position,
                qid=qid,
                place=place,
            )
        referent = found[identity]
        referent.rows.append(mention.row)
        referent.count(kind, weight)
        referent.gender = referent.gender or title_gender(mention.title)
        referent.label = referent.label or mention.label
        referent.definite |= mention.definite
        if (
            not place
            and key_of(name) == key
            and (key_of(referent.name) != key or has_legal_form(name))
        ):
            referent.name = name
        result.append(referent)
    return result


def _singular(mention: Mention, keys: set[str]) -> str:
    """A mention's key, without the `s` of a genitive that has no apostrophe."""
    key = key_of(mention.name)
    if not mention.name.endswith("s") or len(key) < 4:
        return key
    return key[:-1] if key[:-1] in keys and not mention.definite else key


def _place(mention: Mention, named_like_a_person: bool) -> Place | None:
    name = mention.name
    if (
        mention.language != "en"
        or mention.cue == "Person"
        or (mention.given and mention.type == "Person")
    ):
        return None
    if named_like_a_person and mention.cue != "Place":
        return None
    if place := place_named(name):
        return place
    if name.endswith("s") and mention.type == "Organization" and not place_named(name[:-1]):
        return None  # The Indians are a team.
    return place_of_demonym(name) or (place_named(name[:-1]) if name.endswith("s") else None)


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
    if not (len(name.given) == 1 and surname) or surname.place or surname.definite:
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
    # The Fed, Pru, Lib Dems.
    for length in (3, 4):
        yield words[0][:length]
        yield "".join(word[:length] for word in words)


def only_trade_words(long: Referent, short: Referent) -> bool:
    """Whether the longer name just adds words such as `Holdings`."""
    size = len(short.words)
    return long.words[:size] == short.words and english.TRADE_WORDS.issuperset(long.words[size:])


def _may_shorten(long: Referent, short: Referent) -> bool:
    if long is short or long.key == short.key or long.short_for or not long.may_join(short):
        return False
    if is_acronym(short.name) and short.key in initials(long.name):
        return long.type != "Person" or len(short.key) > 2
    if long.place or long.type == "Person":
        return False
    size = len(short.words)
    if only_trade_words(long, short):
        return "Place" not in short.firm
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
        return not attached and long.type in ("Organization", "Event", "Group")
    return short.definite and long.type == "Organization" and not is_acronym(short.name)
