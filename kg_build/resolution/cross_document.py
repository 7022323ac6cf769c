"""Cross-document entity resolution: joining the clusters of all articles into groups.

A cluster's blocking key is its name without case, accents, punctuation or a legal form like Inc.
By default, clusters with the same key form one group. `_set_groups`
refines that in this order:

1. Variants of a name get one key: genitives, names that end in `'s`, plurals, and a country's
   prefix, as in `US Federal Reserve`.
2. `people` groups full names and surnames.
3. `other_entities` groups the rest, with their acronyms and short names.
4. A short name that its own article explained takes the group of its long form.
5. `aliases` joins misspellings, transliterations and nicknames.
6. `namesakes` divides the groups whose articles describe different people or things.
7. The publisher's Wikidata ids overrule all of these.

Names are compared only within blocks, so the cost is about linear. A group is identified by a
string: a key such as `norvik`, a key with a qualifier such as `portland|Maine`, or a Wikidata id.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from sys import intern

import polars as pl

from kg_build.mentions.gazetteers import known_place, place_named
from kg_build.mentions.spellings import is_common
from kg_build.resolution.aliases import join_aliases, join_listed_nicknames
from kg_build.resolution.clusters import ClusterReader, MentionCluster, agreed_qids
from kg_build.resolution.context import ContextIndex
from kg_build.resolution.memory import bulk_allocation
from kg_build.resolution.names import blocking_key
from kg_build.resolution.namesakes import separate_namesakes
from kg_build.resolution.other_entities import group_other_entities
from kg_build.resolution.people import group_people
from kg_build.resolution.type_votes import STRONG, UNSURE

# One row for each mention. `head` is the fullest name that its own article has for the thing.
# `vote` and `weight` are that article's evidence for the type.
GROUP_COLUMNS = pl.Schema(
    {"group": pl.String(), "head": pl.String(), "vote": pl.String(), "weight": pl.Int64()}
)

# The languages whose genitive `s` has no apostrophe.
BARE_GENITIVE = frozenset({"da", "de", "nb", "nl", "nn", "no", "sv"})
# A name loses its `'s` if it is written without one more than this many times as often.
MOSTLY_BARE = 5


def group_clusters(tables: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """GROUP_COLUMNS for each table of `article_id`, CLUSTER_COLUMNS and perhaps `year`.

    Each table's article ids must be greater than those of the table before it.
    """
    with bulk_allocation():
        parts = list(map(ClusterReader().read, tables))
        _set_groups([cluster for clusters, _ in parts for cluster in clusters])
        while parts:
            yield _groups(*parts.pop(0))


def with_years(table: pl.DataFrame, articles: pl.DataFrame) -> pl.DataFrame:
    """Add the `year` of each row's article. Ages can be compared exactly only with it."""
    years = articles.select(article_id="id", year=pl.col("published_at").dt.year())
    return table.join(years, on="article_id", how="left", maintain_order="left")


def _set_groups(clusters: list[MentionCluster]) -> None:
    """Set the group of every cluster. The clusters must be sorted by article and turn."""
    _join_genitives(clusters)
    _join_names_with_s(clusters)
    _join_plurals(clusters)
    _join_holdings(clusters)
    join_listed_nicknames(clusters)
    _join_country_prefixes(clusters)
    context = ContextIndex(clusters)
    group_people(clusters, context)
    group_other_entities([cluster for cluster in clusters if not cluster.group], context)
    for cluster in clusters:
        if not cluster.group:
            cluster.group = _long_form_group(cluster)
    join_aliases(clusters, context)
    separate_namesakes(clusters, context)
    agreed = agreed_qids(clusters)
    for cluster in clusters:
        cluster.group = cluster.qid or agreed.get(cluster.group, cluster.group)


def _join_genitives(clusters: list[MentionCluster]) -> None:
    """`Danmarks` is `Danmark`, in a language that writes no apostrophe."""
    in_language = [cluster for cluster in clusters if cluster.language in BARE_GENITIVE]
    keys = {cluster.key for cluster in in_language}
    for cluster in in_language:
        if len(cluster.key) > 4 and cluster.name.endswith("s") and cluster.key[:-1] in keys:
            cluster.rename(intern(cluster.name[:-1].rstrip("'’")))
            cluster.key = intern(cluster.key[:-1])


