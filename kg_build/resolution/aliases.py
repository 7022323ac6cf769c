"""Joining groups whose names differ: nicknames, transliterations and misspellings.

A few nicknames are listed. Every other join needs the articles of both names to share rare names.
Spellings are compared with their neighbours in sorted order (the sorted neighbourhood method), so
the cost is about linear.
"""

import re
from collections.abc import Iterator
from statistics import median_high

import numpy as np
import polars as pl
from rapidfuzz.distance import DamerauLevenshtein
from rapidfuzz.process import cpdist

from kg_build.memo import Memo, digest_of
from kg_build.mentions.gazetteers import CITIES, is_given_name, place_named
from kg_build.mentions.spellings import is_common
from kg_build.resolution.cluster_table import ClusterTable
from kg_build.resolution.clusters import MentionCluster
from kg_build.resolution.context import SAME_TOPIC, CandidateEntity, ContextIndex
from kg_build.resolution.memory import name_cache
from kg_build.resolution.names import core_words, is_acronym, national_institution
from kg_build.resolution.units import Unit, UnitResolver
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
_IS_QUALIFIED = pl.col("group").str.contains("|", literal=True)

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


def join_listed_nicknames(table: ClusterTable) -> None:
    """Give `Tories` the key of `Conservative Party`."""
    key = pl.col("key")
    listed = key.is_in(list(_USUAL_KEYS)) & pl.col("type").is_in(["Organization", "Group", "Event"])
    table.update(table.live("row", "key", where=listed).with_columns(key.replace(_USUAL_KEYS)))


def join_aliases(table: ClusterTable, resolver: UnitResolver) -> None:
    """Move the clusters of each variant to the group of the commoner name."""
    for step, find_pairs in ("spellings", _similar_spellings), ("shorter", _shorter_names):
        if (pairs := find_pairs(table, resolver.memo)).height:
            _move(table, _with_one_topic(step, pairs, table, resolver))
    _move(table, _team_nicknames(table))


def _with_one_topic(
    step: str, pairs: pl.DataFrame, table: ClusterTable, resolver: UnitResolver
) -> dict[str, str]:
    """Of pairs of groups that share a topic, map the rarer to its first commoner partner."""
    members = table.unidentified("row", "group")
    members = members.filter(pl.col("group").is_in(pl.concat(pairs).implode()))
    sizes = dict(members.group_by("group").len().iter_rows())
    in_order = sorted({tuple(sorted(pair)) for pair in pairs.iter_rows()})
    ranked = [sorted(pair, key=lambda group: (sizes[group], group)) for pair in in_order]
    units = pl.DataFrame(ranked, {"rare": pl.String, "common": pl.String}, orient="row")
    units = units.with_row_index("unit")
    members = pl.concat(
        units.join(members, left_on=end, right_on="group").select("unit", "row", own=end == "rare")
        for end in ("rare", "common")
    )
    shared = resolver.decide(step, members, _topic)
    joined = shared.select(rare=table.rows["group"][shared["row"]], common="group")
    joined = units.join(joined, on=joined.columns, how="semi", maintain_order="left")
    return dict(joined.unique("rare", keep="first").drop("unit").iter_rows())


def _topic(unit: Unit) -> Iterator[tuple[MentionCluster, str]]:
    if _share_a_topic(unit.own, unit.others, unit.context):
        yield unit.own[0], unit.others[0].group


def _move(table: ClusterTable, usual: dict[str, str]) -> None:
    # Each step leads to a larger group, so the chain ends.
    for variant, group in usual.items():
        while group in usual:
            group = usual[group]
        usual[variant] = group
    if usual:
        moved = table.unidentified("row", "group").filter(pl.col("group").is_in(list(usual)))
        table.update(moved.with_columns(pl.col("group").replace(usual)))


def _shorter_names(table: ClusterTable, memo: Memo) -> pl.DataFrame:
    """Pairs of groups with one type, where one's name is short for the other's and for no third."""
    group = pl.col("group")
    clusters = table.unidentified("row", "group", "type", "key", "name", "team")
    named = (
        clusters.filter(
            pl.col("type").is_in(["Organization", "Event"]), ~_IS_QUALIFIED | pl.col("team")
        )
        .unique(["type", "key", "group"], keep="last")
        .sort("group")
        .unique(["type", "key"], keep="last")
    )
    spelled = named.select("name", "type", "team")
    keys = memo.map("short_keys", spelled, lambda *row: list(_short_keys(*row)), pl.List(pl.String))
    longer = (
        named.select("type", key=keys, long=group)
        .explode("key")
        .join(named, on=["type", "key"])
        .filter(group != pl.col("long"))
        .select("group", "long")
        .unique()
    )
    firsts = clusters.join(longer, "group", "semi", maintain_order="left").unique(
        "group", keep="first"
    )
    # Manchester has two clubs, but one event has several long names.
    is_event = group.is_in(firsts.filter(type="Event")["group"].implode())
    return longer.filter(group.is_unique() | is_event)


