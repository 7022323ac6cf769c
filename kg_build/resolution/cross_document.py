"""MERGED: write one docstring.

From a table of mentions to groups of them, whatever the order of its rows.

Alignment across articles. Names are compared only within blocks, so the cost is about linear.

Giving one key to the forms of a name that only the whole archive shows to be forms of it.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from sys import intern

import polars as pl

from kg_build.mentions import english
from kg_build.mentions.gazetteers import is_given_name, known_place, place_named
from kg_build.resolution.clusters import ClusterReader, MentionCluster
from kg_build.resolution.context import Context
from kg_build.resolution.memory import bulk_allocation
from kg_build.resolution.names import blocking_key, has_legal_form
from kg_build.resolution.other_entities import group_things
from kg_build.resolution.people import Bearers, group_full_names, known_name
from kg_build.resolution.type_votes import FIRM, UNSURE

# `head` is the fullest name that the mention's own article has for it; `vote` and `weight` are
# what that article says of its type.
GROUP_COLUMNS = pl.Schema(
    {"group": pl.String(), "head": pl.String(), "vote": pl.String(), "weight": pl.Int64()}
)


def group_clusters(noted: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """GROUPS for each table of `article_id` and NOTES. A later table has greater ids."""
    with bulk_allocation():
        parts = list(map(ClusterReader().read, noted))
        group_referents([referent for referents, _ in parts for referent in referents])
        while parts:
            yield _groups(*parts.pop(0))


def _groups(referents: list[MentionCluster], of_mentions: pl.Series) -> pl.DataFrame:
    heads = [r.short_for if r.short_for and r.short_for.group == r.group else r for r in referents]
    columns = [
        [referent.group for referent in referents],
        [f"{h.name} (team)" if h.team and place_named(h.name) else h.name for h in heads],
        [head.type for head in heads],
        list(map(_weight, heads)),
    ]
    return pl.DataFrame(columns, schema=GROUP_COLUMNS, orient="col")[of_mentions]


def _weight(referent: MentionCluster) -> int:
    """What each of its mentions counts for, as evidence of its type."""
    weight = referent.votes[referent.type] // referent.size or 1
    if referent.type in referent.firm:
        # "Gas firm Norvik" speaks for every Norvik in its article.
        return max(weight, FIRM)
    if len(referent.words) > 1:
        return weight
    # The recogniser knows little of a word that is short for a name, and guesses that any word
    # that it does not know is a person.
    doubtful = referent.type == "Person" or referent.group != referent.key
    return weight // 4 + 1 if doubtful else weight


# The share of a group's annotations that must agree before its other mentions follow them.
AGREED = 2 / 3
# One article's firm evidence that a word is a surname settles it for this many others.
FEW = 3
# A word that this many articles never treat as a person's name is not one: Twitter.
MANY = 8


def group_referents(referents: list[MentionCluster]) -> None:
    """Set the group of every referent. They come sorted by article and turn."""
    join_variants(referents)
    context = Context(referents)
    _group_people(referents, context)
    group_things([referent for referent in referents if not referent.group], context)
    for referent in referents:
        if not referent.group:
            referent.group = _long_form_group(referent)
    agreed = _agreed_qids((r.group, r.qid) for r in referents if r.qid)
    for referent in referents:
        referent.group = referent.qid or agreed.get(referent.group, referent.group)


def _group_people(referents: list[MentionCluster], context: Context) -> None:
    by_key: dict[str, list[MentionCluster]] = defaultdict(list)
    for referent in referents:
        by_key[referent.key].append(referent)

    full = group_full_names([r for same in by_key.values() for r in _full_names(same)], context)
    shared = {key for key in set(full.values()) if _names_a_company_too(by_key[key])}
    for referent, group in full.items():
        referent.group = f"{group}|person" if group in shared else group
    labelled = (r for r in referents if r.qid and r.type == "Person" and known_name(r).given)
    agreed = _agreed_qids((r.group, r.qid) for r in full if r.qid)
    named = chain(full, (r for r in labelled if not r.group))
    bearers = Bearers(((r, r.qid or agreed.get(r.group, r.group)) for r in named), context)

    bare: dict[str, list[MentionCluster]] = defaultdict(list)
    for members in by_key.values():
        if _is_never_treated_as_a_person(members, bearers):
            for referent in (r for r in members if "Person" in r.votes):
                others = {kind: n for kind, n in referent.votes.items() if kind != "Person"}
                referent.weigh(others or {"Organization": UNSURE}, referent.firm)
        for referent in _bare_people([r for r in members if not r.group], bearers):
            bare[referent.person.surname + referent.person.generation].append(referent)
            if referent.person.surname in bearers.members:
                referent.weigh({"Person": referent.votes[referent.type]}, referent.firm)
    for surname, members in bare.items():
        for referent, group in bearers.group_bare(surname, members).items():
            referent.group = group


def _full_names(members: list[MentionCluster]) -> list[MentionCluster]:
    """Of the referents with one key, those that are a person's full name."""
    full = [referent for referent in members if referent.person.given]
    if not full:
        return []
    if _names_a_company_too(members):
        return list(filter(_is_the_founder, full))
    if 2 * sum(r.votes.get("Person", 0) for r in full) < sum(sum(r.votes.values()) for r in full):
        return []
    return [referent for referent in full if not referent.place]