def _join_names_with_s(clusters: list[MentionCluster]) -> None:
    """Decide from all articles whether `'s` is part of a name.

    If one article shows that the name is McDonald's, then so is the name in "McDonald's sales"
    elsewhere. But a name that is far more often written without `'s` loses it everywhere.
    """
    with_s = [cluster for cluster in clusters if cluster.name.endswith("'s")]
    shown = Counter(cluster.key[:-1] for cluster in with_s)
    without = [cluster for cluster in clusters if cluster.key in shown]
    bare = Counter(cluster.key for cluster in without if not cluster.possessive)
    kept = {key for key, count in shown.items() if bare[key] <= MOSTLY_BARE * count}
    for cluster in with_s:
        if cluster.key[:-1] not in kept:
            cluster.rename(intern(cluster.name[:-2]))
            cluster.key = intern(cluster.key[:-1])
            cluster.set_votes({"Concept": UNSURE}, ())
    for cluster in without:
        someone_else = "Person" in cluster.strong_types or cluster.short_for or cluster.place
        if cluster.key in kept and cluster.possessive and not someone_else:
            cluster.rename(intern(f"{cluster.name}'s"))
            cluster.key = intern(f"{cluster.key}s")
            if cluster.type == "Person":
                cluster.set_votes({"Organization": UNSURE}, ("Organization",))


def _join_plurals(clusters: list[MentionCluster]) -> None:
    """Join `Tories` to `Tory`, if at least a third of their votes are for a group or an event."""
    keys = {cluster.key for cluster in clusters}
    singular = {
        key: one
        for key in keys
        if (one := key[:-3] + "y" if key.endswith("ies") else key.removesuffix("s")) != key
        and one in keys
    }
    paired = {*singular, *singular.values()}
    clusters = [cluster for cluster in clusters if cluster.key in paired]
    collective, every = Counter[str](), Counter[str]()
    for cluster in clusters:
        votes = cluster.votes
        collective[cluster.key] += votes.get("Group", 0) + votes.get("Event", 0)
        every[cluster.key] += sum(votes.values())
    for cluster in clusters:
        if (key := cluster.key) in singular and not cluster.place:
            one = singular[key]
            if 3 * (collective[key] + collective[one]) >= every[key] + every[one]:
                cluster.key = one


def _join_holdings(clusters: list[MentionCluster]) -> None:
    """The news calls Norvik Holdings and Norvik Group plain `Norvik`."""
    companies = [c for c in clusters if c.type == "Organization" and not c.team]
    keys = {cluster.key for cluster in companies}
    for cluster in companies:
        if len(cluster.words) > 1 and cluster.words[-1] in ("holding", "holdings", "group"):
            short = intern("".join(cluster.words[:-1]))
            if short in keys and not is_common(short):
                cluster.key = short


def _join_country_prefixes(clusters: list[MentionCluster]) -> None:
    """Join `US Federal Reserve` to `Federal Reserve`, unless another country has one too."""
    keys = {cluster.key for cluster in clusters}
    national: dict[str, dict[str, list[MentionCluster]]] = defaultdict(lambda: defaultdict(list))
    for cluster in clusters:
        if cluster.type == "Organization" and len(cluster.words) > 2:
            first, _, rest = cluster.name.partition(" ")
            place = known_place(first)
            if place and place.country == place.name and blocking_key(rest) in keys:
                national[blocking_key(rest)][place.name].append(cluster)
    for key, by_country in national.items():
        if len(by_country) == 1:
            for cluster in next(iter(by_country.values())):
                # "British" may be part of the name itself, but a writer adds "UK" or "US".
                if cluster.name.split()[0].isupper():
                    cluster.key = key


def _long_form_group(cluster: MentionCluster) -> str:
    """The group at the end of a chain of short names."""
    seen = {cluster}
    while not cluster.group and cluster.short_for and cluster.short_for not in seen:
        cluster = cluster.short_for
        seen.add(cluster)
    return cluster.qid or cluster.group or min(c.key for c in seen)


def _groups(clusters: list[MentionCluster], of_mentions: pl.Series) -> pl.DataFrame:
    """GROUP_COLUMNS for the mentions. `of_mentions` has the index of each mention's cluster."""
    heads = [c.short_for if c.short_for and c.short_for.group == c.group else c for c in clusters]
    columns = [
        [cluster.group for cluster in clusters],
        [f"{h.name} (team)" if h.team and place_named(h.name) else h.name for h in heads],
        [head.type for head in heads],
        list(map(_weight, heads)),
    ]
    return pl.DataFrame(columns, schema=GROUP_COLUMNS, orient="col")[of_mentions]


def _weight(cluster: MentionCluster) -> int:
    """The weight of the type vote of each mention in the cluster."""
    weight = cluster.votes[cluster.type] // cluster.size or 1
    # Vera Drake may be a film, if nothing but the name suggests a person.
    shown = cluster.titled or cluster.shortened or any(cluster.attributes)
    if cluster.type == "Person" and cluster.person.given and not shown and weight <= STRONG:
        return weight // 3 + 1
    if cluster.type in cluster.strong_types:
        # One "gas firm Norvik" is strong evidence for every Norvik in its article.
        return max(weight, STRONG)
    if len(cluster.words) > 1:
        return weight
    # The NER model is unreliable on one-word short names, and labels unknown words as people.
    doubtful = cluster.type == "Person" or cluster.group != cluster.key
    return weight // 4 + 1 if doubtful else weight
