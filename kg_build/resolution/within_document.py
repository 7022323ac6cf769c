"""Entity resolution within one article (name coreference): joining its mentions into clusters.

The rules run in this order:

1. `_cluster_by_spelling` joins mentions with the same normalized name. `U.S.`, `America` and
   `American` join through the gazetteer. Different Wikidata ids, `Mr` against `Mrs`, strong
   evidence of different types, or two countries before an institution's name keep them apart.
2. `_read_neighbours` reads `Federal Trade Commission (FTC)` and `Portland, Maine`.
3. `_join_people` joins a surname, a first name or a name with initials to the full name.
4. `_read_same_names` and `_find_short_names` record which longer name an acronym or a shortened
   name stands for. `other_entities` makes that join later, unless other articles contradict it.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby, pairwise
from operator import attrgetter

import polars as pl

from kg_build.mentions import english
from kg_build.mentions.gazetteers import (
    GEORGIA,
    Place,
    country_of,
    is_given_name,
    place_named,
    place_of_demonym,
)
from kg_build.mentions.senses import conflict, sense_in_name
from kg_build.mentions.spellings import is_common
from kg_build.resolution.clusters import ClusterBuilder, MentionCluster, cluster_columns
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
    national_institution,
    person_name,
    title_gender,
)
from kg_build.resolution.type_votes import CERTAIN, STRONG, Mention, vote
from newsdata.text import phrases

_PLURAL_ACRONYM = re.compile("[A-Z]{2,}s")

_NEAR_THE_COUNTRY = phrases(
    "Georgian, Tbilisi, Abkhazia, Caucasus, Russia, Ukraine, Armenia, Azerbaijan, Turkey"
)
_NEAR_THE_STATE = phrases("Ga., Atlanta, Savannah, Alabama, Florida, Tennessee, South Carolina")

# A headline uses short names before the text introduces them, so it is read last.
_READING_ORDER = {"body": 0, "abstract": 1, "title": 2}


@bulk_allocation()
def cluster_mentions(mentions: pl.DataFrame) -> pl.DataFrame:
    """CLUSTER_COLUMNS for these mentions. An article's clusters depend on no other article."""
    articles = ((own, _cluster_article(own)) for own in _articles(mentions))
    return cluster_columns(articles, mentions.height)


def _articles(mentions: pl.DataFrame) -> Iterator[list[Mention]]:
    """The mentions of each article, in reading order."""
    ordered = (
        mentions.with_row_index("row")
        .select(Mention._fields)
        .sort("article_id", pl.col("field").replace_strict(_READING_ORDER), "start", "end")
    )
    rows = map(Mention._make, ordered.iter_rows())
    return (list(article) for _, article in groupby(rows, attrgetter("article_id")))


def _cluster_article(mentions: list[Mention]) -> list[ClusterBuilder]:
    """The clusters of one article, including those left empty by a merge."""
    by_mention = _cluster_by_spelling(mentions)
    clusters = list(dict.fromkeys(by_mention))
    for (left, first), (right, second) in pairwise(zip(mentions, by_mention, strict=True)):
        if left.field == right.field and 1 <= right.start - left.end <= 3:
            _read_neighbours(first, second, right)
    _join_people(clusters)
    _read_same_names(mentions, by_mention)
    _choose_georgia(mentions, clusters)
    _find_short_names([cluster for cluster in clusters if cluster.size])
    return clusters


