"""Cross-document entity resolution: joining the clusters of all articles into groups.

A cluster's blocking key is its name without case, accents, punctuation or a legal form like Inc.
By default, clusters with the same key form one group. `group_clusters`
refines that in this order:

1. Variants of a name get one key: genitives, names that end in `'s`, plurals, and a country's
   prefix, as in `US Federal Reserve`.
2. `people` groups full names and surnames.
3. `other_entities` groups the rest, with their acronyms and short names.
4. A short name that its own article explained takes the group of its long form.
5. `aliases` joins misspellings, transliterations and nicknames.
6. `namesakes` divides the groups whose articles describe different people or things.
7. The publisher's Wikidata ids overrule all of these.

A group is identified by a string: a key such as `norvik`, a key with a qualifier such as
`portland|Maine`, or a Wikidata id. Simple rules run on the columns of a `ClusterTable`. Those that
weigh context run on `units` of clusters, and only on the units that changed since the last build.
"""

import polars as pl

from kg_build.memo import Memo, map_distinct
from kg_build.mentions.gazetteers import known_place, place_named
from kg_build.mentions.spellings import is_common
from kg_build.resolution.aliases import join_aliases, join_listed_nicknames
from kg_build.resolution.cluster_table import ClusterTable
from kg_build.resolution.clusters import agreed_qids
from kg_build.resolution.memory import bulk_allocation
from kg_build.resolution.names import blocking_key, core_words
from kg_build.resolution.namesakes import separate_namesakes
from kg_build.resolution.other_entities import group_other_entities
from kg_build.resolution.people import group_people
from kg_build.resolution.type_votes import STRONG, UNSURE
from kg_build.resolution.units import UnitResolver

# One row for each cluster. `head` is the fullest name that its own article has for the thing.
# `vote` and `weight` are that article's evidence for the type, for each mention.
GROUP_COLUMNS = pl.Schema(
    {"group": pl.String(), "head": pl.String(), "vote": pl.String(), "weight": pl.Int64()}
)

# The languages whose genitive `s` has no apostrophe.
BARE_GENITIVE = ("da", "de", "nb", "nl", "nn", "no", "sv")
# A name loses its `'s` if it is written without one more than this many times as often.
MOSTLY_BARE = 5

_KEY, _NAME, _TYPE, _GROUP = map(pl.col, ("key", "name", "type", "group"))


@bulk_allocation()
def group_clusters(clusters: pl.DataFrame, memo: Memo) -> pl.DataFrame:
    """GROUP_COLUMNS for the `cluster_rows` of all articles."""
    table = ClusterTable(clusters)
    _join_genitives(table)
    _join_names_with_s(table)
    _join_plurals(table)
    _join_holdings(table)
    join_listed_nicknames(table)
    _join_country_prefixes(table)
    resolver = UnitResolver(table, memo)
    group_people(table, resolver)
    group_other_entities(table, resolver)
    _group_short_names(table)
    join_aliases(table, resolver)
    separate_namesakes(table, resolver)
    _apply_annotations(table)
    return _groups(table.rows)


def _join_genitives(table: ClusterTable) -> None:
    """`Danmarks` is `Danmark`, in a language that writes no apostrophe."""
    clusters = table.live("row", "key", "name", where=pl.col("language").is_in(BARE_GENITIVE))
    genitives = clusters.filter(_KEY.str.len_chars() > 4, _NAME.str.ends_with("s"))
    plain = genitives.with_columns(_KEY.str.head(-1), _NAME.str.head(-1).str.strip_chars_end("'’"))
    table.rename(plain.join(clusters, on="key", how="semi"))


def _join_names_with_s(table: ClusterTable) -> None:
    """Decide from all articles whether `'s` is part of a name.

    If one article shows that the name is McDonald's, then so is the name in "McDonald's sales"
    elsewhere. But a name that is far more often written without `'s` loses it everywhere.
    """
    with_s = table.live("row", "key", "name", where=_NAME.str.ends_with("'s"))
    if with_s.is_empty():
        return
    shortened = with_s.with_columns(_KEY.str.head(-1), _NAME.str.head(-2))
    shown = shortened.group_by("key").len("shown")
    without = table.live(pl.all(), where=_KEY.is_in(shown["key"].implode()))
    bare = without.filter(possessive=False).group_by("key").len("bare")
    kept = shown.join(bare, on="key", how="left").filter(
        pl.col("bare").fill_null(0) <= MOSTLY_BARE * pl.col("shown")
    )
    shortened = shortened.join(kept, on="key", how="anti")
    table.rename(shortened)
    table.set_votes(shortened["row"], {"Concept": UNSURE}, ())

    someone_else = pl.col("strong_person") | pl.col("long").is_not_null() | pl.col("place")
    lengthened = without.filter("possessive", ~someone_else).join(kept, on="key", how="semi")
    lengthened = lengthened.join(shortened, on="row", how="anti")
    table.rename(lengthened.select("row", _KEY + "s", _NAME + "'s"))
    people = lengthened.filter(type="Person")["row"]
    table.set_votes(people, {"Organization": UNSURE}, ("Organization",))