def _names_a_company_too(members: list[MentionCluster]) -> bool:
    """Whether there is firm evidence of both Ralph Lauren and Ralph Lauren Corp."""
    return any(r.firm == ("Person",) and r.person.given for r in members) and any(
        r.type == "Organization" and has_legal_form(r.name) for r in members
    )


def _is_the_founder(referent: MentionCluster) -> bool:
    return referent.type == "Person" and (bool(referent.firm) or is_given_name(referent.words[0]))


def _is_never_treated_as_a_person(members: list[MentionCluster], bearers: Bearers) -> bool:
    """Whether only the recogniser takes an English word for a person, though bodies often use it.

    A headline has no room for the title, first name or pronoun that would show one.
    """
    if len(members) < MANY:
        return False
    key, bodies = members[0].key, sum(r.in_body and r.language == "en" for r in members)
    if bodies < MANY or is_given_name(key) or key in english.ROYAL_TITLES:
        return False
    if any(len(r.words) > 1 or r.label or "Person" in r.firm for r in members):
        return False
    # A stray "Bronx Instagram" makes no surname of it.
    in_full = sum(map(len, bearers.members.get(key, {}).values()))
    return not bearers.called[key] and in_full * 2 * MANY <= bodies


def _bare_people(members: list[MentionCluster], bearers: Bearers) -> list[MentionCluster]:
    """Of the referents with one key, those that are one word of a person's name.

    The recogniser's guess counts for little against what all the articles say of the word.
    """
    members = [r for r in members if not r.person.given and not r.person.rank and not r.place]
    if not members:
        return []
    surname = members[0].person.surname
    firm = sum(r.firm == ("Person",) for r in members) + bearers.called[surname]
    against = sum(bool(r.short_for or (r.firm and "Person" not in r.firm)) for r in members)
    against += sum(r.definite and not r.firm for r in members) // 2
    guessed = sum(r.type == "Person" for r in members)
    share = (guessed + 2 * firm) / (len(members) + 2 * (firm + against))
    shown = firm > 3 * against + (len(members) > FEW)
    unopposed = not against and guessed > 1 and share >= 0.3
    proven = surname in bearers.members and (shown or unopposed)

    def is_person(referent: MentionCluster) -> bool:
        if referent.short_for or referent.firm:
            return referent.type == "Person" and not referent.short_for
        likely = share > (0.5 if referent.type == "Person" else 0.65)
        return (proven or likely) and not referent.definite

    return list(filter(is_person, members))


def _long_form_group(referent: MentionCluster) -> str:
    """The group at the end of a chain of short names."""
    seen = {referent}
    while not referent.group and referent.short_for and referent.short_for not in seen:
        referent = referent.short_for
        seen.add(referent)
    return referent.qid or referent.group or min(r.key for r in seen)


