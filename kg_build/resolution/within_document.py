"""MERGED: write one docstring.

Alignment within one article: which mentions are the same name, or short for another.

Within one article, which person a surname, a first name or an initial means.

Within one article, which longer name an acronym or a clipped name seems to stand for.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby, pairwise
from operator import attrgetter
from typing import Any

import polars as pl

from kg_build.mentions import english
from kg_build.mentions.gazetteers import Place, is_given_name, place_named, place_of_demonym
from kg_build.mentions.labels import TEAM
from kg_build.mentions.senses import conflict, sense_in_name
from kg_build.mentions.spellings import is_common
from kg_build.resolution.clusters import (
    _EVIDENCE,
    _READING_ORDER,
    CLUSTER_COLUMNS,
    ClusterBuilder,
    MentionCluster,
    _encoded,
)
from kg_build.resolution.memory import bulk_allocation, name_cache
from kg_build.resolution.names import (
    abbreviates,
    blocking_key,
    clippings,
    core_words,
    has_legal_form,
    initials,
    is_acronym,
    is_pairing,
    may_be_one,
    person_name,
    title_gender,
)
from kg_build.resolution.type_votes import CERTAIN, FIRM, Mention, type_by_shape, vote

_PLURAL_ACRONYM = re.compile("[A-Z]{2,}s")


def referents_of(mentions: list[Mention]) -> list[ClusterBuilder]:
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


def _same_names(mentions: list[Mention]) -> list[ClusterBuilder]:
    """The referent of each mention, by spelling alone."""
    people = [m for m in mentions if m.type == "Person"]
    surnames = {person_name(m.name).surname for m in people if " " in m.name}
    called = {m.name for m in people if blocking_key(m.name) in surnames}
    # Where `Jordan` is plainly a place too, each mention goes by its own type.
    both = {m.name for m in mentions if m.cue == "Place"}
    teams = {m.name for m in mentions if m.cue == TEAM} - called
    # Walt Disney is not the Walt Disney Company, if the words around him show a person.
    companies = {
        blocking_key(m.name) for m in mentions if m.type != "Person" and has_legal_form(m.name)
    }
    shared = surnames | (companies & {blocking_key(m.name) for m in people if m.cue == "Person"})
    with_s = _names_with_s(mentions, surnames)
    qids: dict[str, str | None] = {}
    for m in mentions:
        if m.qid:
            qids[m.name] = m.qid if qids.get(m.name, m.qid) == m.qid else None
    found: dict[tuple[object, ...], ClusterBuilder] = {}
    keys: set[str] = set()
    result = []
    for position, mention in enumerate(mentions):
        name, key = mention.name, blocking_key(mention.name)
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
            name, key = place.name, blocking_key(place.name)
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
            referent = found[identity] = ClusterBuilder(mention, position, name, key)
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
            with_s[name] = (
                (True,) if bare[name] or blocking_key(name) in surnames else (True, False)
            )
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


def _read_neighbours(first: ClusterBuilder, second: ClusterBuilder, mention: Mention) -> None:
    """`Federal Trade Commission (FTC)` defines a name, and `Portland, Maine` narrows one."""
    if mention.bracketed and len(second.key) < len(first.key) and not second.place:
        if abbreviates(second.name, first.name) and first.may_join(second):
            second.short_for = first
    elif mention.bracketed and is_acronym(first.name) and first.key in initials(second.name):
        if first.may_join(second):
            first.short_for = second
    elif second.place and second.place.is_state and first.type == "Place" and not first.place:
        first.state = second.place


@bulk_allocation()
def cluster_mentions(mentions: pl.DataFrame) -> pl.DataFrame:
    """NOTES for the mentions of some articles. Those of one article depend on it alone."""
    columns: list[list[Any]] = [[None] * mentions.height for _ in CLUSTER_COLUMNS]
    owners, shorts, turns, blocks, names, evidence = columns
    for article in _articles(mentions):
        for turn, draft in enumerate(referents_of(article)):
            first = draft.first_row
            for row in draft.rows:
                owners[row] = first - row
            if isinstance(draft.short_for, ClusterBuilder):
                shorts[first] = draft.short_for.first_row - first
            turns[first], blocks[first], names[first] = turn, draft.key, draft.name
            evidence[first] = _encoded(
                draft.language, draft.size, tuple(draft.votes.items()), draft.type, _EVIDENCE(draft)
            )
    return pl.DataFrame(columns, schema=CLUSTER_COLUMNS, orient="col")


def _articles(mentions: pl.DataFrame) -> Iterator[list[Mention]]:
    ordered = (
        mentions.with_row_index("row")
        .select(Mention._fields)
        .sort("article_id", pl.col("field").replace_strict(_READING_ORDER), "start", "end")
    )
    rows = map(Mention._make, ordered.iter_rows())
    return (list(article) for _, article in groupby(rows, attrgetter("article_id")))


def join_people(referents: list[ClusterBuilder]) -> None:
    """Let each person absorb their shorter names, which are left with no rows."""
    alone = {r.key: r for r in referents if len(r.words) == 1}
    for referent in referents:
        if referent.type != "Person" and _is_used_like_a_person(referent, alone):
            referent.count("Person", referent.votes[referent.type] + 1)
            referent.weigh(referent.votes, ())
    people = [r for r in referents if r.type == "Person" and (r.person.given or r.person.rank)]
    by_name: dict[str, list[ClusterBuilder]] = defaultdict(list)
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
        if bare.size and not bare.place and not bare.person.given and not bare.person.rank:
            namesakes = by_name.get(bare.person.surname)
            if namesakes and (bearer := _bearer(bare, namesakes)):
                bare.weigh({"Person": FIRM * bare.size}, ("Person",))
                bearer.absorb(bare)
                bearer.shortened = True


def _is_used_like_a_person(referent: ClusterBuilder, alone: dict[str, ClusterBuilder]) -> bool:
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


def _is_fuller(fuller: ClusterBuilder, person: ClusterBuilder) -> bool:
    one, other = fuller.person, person.person
    if not one.given or not fuller.may_join(person):
        return False
    if not other.given:
        return other.surname == (one.surname if other.rank in english.PEERAGE else "")
    return may_be_one(one, other)


def _bearer(bare: ClusterBuilder, people: list[ClusterBuilder]) -> ClusterBuilder | None:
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


def find_short_names(referents: list[ClusterBuilder]) -> None:
    """Set `short_for`. People have been joined already."""
    longer: dict[str, list[ClusterBuilder]] = defaultdict(list)
    keys = {referent.key for referent in referents}
    for referent in referents:
        person = "Person" in referent.firm and referent.type == "Person"
        if len(referent.words) > 1 and not person:
            for key in keys.intersection(_short_keys(referent.name)):
                longer[key].append(referent)
    for short in referents:
        if short.key not in longer or short.short_for or short.place or "Person" in short.firm:
            continue
        candidates = [r for r in longer[short.key] if _may_shorten(r, short)]
        if candidates:
            short.short_for = min(
                candidates, key=lambda r: (not only_trade_words(r, short), r.position)
            )


@name_cache
def _short_keys(name: str) -> tuple[str, ...]:
    """The keys of the names that could be short for this one."""
    words = core_words(name)
    keys = {*initials(name), *clippings(name), words[0][:3], words[0][:4]}  # The Fed.
    for cut in range(1, len(words)):
        keys.update(("".join(words[:cut]), "".join(words[cut:])))
    return tuple(keys)


def only_trade_words(long: MentionCluster, short: MentionCluster) -> bool:
    """Whether the longer name just adds words such as `Holdings`."""
    size = len(short.words)
    return long.words[:size] == short.words and english.TRADE_WORDS.issuperset(long.words[size:])


def _may_shorten(long: ClusterBuilder, short: ClusterBuilder) -> bool:
    if long is short or long.key == short.key or long.short_for or not long.may_join(short):
        return False
    if is_acronym(short.name) and short.key in initials(long.name):
        other = conflict(short.sense, sense_in_name(long.words))
        return not other and (long.type != "Person" or len(short.key) > 2)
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