def _join_plurals(table: ClusterTable) -> None:
    """Join `Tories` to `Tory`, if at least a third of their votes are for a group or an event."""
    votes = table.live("key", "collective_votes", "all_votes").group_by("key").sum()
    singular = _KEY.str.replace("ies$", "ys").str.head(-1)
    collective, every = (
        pl.col(n) + pl.col(f"{n}_right") for n in ("collective_votes", "all_votes")
    )
    plurals = (
        votes.filter(_KEY.str.ends_with("s"))
        .with_columns(singular=singular)
        .join(votes, left_on="singular", right_on="key")
        .filter(3 * collective >= every)
    )
    joined = table.live("row", "key", where=~pl.col("place")).join(plurals, on="key")
    table.update(joined.select("row", key="singular"))


def _join_holdings(table: ClusterTable) -> None:
    """The news calls Norvik Holdings and Norvik Group plain `Norvik`."""

    def short_key(name: str) -> str | None:
        *short, last = core_words(name)
        is_holding = short and last in ("holding", "holdings", "group")
        return "".join(short) if is_holding and not is_common("".join(short)) else None

    companies = table.live("row", "key", "name", where=(_TYPE == "Organization") & ~pl.col("team"))
    holdings = companies.filter(_NAME.str.contains("(?i)holding|group"))
    short = holdings.select("row", key=map_distinct(holdings[["name"]], short_key, pl.String))
    table.update(short.join(companies, on="key", how="semi"))


def _join_country_prefixes(table: ClusterTable) -> None:
    """Join `US Federal Reserve` to `Federal Reserve`, unless another country has one too."""

    def country(word: str) -> str | None:
        place = known_place(word)
        return place.name if place and place.country == place.name else None

    parts = _NAME.str.splitn(" ", 2).struct.rename_fields(["first", "rest"]).struct.unnest()
    names = table.live("row", parts, where=(_TYPE == "Organization") & (pl.col("words") > 2))
    names = names.with_columns(country=map_distinct(names[["first"]], country, pl.String))
    names = names.drop_nulls()
    national = (
        names.with_columns(key=map_distinct(names[["rest"]], blocking_key, pl.String))
        .join(table.live("key"), on="key", how="semi")
        .filter(pl.col("country").n_unique().over("key") == 1)
    )
    # "British" may be part of the name itself, but a writer adds "UK" or "US".
    added = map_distinct(national[["first"]], str.isupper, pl.Boolean)
    table.update(national.filter(added).select("row", "key"))


def _group_short_names(table: ClusterTable) -> None:
    """Give each cluster without a group the group at the end of its chain of short names."""
    columns = table.rows.select("row", "long", "key", "qid", "group")
    shorts = columns.filter(_GROUP == "")
    chains = pl.concat([shorts, columns[shorts["long"].drop_nulls()]])
    clusters = {cluster["row"]: cluster for cluster in chains.iter_rows(named=True)}
    rows = table.live("row", where=_GROUP == "")
    for row in rows["row"]:
        cluster, seen = clusters[row], {row}
        while not cluster["group"] and cluster["long"] is not None and cluster["long"] not in seen:
            cluster = clusters[cluster["long"]]
            seen.add(cluster["row"])
        group = cluster["qid"] or cluster["group"] or min(clusters[one]["key"] for one in seen)
        clusters[row]["group"] = group
    groups = pl.Series([clusters[row]["group"] for row in rows["row"]], dtype=pl.String)
    table.update(rows.with_columns(group=groups))


def _apply_annotations(table: ClusterTable) -> None:
    clusters = table.live("row", "group", "qid")
    agreed = agreed_qids(clusters.drop("row").drop_nulls().iter_rows())
    moved = clusters.filter(pl.col("qid").is_not_null() | _GROUP.is_in(list(agreed)))
    table.update(moved.select("row", group=pl.coalesce("qid", _GROUP.replace(agreed))))


def _groups(clusters: pl.DataFrame) -> pl.DataFrame:
    teams = [name for name in clusters.filter("team")["name"].unique() if place_named(name)]
    is_national_team = pl.col("team") & _NAME.is_in(teams)
    own = clusters.select(
        "group",
        head=pl.when(is_national_team).then(_NAME + " (team)").otherwise(_NAME),
        vote=_TYPE,
        weight=_weight(),
    )
    heads = pl.when(_GROUP.gather("long") == _GROUP).then("long").otherwise("row")
    return own[clusters.select(heads).to_series()]


def _weight() -> pl.Expr:
    """The weight of the type vote of each mention in a cluster."""
    weight = (pl.col("type_votes") // pl.col("size")).clip(lower_bound=1).cast(pl.Int64)
    person = _TYPE == "Person"
    return (
        # Vera Drake may be a film, if nothing but the name suggests a person.
        pl.when(person, "given", ~pl.col("described"), weight <= STRONG)
        .then(weight // 3 + 1)
        # One "gas firm Norvik" is strong evidence for every Norvik in its article.
        .when("strong_type")
        .then(weight.clip(lower_bound=STRONG))
        # The NER model is unreliable on one-word short names, and labels unknown words as people.
        .when(pl.col("words") <= 1, person | (_GROUP != _KEY))
        .then(weight // 4 + 1)
        .otherwise(weight)
    )