def _agreed_qids(annotations: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Of pairs of a group and a publisher's qid, the qids that a group's other mentions follow."""
    counts, totals = Counter(annotations), Counter[str]()
    for (group, _), count in counts.items():
        totals[group] += count
    return {group: qid for (group, qid), n in counts.items() if n >= AGREED * totals[group]}


BARE_GENITIVE = frozenset({"da", "de", "nb", "nl", "nn", "no", "sv"})
# A name has no `'s` of its own if more than this many articles leave it out for each that shows it.
MOSTLY_BARE = 5


def join_variants(referents: list[MentionCluster]) -> None:
    _join_genitives(referents)
    _join_names_with_s(referents)
    _join_plurals(referents)
    _join_national_bodies(referents)


def _join_genitives(referents: list[MentionCluster]) -> None:
    """`Danmarks` is `Danmark`, in a language that writes no apostrophe."""
    speakers = [referent for referent in referents if referent.language in BARE_GENITIVE]
    keys = {referent.key for referent in speakers}
    for referent in speakers:
        if len(referent.key) > 4 and referent.name.endswith("s") and referent.key[:-1] in keys:
            referent.rename(intern(referent.name[:-1].rstrip("'’")))
            referent.key = intern(referent.key[:-1])


def _join_names_with_s(referents: list[MentionCluster]) -> None:
    """Once an article shows that the name is McDonald's, so is the one in "McDonald's sales".

    A name that is far more often written without `'s` has none, whatever one sentence suggested.
    """
    with_s = [referent for referent in referents if referent.name.endswith("'s")]
    shown = Counter(referent.key[:-1] for referent in with_s)
    without = [referent for referent in referents if referent.key in shown]
    bare = Counter(referent.key for referent in without if not referent.possessive)
    kept = {key for key, count in shown.items() if bare[key] <= MOSTLY_BARE * count}
    for referent in with_s:
        if referent.key[:-1] not in kept:
            referent.rename(intern(referent.name[:-2]))
            referent.key = intern(referent.key[:-1])
            referent.weigh({"Concept": UNSURE}, ())
    for referent in without:
        someone_else = "Person" in referent.firm or referent.short_for or referent.place
        if referent.key in kept and referent.possessive and not someone_else:
            referent.rename(intern(f"{referent.name}'s"))
            referent.key = intern(f"{referent.key}s")
            if referent.type == "Person":
                referent.weigh({"Organization": UNSURE}, ("Organization",))


def _join_plurals(referents: list[MentionCluster]) -> None:
    """A Tory is one of the Tories, whatever the recogniser made of either in some article."""
    keys = {referent.key for referent in referents}
    singular = {
        key: one
        for key in keys
        if (one := key[:-3] + "y" if key.endswith("ies") else key.removesuffix("s")) != key
        and one in keys
    }
    paired = {*singular, *singular.values()}
    referents = [referent for referent in referents if referent.key in paired]
    collective, every = Counter[str](), Counter[str]()
    for referent in referents:
        votes = referent.votes
        collective[referent.key] += votes.get("Group", 0) + votes.get("Event", 0)
        every[referent.key] += sum(votes.values())
    for referent in referents:
        if (key := referent.key) in singular and not referent.place:
            one = singular[key]
            if 3 * (collective[key] + collective[one]) >= every[key] + every[one]:
                referent.key = one


def _join_national_bodies(referents: list[MentionCluster]) -> None:
    """The US Federal Reserve is the Federal Reserve, as long as no other country has one."""
    keys = {referent.key for referent in referents}
    national: dict[str, dict[str, list[MentionCluster]]] = defaultdict(lambda: defaultdict(list))
    for referent in referents:
        if referent.type == "Organization" and len(referent.words) > 2:
            first, _, rest = referent.name.partition(" ")
            place = known_place(first)
            if place and place.country == place.name and blocking_key(rest) in keys:
                national[blocking_key(rest)][place.name].append(referent)
    for key, by_country in national.items():
        if len(by_country) == 1:
            for referent in next(iter(by_country.values())):
                # "British" may be part of the name itself; "UK" and "US" are the writer's.
                if referent.name.split()[0].isupper():
                    referent.key = key
