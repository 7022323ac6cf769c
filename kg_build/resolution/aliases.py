"""Joining groups whose names differ: nicknames, transliterations and misspellings.

A few nicknames are listed. Every other join needs the articles of both names to share rare names.
Spellings are compared with their neighbours in sorted order (the sorted neighbourhood method), so
the cost is about linear.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from statistics import median_high

from rapidfuzz.distance import DamerauLevenshtein

from kg_build.mentions.gazetteers import CITIES, is_given_name, place_named
from kg_build.mentions.spellings import is_common
from kg_build.resolution.clusters import MentionCluster, clusters_by_group
from kg_build.resolution.context import SAME_TOPIC, CandidateEntity, ContextIndex
from kg_build.resolution.names import is_acronym, national_institution
from newsdata.text import words

# By blocking key, for organizations and events. `namesakes` then parts two countries' parties.
_NICKNAMES = {
    "conservative": "conservatives conservativeparty tory tories toryparty",
    "democrat": "democrats democratic democraticparty dems",
    "republican": "republicans republicanparty gop",
    "liberaldemocrat": "liberaldemocrats liberaldemocratparty libdem libdems",
    "labour": "labourparty newlabour",
    "academyaward": "academyawards oscar oscars",
    "olympics": "olympic olympicgames",
}
_USUAL_KEYS = {key: usual for usual, keys in _NICKNAMES.items() for key in keys.split()}

# The last words that the news often leaves out.
_EVENT_ENDINGS = words("award awards prize championship championships tournament")
_CLUB_ENDINGS = words("united city town rovers wanderers hotspur athletic county albion")

# Each spelling is compared with this many of the next ones.
WINDOW = 3
# The fewest letters of a word in which a wrong letter, or another transliteration, is recognised.
MISSPELT_LETTERS, TRANSLITERATED_LETTERS = 6, 5
# How many of a group's articles are compared with the other group's.
SAMPLE = 9
# "The Gunners" are a team's nickname if this many articles use it, and this share name that team.
NICKNAME_ARTICLES, NICKNAME_SHARE = 3, 0.8

# Letters that transliterations from Arabic, Russian and other scripts exchange.
_SOUNDS = [
    (re.compile(pattern), sound)
    for pattern, sound in (
        ("ph", "f"),
        ("[kg]h|ck|[qg]", "k"),
        ("dh", "d"),
        ("ou|oo|o", "u"),
        ("ee|[yj]", "i"),
        ("e", "a"),
        ("z", "s"),
        ("w", "v"),
        (r"(\D)\1+", r"\1"),
    )
]


def join_listed_nicknames(clusters: Iterable[MentionCluster]) -> None:
    """Give `Tories` the key of `Conservative Party`."""
    for cluster in clusters:
        if cluster.key in _USUAL_KEYS and cluster.type in ("Organization", "Group", "Event"):
            cluster.key = _USUAL_KEYS[cluster.key]


def join_aliases(clusters: list[MentionCluster], context: ContextIndex) -> None:
    """Move the clusters of each variant to the group of the commoner name."""
    for find_pairs in (_similar_spellings, _shorter_names):
        groups = clusters_by_group(clusters)
        usual: dict[str, str] = {}
        for pair in sorted(set(find_pairs(groups))):
            rare, common = sorted(pair, key=lambda group: (len(groups[group]), group))
            if rare not in usual and _share_a_topic(groups[rare], groups[common], context):
                usual[rare] = common
        _move(groups, usual)
    groups = clusters_by_group(clusters)
    _move(groups, dict(_team_nicknames(groups)))


def _move(groups: dict[str, list[MentionCluster]], usual: dict[str, str]) -> None:
    # Each step leads to a larger group, so the chain ends.
    for variant, group in usual.items():
        while group in usual:
            group = usual[group]
        for cluster in groups[variant]:
            cluster.group = group


def _shorter_names(groups: dict[str, list[MentionCluster]]) -> Iterator[tuple[str, str]]:
    """Pairs of groups with one type, where one's name is short for the other's and for no third."""
    named = {
        (c.type, c.key): (group, c)
        for group, members in sorted(groups.items())
        for c in members
        if c.type in ("Organization", "Event") and ("|" not in group or c.team)
    }
    longer = defaultdict(set)
    for (kind, _), (group, cluster) in named.items():
        for key in _short_keys(cluster):
            if (kind, key) in named and named[kind, key][0] != group:
                longer[named[kind, key][0]].add(group)
    for short, longs in longer.items():
        # Manchester has two clubs, but one event has several long names.
        if len(longs) == 1 or groups[short][0].type == "Event":
            yield from ((min(short, long), max(short, long)) for long in longs)


def _short_keys(cluster: MentionCluster) -> Iterator[str]:
    first, *rest = cluster.words
    if not rest:
        # Yugansk for Yuganskneftegas.
        clipped = (first[:size] for size in range(MISSPELT_LETTERS + 1, len(first) - 4))
        yield from (key for key in clipped if not is_common(key))
        return
    # A sponsor's or an owner's name: the RBS Six Nations, BBC Radio 4.
    owner = cluster.name.split()[0]
    if len(rest) > 1 and is_acronym(owner) and not place_named(owner):
        own = cluster.type == "Event" or not national_institution(" ".join(rest).title())
        yield from ["".join(rest)] if own else []
    if cluster.type == "Event":
        if rest[-1] in _EVENT_ENDINGS and not (len(rest) == 1 and is_common(first)):
            yield "".join(cluster.words[:-1])
    elif (cluster.team and rest[-1] in _CLUB_ENDINGS) or rest == ["com"]:
        yield "".join(cluster.words[:-1])
    elif cluster.words[:2] == ("house", "of"):
        yield "".join(rest[1:])


def _similar_spellings(groups: dict[str, list[MentionCluster]]) -> Iterator[tuple[str, str]]:
    """Pairs of groups, one of whose names may be another spelling of the other's."""
    spellings = []
    for group, members in groups.items():
        # The groups of a town and its team, or of two towns, were parted on purpose.
        if "|" not in group or members[0].type == "Person":
            for cluster in {c.key: c for c in members}.values():
                if len(cluster.key) >= TRANSLITERATED_LETTERS and cluster.key.isalpha():
                    spellings.append((cluster.key, group, cluster))
                    if cluster.type == "Person" and cluster.person.given:
                        spellings.append((cluster.person.surname, group, cluster))
    for order in (_sounds, lambda key: key[::-1]):
        spellings.sort(key=lambda one: (order(one[0]), one[0], one[1]))
        for index, (key, group, cluster) in enumerate(spellings):
            for other_key, other_group, other in spellings[index + 1 : index + 1 + WINDOW]:
                close = key != other_key and DamerauLevenshtein.distance(key, other_key) <= 4
                if close and group != other_group and _may_be_variants(cluster, other):
                    yield min(group, other_group), max(group, other_group)


