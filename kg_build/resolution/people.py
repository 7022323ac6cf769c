"""Cross-document entity resolution for people.

1. Equal full names join (`_group_full_names`). A variant with a middle initial joins too. `Bill`
   joins `William`, and `A Quill` joins `Ada Quill`, only if their articles share other names.
2. `_bare_people` decides which one-word names are people at all.
3. A one-word name that its own article did not explain joins a person with that surname only if
   there is evidence: shared names, or the person's fame (`_SurnameIndex.group_bare`).

`namesakes` then separates people with the same name.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain

import polars as pl

from kg_build.mentions.gazetteers import full_form, is_given_name
from kg_build.resolution.cluster_table import ClusterTable
from kg_build.resolution.clusters import MentionCluster, agreed_qids, clusters_by_key, evidence_of
from kg_build.resolution.context import SAME_TOPIC, CandidateEntity, ContextIndex, Disambiguator
from kg_build.resolution.names import PersonName, has_legal_form, may_be_one, person_name
from kg_build.resolution.units import Unit, UnitResolver, connected_components

# The odds that a surname alone means someone whom no article names in full. They are multiplied by
# the number of known people with that surname.
NIL_ODDS = 3.0
# Lower, because headlines and abstracts use the surnames of people who are in the news.
NIL_ODDS_IN_HEADLINE = 0.3
MAX_VARIANTS = 30
# The likelihood ratio that a surname in a body needs, from shared names other than countries.
MIN_SUPPORT = 2.0
# Someone named in full in this many articles may be named by surname alone in another.
FAMOUS_ARTICLES = 20

# If a word has more clusters than this, one strong vote does not prove it to be a surname.
FEW_CLUSTERS = 3


def group_people(table: ClusterTable, resolver: UnitResolver) -> None:
    """Set the group of each cluster that names a person."""
    found = resolver.decide("people", _by_surname(table), _people, ("group", "evidence"))
    table.update(found.select("row", "group"))
    table.set_evidence(found.select("row", "evidence").drop_nulls())


def _by_surname(table: ClusterTable) -> pl.DataFrame:
    """The clusters that may be people, in units that share no key, surname or Wikidata id."""
    clusters = table.live("row", "key", "surname", "qid", "given", "place", "person_votes")
    voted = clusters.filter(pl.col("person_votes") > 0).select("key").unique()
    surnames = clusters.join(voted, on="key", how="semi").select("surname").unique()
    bare = clusters.filter(given=False, place=False).join(surnames, on="surname", how="semi")
    clusters = clusters.join(pl.concat([voted, bare.select("key")]), on="key", how="semi")
    links = pl.concat(
        clusters.select("key", other=other).drop_nulls().unique() for other in ("surname", "qid")
    )
    units = links.select("key", unit=connected_components(links["key"], links["other"])).unique()
    return clusters.select("row", "key").join(units, on="key").select("row", "unit")


def _people(unit: Unit) -> Iterator[tuple[MentionCluster, str, str | None]]:
    """Each person's cluster with its group, and with its new evidence if its votes changed."""
    votes = [cluster.votes for cluster in unit.own]
    _set_groups(unit.own, unit.context)
    for cluster, before in zip(unit.own, votes, strict=True):
        if cluster.group:
            yield cluster, cluster.group, None if cluster.votes == before else evidence_of(cluster)


def _set_groups(clusters: list[MentionCluster], context: ContextIndex) -> None:
    by_key = clusters_by_key(clusters)
    full = _group_full_names([c for same in by_key.values() for c in _full_names(same)], context)
    shared = {key for key in set(full.values()) if _names_a_company_too(by_key[key])}
    for cluster, group in full.items():
        cluster.group = f"{group}|person" if group in shared else group
    labelled = (c for c in clusters if c.qid and c.type == "Person" and _known_name(c).given)
    agreed = agreed_qids((c.group, c.qid) for c in full if c.qid)
    named = chain(full, (c for c in labelled if not c.group))
    groups = ((c, c.qid or agreed.get(c.group, c.group)) for c in named)
    known_people = _SurnameIndex(groups, context)

    bare: dict[str, list[MentionCluster]] = defaultdict(list)
    for members in by_key.values():
        for cluster in _bare_people([c for c in members if not c.group], known_people):
            bare[cluster.person.surname + cluster.person.generation].append(cluster)
            if cluster.person.surname in known_people.members:
                cluster.set_votes({"Person": cluster.votes[cluster.type]}, cluster.strong_types)
    for surname, members in bare.items():
        for cluster, group in known_people.group_bare(surname, members).items():
            cluster.group = group


def _full_names(members: list[MentionCluster]) -> list[MentionCluster]:
    """The clusters that are a person's full name, among clusters with one key."""
    full = [cluster for cluster in members if cluster.person.given]
    if not full:
        return []
    if _names_a_company_too(members):
        return list(filter(_is_the_person, full))
    if 2 * sum(c.votes.get("Person", 0) for c in full) < sum(sum(c.votes.values()) for c in full):
        return []
    return [cluster for cluster in full if not cluster.place]