def _cluster_by_spelling(mentions: list[Mention]) -> list[ClusterBuilder]:
    """The cluster of each mention, decided by its spelling."""
    people = [m for m in mentions if m.type == "Person"]
    surnames = {person_name(m.name).surname for m in people if " " in m.name}
    used_as_surnames = {m.name for m in people if blocking_key(m.name) in surnames}
    # If `Jordan` is clearly a place as well as a surname, each mention keeps its own type.
    used_as_places = {m.name for m in mentions if m.is_surely("loc")}
    teams = _team_names(mentions)
    # Walt Disney is not the Walt Disney Company, if the context shows a person.
    companies = {
        blocking_key(m.name) for m in mentions if m.type != "Person" and has_legal_form(m.name)
    }
    shared = surnames | (companies & {blocking_key(m.name) for m in people if vote(m)[1] >= STRONG})
    company_words = companies.union(
        *(core_words(m.name) for m in mentions if m.type == "Organization" and " " in m.name)
    )
    with_s = _names_with_s(mentions, surnames)
    # A name's annotation covers its other mentions too, unless the name has two different ids.
    qids: dict[str, str | None] = {}
    for m in mentions:
        if m.qid:
            qids[m.name] = m.qid if qids.get(m.name, m.qid) == m.qid else None
    found: dict[tuple[object, ...], ClusterBuilder] = {}
    keys: set[str] = set()
    regions: dict[str, str | None] = {}
    result = []
    for position, mention in enumerate(mentions):
        # Normalize a plural or a genitive, then a name with its own `'s`, then a place's name.
        name, key = mention.name, blocking_key(mention.name)
        if name.endswith("s") and _adds_an_s(mention, key, keys):
            name, key = name[:-1], key[:-1]
        if _PLURAL_ACRONYM.fullmatch(name):
            key = f"{key[:-1]}|plural"  # IDs are not IDS.
        team = mention.is_surely("team") or (name in teams and not mention.is_surely("loc"))
        team = team and not mention.given and not place_of_demonym(name)
        kind, weight = vote(mention._replace(fine_type="team") if team else mention)
        region = None
        if kind != "Person" and (national := national_institution(name)):
            # "The Treasury" is the one whose country was given last.
            kind, key = "Organization", national[1]
            region = regions[key] = national[0] or mention.region or regions.get(key)
            mention = mention._replace(region=region)
            # The Scottish Parliament is never the default meaning of "Parliament".
            if region and country_of(region) != region:
                key = blocking_key(f"{region} {key}")
        if mention.possessive and mention.own_s in with_s.get(name, ()):
            name, key = f"{name}'s", f"{key}s"
            # St John's may be a town.
            if not mention.given and not (kind == "Place" and name.startswith("St")):
                kind, weight = "Organization", max(weight, STRONG)
        keys.add(key)
        may_be_person = name not in used_as_places or mention.type == "Person"
        place = _place(mention, name, name in used_as_surnames and may_be_person)
        if place:
            name, key = place.name, blocking_key(place.name)
        if team or (mention.given and kind != "Place" and not place_of_demonym(mention.name)):
            place = None
        elif place:
            kind, weight = "Place", max(weight, CERTAIN)
        qid = mention.qid or qids.get(mention.name)
        gender = title_gender(mention.title)
        # With Ada Ford in the article, `Ford Inc` and `in Ford` must still not join her.
        if key in shared and kind == "Organization" and key in company_words:
            weight = max(weight, STRONG)
        apart = key in shared and kind != "Person" and weight >= STRONG
        # Mentions join if all of these are equal.
        identity = key, place, team, qid, apart, region, None if " " in name else gender
        if (cluster := found.get(identity)) is None:
            cluster = found[identity] = ClusterBuilder(mention, position, name, key)
            cluster.qid, cluster.place, cluster.team = qid, place, team
        elif has_legal_form(name):
            cluster.rename(name)
        cluster.add(mention, kind, weight)
        result.append(cluster)
    return result


def _team_names(mentions: list[Mention]) -> set[str]:
    """The names that stand for a team in at least half of their mentions."""
    balance = Counter[str]()
    for mention in mentions:
        balance[mention.name] += 1 if mention.fine_type == "team" else -1
    return {name for name, lead in balance.items() if lead >= 0}


def _names_with_s(mentions: list[Mention], surnames: set[str]) -> dict[str, tuple[bool, ...]]:
    """The names whose `'s` is part of the name, as in Sainsbury's.

    Each maps to the values of `own_s` for which a mention keeps the `'s`. One mention's evidence
    covers all the others, unless the article also uses the name without `'s` or as a surname.
    """
    shown = Counter(m.name for m in mentions if m.own_s)
    bare = Counter(m.name for m in mentions if not m.possessive)
    people = {m.name for m in mentions if m.type == "Person"}
    with_s: dict[str, tuple[bool, ...]] = {}
    for name, count in shown.items():
        # A person's `'s` is a possessive even with no noun: "Ada Quill's was the best".
        if bare[name] <= count and not (" " in name and name in people):
            also_without = bare[name] or blocking_key(name) in surnames
            with_s[name] = (True,) if also_without else (True, False)
    return with_s