def _short_keys(name: str, kind: str, team: bool) -> Iterator[str]:
    first, *rest = own_words = core_words(name)
    if not rest:
        # Yugansk for Yuganskneftegas.
        clipped = (first[:size] for size in range(MISSPELT_LETTERS + 1, len(first) - 4))
        yield from (key for key in clipped if not is_common(key))
        return
    # A sponsor's or an owner's name: the RBS Six Nations, BBC Radio 4.
    owner = name.split()[0]
    if len(rest) > 1 and is_acronym(owner) and not place_named(owner):
        own = kind == "Event" or not national_institution(" ".join(rest).title())
        yield from ["".join(rest)] if own else []
    if kind == "Event":
        if rest[-1] in _EVENT_ENDINGS and not (len(rest) == 1 and is_common(first)):
            yield "".join(own_words[:-1])
    elif (team and rest[-1] in _CLUB_ENDINGS) or rest == ["com"]:
        yield "".join(own_words[:-1])
    elif own_words[:2] == ("house", "of"):
        yield "".join(rest[1:])


def _similar_spellings(table: ClusterTable, memo: Memo) -> pl.DataFrame:
    """Pairs of groups, one of whose names may be another spelling of the other's."""
    spellings = _spellings(table)
    sounds = memo.map("sounds", spellings.select("spelling"), _sounds, pl.String)
    orders = [
        spellings.with_columns(order=order).sort("order", "rank")["rank"].to_numpy()
        for order in (sounds, spellings["spelling"].str.reverse())
    ]
    steps = range(1, WINDOW + 1)
    one = np.concatenate([order[:-step] for order in orders for step in steps])
    other = np.concatenate([order[step:] for order in orders for step in steps])
    word, group, person, digest = (
        spellings[name].hash().to_numpy() for name in ("spelling", "group", "person", "digest")
    )
    compared = (word[one] != word[other]) & (group[one] != group[other])
    compared &= person[one] == person[other]
    one, other = one[compared], other[compared]

    def are_variants(positions: pl.Series) -> pl.Series:
        first, second = (spellings[end[positions.to_numpy()]] for end in (one, other))
        words = first["spelling"].to_list(), second["spelling"].to_list()
        close = pl.Series(cpdist(*words, scorer=DamerauLevenshtein.distance) <= 4)
        ends = first.select("row", other_row=second["row"]).filter(close)
        clusters = table.read(pl.concat(ends))
        found = [_may_be_variants(clusters[a], clusters[b]) for a, b in ends.iter_rows()]
        return close.scatter(close.arg_true(), pl.Series(found, dtype=pl.Boolean))

    pairs = pl.DataFrame({"one": digest[one], "other": digest[other]})
    digests = pairs.select(digest_of(pl.all())).to_series()
    found = memo.values("variants", digests, are_variants, pl.Boolean).to_numpy()
    return pl.DataFrame(
        {"one": spellings["group"][one[found]], "other": spellings["group"][other[found]]}
    )


def _spellings(table: ClusterTable) -> pl.DataFrame:
    """The keys and surnames in each group, each with the `row` of its last cluster.

    `digest` covers all that `_may_be_variants` reads of that cluster.
    """
    key, person = pl.col("key"), pl.col("type") == "Person"
    clusters = table.unidentified("row", "group", "key", "type")
    # The groups of a town and its team, or of two towns, were parted on purpose.
    parted = clusters.filter(_IS_QUALIFIED).filter(~person.first().over("group"))
    lasts = (
        clusters.join(parted, on="row", how="anti")
        .group_by("group", "key")
        .agg(pl.col("row").max(), first=pl.col("row").min())
        .filter(key.str.contains(rf"^\p{{L}}{{{TRANSLITERATED_LETTERS},}}$"))
    )
    described = table.rows.select("name", "type", "qid", "gender", "given", "surname")
    lasts = lasts.hstack(described[lasts["row"]])
    surnames = lasts.filter(person, "given").with_columns(spelling="surname")
    return (
        pl.concat([lasts.with_columns(spelling=key), surnames])
        .sort("spelling", "group", "first", maintain_order=True)
        .with_row_index("rank")
        .select(
            *("rank", "row", "group", "spelling"),
            person=person,
            digest=digest_of("spelling", "name", "type", "qid", "gender"),
        )
    )


@name_cache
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


def _team_nicknames(table: ClusterTable) -> dict[str, str]:
    """Map each plural such as "the Gunners" that always appears with one team to that team."""
    team, size = pl.col("team"), pl.col("size")
    plural = (pl.col("words") == 1) & pl.col("key").str.ends_with("s") & pl.col("definite")
    clusters = table.unidentified("article_id", "group", "name", "team", plural=plural)
    teams = clusters.filter(team).select("article_id", club="group").unique()
    if teams.is_empty():
        return {}
    groups = (
        clusters.join(teams.select(group="club"), on="group", how="semi", maintain_order="left")
        .group_by("group")
        .agg(
            pl.col("name").first(),
            size=pl.len(),
            plurals=pl.col("plural").sum(),
            as_team=(pl.col("plural") & team).sum(),
        )
    )
    nicknames = groups.filter(pl.col("plurals") >= NICKNAME_ARTICLES, 2 * pl.col("as_team") > size)
    usual = (
        clusters.join(nicknames.select("group", "size"), on="group")
        .join(teams, on="article_id")
        .filter(pl.col("club") != pl.col("group"))
        .group_by("group", "size", "club")
        .len()
        .filter(pl.col("len") >= NICKNAME_SHARE * size)
        .filter(pl.col("group").is_unique())
        .join(groups.select("name", club="group", club_size="size"), on="club")
        .filter(pl.col("club_size") > size)
        .select("group", "club", "name")
    )
    # A touring side is named beside its host as often as beside its own country.
    return {group: club for group, club, name in usual.iter_rows() if not place_named(name)}
