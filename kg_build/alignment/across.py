"""Alignment across articles. Names are compared only within blocks, so the cost is about linear."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import chain

from kg_build.alignment.context import Context
from kg_build.alignment.names import has_legal_form
from kg_build.alignment.people import Bearers, group_full_names, known_name
from kg_build.alignment.referents import Referent
from kg_build.alignment.things import group_things
from kg_build.alignment.variants import join_variants
from kg_build.alignment.votes import UNSURE
from kg_build.mentions import english
from kg_build.mentions.people import is_given_name

# The share of a group's annotations that must agree before its other mentions follow them.
AGREED = 2 / 3
# One article's firm evidence that a word is a surname settles it for this many others.
FEW = 3
# A word that this many articles never treat as a person's name is not one: Twitter.
MANY = 8


def group_referents(referents: list[Referent]) -> None:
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


def _group_people(referents: list[Referent], context: Context) -> None:
    by_key: dict[str, list[Referent]] = defaultdict(list)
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

    bare: dict[str, list[Referent]] = defaultdict(list)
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


def _full_names(members: list[Referent]) -> list[Referent]:
    """Of the referents with one key, those that are a person's full name."""
    full = [referent for referent in members if referent.person.given]
    if not full:
        return []
    if _names_a_company_too(members):
        return list(filter(_is_the_founder, full))
    if 2 * sum(r.votes.get("Person", 0) for r in full) < sum(sum(r.votes.values()) for r in full):
        return []
    return [referent for referent in full if not referent.place]


def _names_a_company_too(members: list[Referent]) -> bool:
    """Whether there is firm evidence of both Ralph Lauren and Ralph Lauren Corp."""
    return any(r.firm == ("Person",) and r.person.given for r in members) and any(
        r.type == "Organization" and has_legal_form(r.name) for r in members
    )


def _is_the_founder(referent: Referent) -> bool:
    return referent.type == "Person" and (bool(referent.firm) or is_given_name(referent.words[0]))


def _is_never_treated_as_a_person(members: list[Referent], bearers: Bearers) -> bool:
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


def _bare_people(members: list[Referent], bearers: Bearers) -> list[Referent]:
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

    def is_person(referent: Referent) -> bool:
        if referent.short_for or referent.firm:
            return referent.type == "Person" and not referent.short_for
        likely = share > (0.5 if referent.type == "Person" else 0.65)
        return (proven or likely) and not referent.definite

    return list(filter(is_person, members))


def _long_form_group(referent: Referent) -> str:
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