def _names_a_company_too(members: list[MentionCluster]) -> bool:
    """Whether one key names both a person and a company: Ralph Lauren and Ralph Lauren Corp."""
    return any(c.strong_types == ("Person",) and c.person.given for c in members) and any(
        c.type == "Organization" and has_legal_form(c.name) for c in members
    )


def _is_the_person(cluster: MentionCluster) -> bool:
    """Whether a name that a person shares with a company means the person here."""
    return cluster.type == "Person" and (
        bool(cluster.strong_types) or is_given_name(cluster.words[0])
    )


def _group_full_names(
    clusters: list[MentionCluster], context: ContextIndex
) -> dict[MentionCluster, str]:
    """One group for each full name, and one for the variants that can only be the same person."""
    blocks: dict[tuple[str, ...], list[MentionCluster]] = defaultdict(list)
    for cluster in clusters:
        name = cluster.person
        blocks[full_form(name.given[0]), name.surname, name.generation].append(cluster)
    groups = {}
    for variants in map(clusters_by_key, blocks.values()):
        usual = _usual_variants(variants, context) if 1 < len(variants) <= MAX_VARIANTS else {}
        for key, members in variants.items():
            groups.update(dict.fromkeys(members, usual.get(key, key)))
    return groups | _initials_spelled_out(groups, context)


def _initials_spelled_out(
    groups: dict[MentionCluster, str], context: ContextIndex
) -> dict[MentionCluster, str]:
    """Join `A Quill` to `Ada Quill`, if no other first name fits and the articles share names."""
    spelled: dict[tuple[str, ...], dict[str, list[MentionCluster]]] = defaultdict(dict)
    short = []
    for cluster, group in groups.items():
        name = cluster.person
        block = name.given[0][:1], name.surname, name.generation
        if len(name.given[0]) > 1:
            spelled[block].setdefault(group, []).append(cluster)
        elif len(name.given) == 1:
            short.append((cluster, block))
    candidate = cache(lambda block, group: CandidateEntity(spelled[block][group], context))
    found = {}
    for cluster, block in short:
        if len(spelled.get(block, ())) == 1:
            [group] = spelled[block]
            if candidate(block, group).likelihood_ratio(context.companions(cluster)) >= SAME_TOPIC:
                found[cluster] = group
    return found


def _usual_variants(
    variants: dict[str, list[MentionCluster]], context: ContextIndex
) -> dict[str, str]:
    """Map the key of each variant of a name to the key of the commonest compatible variant.

    `Ada M. Quill` maps to `Ada Quill`, unless there is an `Ada K. Quill` too. If the first names
    differ, a middle name is spelled out or another variant competes, the articles must also share
    other names.
    """
    chosen: dict[str, str] = {}
    ranked = sorted(variants, key=lambda key: (-len(variants[key]), key))
    names = {key: variants[key][0].person for key in ranked}
    candidate = cache(lambda key: CandidateEntity(variants[key], context))
    for key in ranked:
        chosen[key] = key
        for usual in dict.fromkeys(chosen.values()):
            members = [names[other] for other in chosen if chosen[other] == usual]
            if usual == key or not all(may_be_one(names[key], member) for member in members):
                continue
            one, other = names[key], names[usual]
            rivals = any(may_be_one(n, one) != may_be_one(n, other) for n in names.values())
            middle_names = any(len(word) > 1 for word in (*one.given[1:], *other.given[1:]))
            close_enough = one.given[0] == other.given[0] and not rivals and not middle_names
            ratios = (
                candidate(usual).likelihood_ratio(context.other_names(cluster))
                for cluster in variants[key]
            )
            if close_enough or any(ratio >= SAME_TOPIC for ratio in ratios):
                chosen[key] = usual
                break
    return chosen


def _known_name(cluster: MentionCluster) -> PersonName:
    """A person's name, completed by the publisher's label where the article gives one word."""
    if cluster.label and not cluster.person.given:
        labelled = person_name(cluster.label.partition(" (")[0])
        if labelled.surname == cluster.person.surname:
            return labelled
    return cluster.person


def _bare_people(
    members: list[MentionCluster], known_people: "_SurnameIndex"
) -> list[MentionCluster]:
    """The clusters that are a person's one-word name, among clusters with one key.

    The evidence from all articles counts for more than the NER model's label in one.
    """
    members = [c for c in members if not c.person.given and not c.person.rank and not c.place]
    if not members:
        return []
    surname = members[0].person.surname
    strong = sum(c.strong_types == ("Person",) for c in members) + known_people.used_alone[surname]
    against = sum(
        bool(c.short_for or (c.strong_types and "Person" not in c.strong_types)) for c in members
    )
    against += sum(c.definite and not c.strong_types for c in members) // 2
    guessed = sum(c.type == "Person" for c in members)
    share = (guessed + 2 * strong) / (len(members) + 2 * (strong + against))
    shown = strong > 3 * against + (len(members) > FEW_CLUSTERS)
    unopposed = not against and guessed > 1 and share >= 0.3
    proven = surname in known_people.members and (shown or unopposed)

    def is_person(cluster: MentionCluster) -> bool:
        if cluster.short_for or cluster.strong_types:
            return cluster.type == "Person" and not cluster.short_for
        likely = share > (0.5 if cluster.type == "Person" else 0.65)
        return (proven or likely) and not cluster.definite

    return list(filter(is_person, members))