def _adds_an_s(mention: Mention, key: str, earlier: set[str]) -> bool:
    """Whether the name is the plural of an earlier name, or its genitive without an apostrophe."""
    if key in earlier or (len(key) < 4 and not _PLURAL_ACRONYM.fullmatch(mention.name)):
        return False
    if key[:-1] not in earlier:
        name = mention.name
        return mention.type == "Place" and bool(place_named(name[:-1])) and not place_named(name)
    # The Quills are a family.
    return not mention.definite and not place_of_demonym(mention.name)


def _place(mention: Mention, name: str, named_like_a_person: bool) -> Place | None:
    """The country or state that a mention names, if any."""
    if mention.language != "en" or mention.has_title:
        return None
    if named_like_a_person and not mention.is_surely("loc"):
        return None
    # `Norwegian` stands for Norway, but `Norwegians` are a group of people.
    people = name.endswith("s") and not name.endswith("ss")
    return place_named(name) or (None if people else place_of_demonym(name))


def _read_neighbours(first: ClusterBuilder, second: ClusterBuilder, mention: Mention) -> None:
    """Read two adjacent names: a definition in brackets, or a town followed by its state."""
    if mention.bracketed and len(second.key) < len(first.key) and not second.place:
        if abbreviates(second.name, first.name) and first.may_join(second):
            second.short_for = first
    elif mention.bracketed and is_acronym(first.name) and first.key in initials(second.name):
        if first.may_join(second):
            first.short_for = second
    elif second.place and second.place.is_state and first.type == "Place" and not first.place:
        first.state = second.place


def _read_same_names(mentions: list[Mention], by_mention: list[ClusterBuilder]) -> None:
    """Take the model's word that a name is another's short form: "Yugansk", "the Gunners"."""
    by_name = {m.name: cluster for m, cluster in zip(mentions, by_mention, strict=True)}
    for mention, short in zip(mentions, by_mention, strict=True):
        long = by_name.get(mention.same_as or "")
        if long is None or len(short.key) >= len(long.key) or short.short_for or long.short_for:
            continue
        alike = short.type == long.type != "Person" and abbreviates(short.name, long.name)
        if alike and not short.place and not long.place and short.may_join(long):
            short.short_for = long


def _choose_georgia(mentions: list[Mention], clusters: list[ClusterBuilder]) -> None:
    """Decide from the article's other places whether Georgia is the country or the state."""
    georgias = [c for c in clusters if c.place and c.place.name == GEORGIA.name]
    if not georgias:
        return
    countries = {c.place.country for c in clusters if c.place and c not in georgias} - {None}
    names = countries | {mention.name for mention in mentions}
    caucasian, american = len(names & _NEAR_THE_COUNTRY), len(names & _NEAR_THE_STATE)
    if caucasian > american or (countries and not american and "United States" not in countries):
        for cluster in clusters:
            if cluster in georgias:
                cluster.place, cluster.key = GEORGIA, f"{cluster.key}|country"
            elif cluster.state and cluster.state.name == GEORGIA.name:
                cluster.state = None


