"""Cross-document entity resolution for organizations, places and all else but people.

Equal names form one group, with two kinds of exception:

- An acronym or a short name joins its long form, if other articles define it or the context
  supports it (`_LongForms`).
- Different things with one name are kept apart, if there is strong evidence: a town and its team, a
  place and a company, or towns in two states (`_places_and_organizations`,
  `_towns_in_states`).
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from statistics import median_low

import polars as pl

from kg_build.memo import Memo
from kg_build.mentions import english
from kg_build.mentions.gazetteers import CITIES, Place, place_named
from kg_build.mentions.senses import conflict, sense_in_name
from kg_build.mentions.spellings import is_common
from kg_build.resolution.cluster_table import ClusterTable
from kg_build.resolution.clusters import MentionCluster, clusters_by_key, read_cluster
from kg_build.resolution.context import (
    ENOUGH_NAMES,
    SAME_TOPIC,
    CandidateEntity,
    ContextIndex,
    Disambiguator,
)
from kg_build.resolution.names import (
    blocking_key,
    clippings,
    core_words,
    initials,
    is_acronym,
    is_pairing,
)
from kg_build.resolution.units import Unit, UnitResolver
from kg_build.resolution.within_document import only_trade_words

# The odds that a short name means none of its candidate long forms: for an acronym that some
# article defines, for a short name that some article explains, and for a name that none explains.
DEFINED_ACRONYM, SHORT_NAME, UNATTESTED = 0.02, 1.0, 3.0
# If this share of the evidence is for one long form, the undecided clusters take it too.
MIN_AGREEMENT = 0.8
# Articles seldom define EU and UN, and the NER model takes WHO for a pronoun.
WELL_KNOWN = {"eu": "europeanunion", "un": "unitednations", "who": "worldhealthorganization"}
# An undefined acronym with fewer letters needs support from the context, in a sample of its
# articles.
DISTINCTIVE_LETTERS = 4
SAMPLE_ARTICLES = 20
# A long form that this many articles give for a short name is its usual meaning.
ESTABLISHED = 2
# These never join a long form. Each country has its Parliament, each year has its Oscars, and a
# city is not its airport.
_NEVER_SHORT = english.GENERIC | english.ORGANIZATION_HEADS | english.EVENTS | CITIES


def group_other_entities(table: ClusterTable, resolver: UnitResolver) -> None:
    """Set the group of each cluster that has none, and no `short_for`."""
    key, group = pl.col("key"), pl.col("group")
    rows = table.live("row", where=group == "")["row"]
    _reject_contradicted_short_names(table, rows, resolver.memo)
    clusters = table.rows[rows]
    unexplained = clusters.filter(pl.col("long").is_null())
    table.update(_places_and_organizations(unexplained, resolver.context))
    towns = unexplained.select("row", "state", unit="key").filter(
        pl.col("state").any().over("unit")
    )
    table.update(resolver.decide("towns", towns, _towns_in_states))
    table.update(resolver.decide("long_forms", _with_long_forms(table, clusters, resolver), _meant))

    # A long form may itself be short for a third name. Follow that link too.
    grouped = table.rows.select("row", "key", "group")[unexplained["row"]]
    long_forms = (
        grouped.filter(group != key)
        .join(clusters.select(group=key), on="group", how="semi", maintain_order="left")
        .join(grouped.filter(group == key), on="key", how="anti", maintain_order="left")
        .unique("key", keep="last")
        .select(group=key, further=group)
    )
    table.update(grouped.join(long_forms, on="group").select("row", group="further"))


def _reject_contradicted_short_names(table: ClusterTable, rows: pl.Series, memo: Memo) -> None:
    """Clear `short_for` where other articles contradict it.

    `Sony` is not short for `Sony Music` in one article if it stands alone in many others.
    """
    clusters = table.rows.select("row", "key", "name", "evidence", "long")[rows]
    shorts = clusters.drop_nulls("long")
    longs = table.rows.select(long_key="key", long_name="name")[shorts["long"]]
    shorts = shorts.hstack(longs)
    spelled = shorts.select("key", "name", "evidence", "long_name")
    sizes = clusters.group_by("key").len()
    rejected = (
        shorts.with_columns(doubtful=memo.map("short_names", spelled, _is_doubtful, pl.Boolean))
        .drop_nulls("doubtful")
        .join(sizes, on="key")
        .join(sizes.select(long_key="key", long_len="len"), on="long_key", how="left")
        .with_columns(alone=pl.col("len") - pl.len().over("key"))
        .filter("doubtful", pl.col("alone") >= pl.max_horizontal(2, "long_len"))
    )
    table.update(rejected.select("row", long=pl.lit(None, pl.UInt32)))


def _is_doubtful(key: str, name: str, evidence: str, long_name: str) -> bool | None:
    """Whether other articles can contradict a short name. None if it is hardly another name."""
    short, long = (read_cluster("", key, each, evidence) for each in (name, long_name))
    if only_trade_words(long, short):
        return None
    ordinary = all(map(is_common, short.words)) and short.type != "Place"
    # It follows `the` and is not the long name's first words: the Yankees, the Fed.
    nickname = short.definite and long.words[: len(short.words)] != short.words
    return not (key in initials(long_name) or ordinary or nickname)


def _with_long_forms(
    table: ClusterTable, clusters: pl.DataFrame, resolver: UnitResolver
) -> pl.DataFrame:
    """A unit for each key that may be a short name, with the clusters of its long forms."""
    rows = clusters.select("row", "key")
    shorts = clusters.drop_nulls("long")
    attested = shorts.select("key", long=table.rows["key"][shorts["long"]])
    attested = attested.join(rows.select(long="key"), on="long", how="semi")
    names = clusters.filter(pl.col("words") > 1, type="Organization").select("name", long="key")
    names = names.unique()
    keys = resolver.memo.map("short_forms", names.select("name"), _short_forms, pl.List(pl.String))
    possible = names.select(key=keys, long="long").explode("key").join(attested, "key", "anti")
    known = pl.DataFrame({"key": list(WELL_KNOWN), "long": list(WELL_KNOWN.values())})
    asking = clusters.filter(pl.col("long").is_null(), place=False, state=False).select("key")
    pairs = (
        pl.concat([attested, possible, known])
        .join(asking, on="key", how="semi")
        .filter(~pl.col("key").is_in(list(_NEVER_SHORT)))
        .unique()
    )
    own = rows.join(pairs, on="key", how="semi").select("row", unit="key", own=True)
    others = pairs.filter(pl.col("key") != pl.col("long")).join(
        rows.rename({"key": "long"}), "long"
    )
    return pl.concat([own, others.select("row", unit="key", own=False)])


def _short_forms(name: str) -> list[str]:
    """The keys that `_LongForms._possible` may take for short forms of a name."""
    acronyms = (letters for letters in initials(name) if len(letters) > 2)
    return list({*acronyms, *_shortenings(name), *clippings(name)})


def _meant(unit: Unit) -> Iterable[tuple[MentionCluster, str]]:
    long_forms = _LongForms(clusters_by_key([*unit.own, *unit.others]), unit.context)
    unexplained = [c for c in unit.own if not (c.short_for or c.place or c.state)]
    return long_forms.meant_by(unit.own[0].key, unexplained).items()


class _LongForms:
    """The long forms that each short name may stand for, among these clusters."""

    def __init__(self, by_key: dict[str, list[MentionCluster]], context: ContextIndex) -> None:
        self.by_key, self.context = by_key, context
        # By the key of a short name: the long forms that articles give for it, the names that have
        # it as their initials, and the names that can be shortened to it.
        self.attested: dict[str, list[str]] = defaultdict(list)
        self.spelled: dict[str, set[str]] = defaultdict(set)
        self.shortened: dict[str, set[str]] = defaultdict(set)
        for key, members in by_key.items():
            for cluster in members:
                if cluster.short_for and cluster.short_for.key in by_key:
                    self.attested[key].append(cluster.short_for.key)
            organizations = [c for c in members if c.type == "Organization"]
            for name in {c.name for c in organizations if len(c.words) > 1}:
                for letters in initials(name):
                    self.spelled[letters].add(key)
                for short in {*_shortenings(name), *clippings(name)}:
                    self.shortened[short].add(key)

    def meant_by(self, key: str, clusters: list[MentionCluster]) -> dict[MentionCluster, str]:
        """The key of the long form for each of these clusters, where one can be chosen.

        The clusters have the same key, and their own articles do not give a long form.
        """
        clusters = [c for c in clusters if c.type not in ("Place", "Concept") or not c.strong_types]
        if not clusters or key in _NEVER_SHORT:
            return {}
        acronym = any(map(is_acronym, {cluster.name for cluster in clusters}))
        ordinary = not acronym and all(map(is_common, clusters[0].words))
        votes = Counter(self.attested.get(key, ()))
        if acronym and key in WELL_KNOWN:
            votes[WELL_KNOWN[key]] += 1
        if ordinary and votes.total() < 2:
            return {}
        if votes:
            keys, nil_odds = set(votes), DEFINED_ACRONYM if acronym else SHORT_NAME
        else:
            keys, nil_odds = self._possible(key, clusters, acronym), UNATTESTED
        if not keys:
            return {}
        known = {k: self.by_key[k] for k in keys if k in self.by_key}
        disambiguator = Disambiguator(known, self.context)
        # A name in common use is either defined in several articles or too well known to define.
        usual = {k for k in votes if votes[k] >= ESTABLISHED or k == WELL_KNOWN.get(key)}
        supported = {
            long: self._supported(clusters, long, candidate, long in usual)
            for long, candidate in disambiguator.candidates.items()
        }
        chosen = {}
        for cluster in clusters:
            if meant := disambiguator.choose(cluster, nil_odds, lambda c, k, _: c in supported[k]):
                chosen[cluster] = meant
        # A name seldom has two meanings. So if the evidence agrees, undecided clusters follow it.
        votes.update([] if ordinary else chosen.values())
        if not votes:
            return {}
        long = max(sorted(votes), key=votes.__getitem__)
        if votes[long] < MIN_AGREEMENT * votes.total():
            return chosen
        if votes[long] * 3 < len(clusters) or long not in self.by_key:
            return {}
        return dict.fromkeys(supported.get(long, ()), long) | chosen

    def _supported(
        self, clusters: list[MentionCluster], long: str, candidate: CandidateEntity, usual: bool
    ) -> set[MentionCluster]:
        """The clusters of a short name whose articles allow it to mean this long form."""
        known = self.by_key[long]
        sense = sense_in_name(known[0].words) or next((c.sense for c in known if c.sense), None)
        allowed = [cluster for cluster in clusters if not conflict(cluster.sense, sense)]
        # Only an acronym or a single word is likely to be something else's name too.
        if len(clusters[0].words) > 1 or only_trade_words(known[0], clusters[0]):
            return set(allowed)
        # If any article shows another meaning, every article needs support from its context.
        ambiguous = len(allowed) < len(clusters)
        if usual and not ambiguous:
            return set(allowed)
        found = set()
        for cluster in allowed:
            other_names = self.context.other_names(cluster)
            if ambiguous:
                fits = candidate.likelihood_ratio(other_names) >= SAME_TOPIC
            else:
                # "The FTC" assumes that readers know it, so it is the one in the article's country.
                local = cluster.definite and not candidate.is_abroad(other_names)
                fits = local or len(other_names) < ENOUGH_NAMES or candidate.shares(other_names)
            if fits or (sense and cluster.sense == sense):
                found.add(cluster)
        return found

    def _possible(self, key: str, clusters: list[MentionCluster], acronym: bool) -> set[str]:
        """The long forms whose spelling fits a short name that no article defines."""
        spelled = self.spelled.get(key, set()) if acronym and len(key) > 2 else set()
        if spelled and len(key) < DISTINCTIVE_LETTERS:
            # So few letters match many names by chance. Most articles must share other names too.
            step = len(clusters) // SAMPLE_ARTICLES + 1
            sample = [self.context.other_names(cluster) for cluster in clusters[::step]]
            candidates = ((k, CandidateEntity(self.by_key[k], self.context)) for k in spelled)
            fits = {k: median_low(map(found.likelihood_ratio, sample)) for k, found in candidates}
            spelled = {k for k in spelled if fits[k] >= SAME_TOPIC}
        return spelled | self.shortened.get(key, set())


def _shortenings(name: str) -> Iterator[str]:
    """The keys of an organization's name without `Holdings`, or of a team's without its town."""
    words = core_words(name)
    for size in range(len(words) - 1, 0, -1):
        if words[size] not in english.TRADE_WORDS:
            break
        yield "".join(words[:size])
    is_plural = words[-1].endswith("s") and not place_named(words[-1].title())
    if is_plural and "of" not in words and not is_pairing(name):
        yield words[-1]


def _places_and_organizations(clusters: pl.DataFrame, context: ContextIndex) -> pl.DataFrame:
    """Each `row` with its `group`: its key, unless strong evidence shows a place and a namesake."""
    key, team, typed_place = pl.col("key"), pl.col("team"), pl.col("type") == "Place"
    place = pl.col("place") | pl.col("state") | (typed_place & pl.col("any_strong"))
    organization = team | pl.col("legal_form")
    with_teams = context.articles.filter(pl.col("teams") > 0)["article_id"]
    playing = team.any().over(key) & pl.col("article_id").is_in(with_teams.implode())
    apart = (
        pl.when(pl.col("place").any().over(key))
        .then(organization)
        .otherwise(place.any().over(key) & ~place & (~typed_place | playing))
    )
    both = clusters.join(clusters.filter(organization).select(key), on="key", how="semi")
    parted = both.filter(apart).select("row", group=key + "|organization")
    return pl.concat([clusters.select("row", group=key).join(parted, "row", "anti"), parted])


def _towns_in_states(unit: Unit) -> Iterator[tuple[MentionCluster, str]]:
    """The groups of the towns with one key that are not in its usual state."""
    context = unit.context
    states = Counter(c.state for c in unit.own if c.state)
    towns = [c for c in unit.own if c.group == c.key]
    home = _usual_state([c for c in towns if not c.state], states, context)
    for town in towns:
        named = [s for s in states if blocking_key(s.name) in context.names(town.article)]
        state = town.state or (named[0] if len(named) == 1 and town.type == "Place" else home)
        if state and state != home:
            yield town, f"{town.key}|{state.name}"


def _usual_state(
    towns: list[MentionCluster], states: Counter[Place], context: ContextIndex
) -> Place | None:
    """The state that a town is in when none is given. None for Paris, despite Paris, Texas."""
    other_names = Counter(
        key for town in towns for key in context.other_names(town) & context.places
    )
    state = max(states, key=lambda s: (other_names[blocking_key(s.name)], states[s], s.name))
    country = blocking_key(state.country or "")
    abroad = max((other_names[key] for key in context.countries - {country}), default=0)
    if abroad > other_names[blocking_key(state.name)] + other_names[country]:
        return None
    return state