class _SurnameIndex:
    """The people who are named in full in any article, by surname and then by group."""

    def __init__(self, groups: Iterable[tuple[MentionCluster, str]], context: ContextIndex) -> None:
        self.context = context
        self.members: dict[str, dict[str, list[MentionCluster]]] = defaultdict(
            lambda: defaultdict(list)
        )
        self.genders: dict[str, Counter[str]] = defaultdict(Counter)
        self.used_alone: Counter[str] = Counter()
        """For each surname, the number of articles that use it alone as well as in a full name."""
        for cluster, group in groups:
            name = _known_name(cluster)
            if cluster.shortened:
                self.used_alone[name.surname + name.generation] += 1
            self.members[name.surname + name.generation][group].append(cluster)
            if cluster.gender:
                self.genders[group][cluster.gender] += 1

    def group_bare(self, surname: str, clusters: list[MentionCluster]) -> dict[MentionCluster, str]:
        """The groups of the clusters whose whole name is this surname."""
        known_people = self.members.get(surname, {})
        disambiguator = Disambiguator(known_people, self.context)

        def may_be(cluster: MentionCluster, group: str, ratio: float) -> bool:
            """Whether the cluster's gender and context allow it to be this person."""
            genders = self.genders.get(group)
            if cluster.gender and genders and not genders[cluster.gender]:
                return False
            if not cluster.in_body:
                return True
            candidate = disambiguator.candidates[group]
            # Fame is enough only if the context is not against it.
            if len(candidate.articles) >= FAMOUS_ARTICLES:
                return ratio >= 1
            # "Mr Quill, Norvik's chairman" introduces him, so Norvik must be known for him.
            employers = set(cluster.attributes.affiliations)
            if employers and not candidate.shares(employers):
                return False
            return candidate.likelihood_ratio(self.context.companions(cluster)) >= MIN_SUPPORT

        groups, unexplained = {}, []
        for cluster in clusters:
            nil_odds = NIL_ODDS if cluster.in_body or cluster.gender else NIL_ODDS_IN_HEADLINE
            if group := disambiguator.choose(cluster, nil_odds * len(known_people), may_be):
                groups[cluster] = group
            else:
                unexplained.append(cluster)
        if known_people:
            groups |= self._known_by_one_name(clusters, groups, disambiguator)
        # If nobody has this surname and there is no title, it is a name like Madonna, or no person.
        if not known_people:
            groups.update({c: c.key for c in unexplained if c.gender is None})
        return groups | self._group_by_context([c for c in unexplained if c not in groups])

    def _known_by_one_name(
        self,
        clusters: list[MentionCluster],
        groups: dict[MentionCluster, str],
        disambiguator: Disambiguator,
    ) -> dict[MentionCluster, str]:
        """The clusters of someone whose whole name is another's surname.

        "Brazil's Ronaldo" introduces such a person. Other articles mean that person if they fit
        those articles better than they fit Cristiano Ronaldo's.
        """
        untitled = [cluster for cluster in clusters if cluster.in_body and not cluster.titled]
        introduced = [c for c in untitled if c not in groups and c.attributes.region]
        if not introduced:
            return {}
        own, found = CandidateEntity(introduced, self.context), set(introduced)
        for cluster in untitled:
            companions = self.context.companions(cluster)
            rival = disambiguator.candidates.get(groups.get(cluster, ""))
            least = max(MIN_SUPPORT, rival.likelihood_ratio(companions) if rival else 0)
            if own.likelihood_ratio(companions) > least:
                found.add(cluster)
        return {cluster: f"{cluster.key}|one name" for cluster in found}

    def _group_by_context(self, clusters: list[MentionCluster]) -> dict[MentionCluster, str]:
        """Group unexplained surnames whose articles share a rare name. The others stay apart."""
        context = self.context
        other_names = {c: context.companions(c) for c in clusters}
        shared = Counter(key for keys in other_names.values() for key in keys)
        groups = {}
        for cluster, keys in other_names.items():
            ties = [k for k in keys if shared[k] > 1 and context.is_in_at_most(k, 10 * shared[k])]
            tie = max(ties, key=lambda key: (shared[key], key), default=None)
            where = f"with {tie}" if tie else f"in {cluster.article}"
            groups[cluster] = f"{cluster.key}|{cluster.gender or ''}|{where}"
        return groups