def _join_people(clusters: list[ClusterBuilder]) -> None:
    """Merge each person's shorter names into the cluster of the full name."""
    people = [c for c in clusters if c.type == "Person" and (c.person.given or c.person.rank)]
    by_name: dict[str, list[ClusterBuilder]] = defaultdict(list)
    for person in sorted(people, key=lambda c: (-len(c.person.given), -len(c.name), c.position)):
        person.gender = person.gender or person.person.gender
        fuller = [p for p in by_name[person.person.surname] if _is_fuller(p, person)]
        if len(fuller) == 1:
            fuller[0].merge_from(person)
        else:
            for word in {person.person.surname, *person.person.given[:1], *person.words[-1:]}:
                by_name[word].append(person)
    # Names with a title go first, because the title reveals the gender of the person they join.
    for bare in sorted(clusters, key=lambda c: c.gender is None):
        if bare.size and not bare.place and not bare.person.given and not bare.person.rank:
            candidates = by_name.get(bare.person.surname)
            if candidates and (meant := _person_meant(bare, candidates)):
                bare.set_votes({"Person": STRONG * bare.size}, ("Person",))
                meant.merge_from(bare)
                meant.shortened = True


def _is_fuller(fuller: ClusterBuilder, person: ClusterBuilder) -> bool:
    one, other = fuller.person, person.person
    if not one.given or not fuller.may_join(person):
        return False
    if not other.given:
        return other.surname == (one.surname if other.rank in english.PEERAGE else "")
    return may_be_one(one, other)


def _person_meant(bare: ClusterBuilder, people: list[ClusterBuilder]) -> ClusterBuilder | None:
    """The person in the article that a one-word name refers to, if any."""
    if bare.strong_types and "Person" not in bare.strong_types:
        return None
    name = bare.person
    people = [
        p for p in people if p.may_join(bare) and name.generation in ("", p.person.generation)
    ]
    if bare.definite and bare.type != "Person":
        return None
    if not is_given_name(name.surname):
        # `Norvik` must not join as a first name if `Norvik Messenger` was mistyped as a person.
        people = [
            p
            for p in people
            if name.surname in (p.person.surname, p.words[-1]) or not is_common(p.person.surname)
        ]
    # Prefer the same generation, then a match by surname, a known gender, and the first named.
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


def _find_short_names(clusters: list[ClusterBuilder]) -> None:
    """Set `short_for` on each cluster whose name abbreviates a longer name in the article."""
    longer: dict[str, list[ClusterBuilder]] = defaultdict(list)
    keys = {cluster.key for cluster in clusters}
    for cluster in clusters:
        person = "Person" in cluster.strong_types and cluster.type == "Person"
        if len(cluster.words) > 1 and not person:
            for key in keys.intersection(_short_keys(cluster.name)):
                longer[key].append(cluster)
    for short in clusters:
        if short.short_for or short.place or "Person" in short.strong_types:
            continue
        if found := [c for c in longer.get(short.key, ()) if _may_shorten(c, short)]:
            short.short_for = min(found, key=lambda c: (not only_trade_words(c, short), c.position))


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
    """Whether `short` may be the acronym, the clipping, or the first or last words of `long`."""
    if long.key == short.key or long.short_for or not long.may_join(short):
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
        return "Place" not in short.strong_types and not named_after_place
    introduced = long.position < short.position
    if has_legal_form(short.name) or not introduced:
        return False
    # The BBC is more than BBC News, and BP is not TNK-BP.
    incorporated = has_legal_form(long.name) or long.words[0] in english.LEGAL_FORMS
    if is_acronym(short.name) and not incorporated:
        return False
    if long.words[:size] == short.words:
        # The Senate is not the Senate Budget Committee.
        if national_institution(short.name):
            return False
        named_after_place = short.type == "Place" and not has_legal_form(long.name)
        return (
            long.type == "Organization"
            and not named_after_place
            and "Place" not in short.strong_types
            and short.type != "Group"
        )
    if long.words[-size:] == short.words:
        # Wales is not BBC Wales, and "the Olympics" may be other games than the 2000 Olympics.
        if place_named(short.name) or long.words[0].isdigit() or len(short.key) == 1:
            return False
        # "Bank of Halden" is not Halden.
        attached = long.words[-size - 1] in english.CONNECTORS
        if long.type == "Place" or short.type == "Place":
            return not attached and short.key in english.GENERIC
        # "The Commons" is the House of Commons.
        attached = attached and not (short.definite and short.type == "Organization")
        return not attached and long.type in ("Organization", "Event")
    return short.definite and long.type == "Organization" and not is_acronym(short.name)
