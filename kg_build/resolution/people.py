"""Aligning people across articles. A surname alone is never enough."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache, partial

from kg_build.mentions.gazetteers import full_form
from kg_build.resolution.clusters import MentionCluster
from kg_build.resolution.context import LINKED, Candidate, Choice, Context
from kg_build.resolution.names import PersonName, may_be_one, person_name

# The odds that a bare surname means someone whose full name no article gives, for each bearer.
STRANGER = 3.0
# Headlines and abstracts use the surnames of those who are in the news.
STRANGER_IN_HEADLINE = 0.3
MOST_VARIANTS = 30
# Someone named in full in this many articles may be named by surname alone in another.
FAMOUS = 20


def group_full_names(
    referents: list[MentionCluster], context: Context
) -> dict[MentionCluster, str]:
    """One group for each full name, and one for the variants that can only be the same person."""
    blocks: dict[tuple[str, ...], dict[str, list[MentionCluster]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for referent in referents:
        name = referent.person
        block = full_form(name.given[0]), name.surname, name.generation
        blocks[block][referent.key].append(referent)
    groups = {}
    for variants in blocks.values():
        usual = _usual_variants(variants, context) if 1 < len(variants) <= MOST_VARIANTS else {}
        for key, members in variants.items():
            groups.update(dict.fromkeys(members, usual.get(key, key)))
    return groups


def _usual_variants(variants: dict[str, list[MentionCluster]], context: Context) -> dict[str, str]:
    """Send `Ada M. Quill` to `Ada Quill`, unless there is an `Ada K. Quill` too."""
    chosen: dict[str, str] = {}
    ranked = sorted(variants, key=lambda key: (-len(variants[key]), key))
    names = {key: variants[key][0].person for key in ranked}
    candidate = cache(lambda key: Candidate(variants[key], context))
    for key in ranked:
        chosen[key] = key
        for usual in dict.fromkeys(chosen.values()):
            members = [names[other] for other in chosen if chosen[other] == usual]
            if usual == key or not all(may_be_one(names[key], member) for member in members):
                continue
            rivals = [
                n
                for n in names.values()
                if may_be_one(n, names[key]) != may_be_one(n, names[usual])
            ]
            plain = names[key].given[0] == names[usual].given[0] and not rivals
            plain = plain and not any(map(_has_middle_name, (names[key], names[usual])))
            fits = (candidate(usual).fit(context.beside(referent)) for referent in variants[key])
            if plain or any(fit >= LINKED for fit in fits):
                chosen[key] = usual
                break
    return chosen


class Bearers:
    """The people of the archive, by surname."""

    def __init__(self, groups: Iterable[tuple[MentionCluster, str]], context: Context) -> None:
        self.context = context
        self.members: dict[str, dict[str, list[MentionCluster]]] = defaultdict(
            lambda: defaultdict(list)
        )
        self.genders: dict[str, Counter[str]] = defaultdict(Counter)
        self.called: Counter[str] = Counter()
        """In how many articles a full name is followed by each surname alone."""
        for referent, group in groups:
            name = known_name(referent)
            if referent.shortened:
                self.called[name.surname + name.generation] += 1
            self.members[name.surname + name.generation][group].append(referent)
            if referent.gender:
                self.genders[group][referent.gender] += 1

    def group_bare(
        self, surname: str, referents: list[MentionCluster]
    ) -> dict[MentionCluster, str]:
        """Group the referents that are this name and no more."""
        bearers = self.members.get(surname, {})
        candidates = {group: Candidate(members, self.context) for group, members in bearers.items()}
        choice = Choice(candidates)
        groups, left = {}, []
        for referent in referents:
            stranger = STRANGER if referent.in_body or referent.gender else STRANGER_IN_HEADLINE
            allowed = partial(self._may_be, referent, candidates)
            beside = self.context.beside(referent)
            if group := choice.of(beside, stranger * len(candidates), allowed):
                groups[referent] = group
            else:
                left.append(referent)
        # With no bearer and no title it is a name like Madonna's, or was never a person's.
        if not bearers:
            groups.update({r: r.key for r in left if r.gender is None})
        return groups | self._by_company([r for r in left if r not in groups])

    def _may_be(
        self, referent: MentionCluster, candidates: dict[str, Candidate], group: str, fit: float
    ) -> bool:
        genders, candidate = self.genders.get(group), candidates[group]
        if referent.gender and genders and not genders[referent.gender]:
            return False
        if not referent.in_body:
            return True
        # Fame alone will do only if nothing in the article speaks against it.
        return fit > 1 or (fit == 1 and len(candidate.articles) >= FAMOUS)

    def _by_company(self, referents: list[MentionCluster]) -> dict[MentionCluster, str]:
        """Join those whose articles share a name that is rare elsewhere. The rest stay alone."""
        context = self.context
        beside = {r: context.beside(r) - context.places for r in referents}
        shared = Counter(key for keys in beside.values() for key in keys)
        groups = {}
        for referent, keys in beside.items():
            ties = [
                key for key in keys if shared[key] > 1 and shared[key] * 10 >= context.articles[key]
            ]
            tie = max(ties, key=lambda key: (shared[key], key), default=None)
            where = f"with {tie}" if tie else f"in {referent.article}"
            groups[referent] = f"{referent.key}|{referent.gender or ''}|{where}"
        return groups


def _has_middle_name(name: PersonName) -> bool:
    return any(len(word) > 1 for word in name.given[1:])


def known_name(referent: MentionCluster) -> PersonName:
    """A person's name, completed by the publisher's label where the article gives one word."""
    if referent.label and not referent.person.given:
        labelled = person_name(referent.label.partition(" (")[0])
        if labelled.surname == referent.person.surname:
            return labelled
    return referent.person