def _sounds(word: str) -> str:
    """What the transliterations of a word share: `Gaddafi` and `Qadhafi` give `kadafi`."""
    for pattern, sound in _SOUNDS:
        word = pattern.sub(sound, word)
    return word


def _may_be_variants(one: MentionCluster, other: MentionCluster) -> bool:
    first, second = one.words, other.words
    if (one.type == "Person") != (other.type == "Person") or not one.may_join(other):
        return False
    if one.type == "Person" and min(len(first), len(second)) == 1:
        if is_given_name(min(first, second, key=len)[0]):
            return False
        first, second = first[-1:], second[-1:]
    if len(first) != len(second) or is_acronym(one.name) or is_acronym(other.name):
        return False
    different = [(a, b) for a, b in zip(first, second, strict=True) if a != b]
    if different and all(_are_transliterations(*pair) for pair in different):
        return True
    return len(different) == 1 and _is_misspelling(*different[0], one.type)


def _are_transliterations(word: str, other: str) -> bool:
    long_enough = min(len(word), len(other)) >= TRANSLITERATED_LETTERS
    both_ordinary = is_common(word) and is_common(other)
    return long_enough and not both_ordinary and _sounds(word) == _sounds(other)


def _is_misspelling(word: str, other: str, kind: str) -> bool:
    short, long = sorted((word, other), key=len)
    if len(short) < MISSPELT_LETTERS or DamerauLevenshtein.distance(word, other) > 1:
        return False
    # An ending makes another person (Daniela, Petrova), but a company's `s` comes and goes.
    if long.startswith(short):
        return kind != "Person" and long[-1] == "s"
    known = (is_common(w) or is_given_name(w) or w in CITIES for w in (word, other))
    return not all(known) and word[0] == other[0]


def _share_a_topic(
    rare: list[MentionCluster], common: list[MentionCluster], context: ContextIndex
) -> bool:
    """Whether the articles of the rarer spelling have the other names of the commoner one's."""
    candidate = CandidateEntity(common, context)
    together = [cluster for cluster in rare if cluster.article in candidate.articles]
    # An article that gives two people's full names means two people.
    if any(c.type == "Person" and c.person.given for c in together):
        return False
    sample = rare[:: len(rare) // SAMPLE + 1]
    ratios = (candidate.likelihood_ratio(context.companions(c)) for c in sample)
    return median_high(ratios) >= SAME_TOPIC


def _team_nicknames(groups: dict[str, list[MentionCluster]]) -> Iterator[tuple[str, str]]:
    """Each plural such as "the Gunners" that always appears with one team, and that team."""
    teams: dict[str, set[str]] = defaultdict(set)
    for group, members in groups.items():
        for cluster in members:
            if cluster.team:
                teams[cluster.article].add(group)
    for group, members in sorted(groups.items()):
        plurals = [c for c in members if len(c.words) == 1 and c.key.endswith("s") and c.definite]
        if len(plurals) >= NICKNAME_ARTICLES and 2 * sum(c.team for c in plurals) > len(members):
            beside = Counter(team for c in members for team in teams[c.article] if team != group)
            usual = [team for team, n in beside.items() if n >= NICKNAME_SHARE * len(members)]
            # A touring side is named beside its host as often as beside its own country.
            is_club = len(usual) == 1 and not place_named(groups[usual[0]][0].name)
            if is_club and len(groups[usual[0]]) > len(members):
                yield group, usual[0]
