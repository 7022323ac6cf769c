"""Aligning everything but people across articles: equal names, short names and acronyms."""

from collections import Counter, defaultdict

from kg_build.alignment.context import Candidate, Choice, Context
from kg_build.alignment.names import core_words, has_legal_form, initials, is_acronym
from kg_build.alignment.referents import Referent, key_of
from kg_build.alignment.within import only_trade_words
from kg_build.mentions import english
from kg_build.mentions.places import Place
from kg_build.mentions.spellings import is_common

# The odds that a short name means none of its known long forms, by the kind of evidence for those.
DEFINED_ACRONYM, SHORT_NAME, MATCHING_INITIALS = 0.02, 1.0, 3.0


def group_things(referents: list[Referent], context: Context) -> dict[Referent, str]:
    by_key: dict[str, list[Referent]] = defaultdict(list)
    for referent in referents:
        by_key[referent.key].append(referent)
    for members in by_key.values():
        _doubt_short_names(members, by_key)
    long_forms = _LongForms(by_key, context)
    groups: dict[Referent, str] = {}
    for key, members in by_key.items():
        free = [referent for referent in members if not referent.short_for]
        groups |= _group_namesakes(free, context)
        groups |= long_forms.meant_by(key, [r for r in free if groups[r] == key and not r.place])
    # A long form may have turned out to be short for something itself.
    onward = {r.key: group for r, group in groups.items() if group in by_key and group != r.key}
    settled = {group for r, group in groups.items() if group == r.key}
    return {r: g if g in settled else onward.get(g, g) for r, g in groups.items()}


def _doubt_short_names(members: list[Referent], by_key: dict[str, list[Referent]]) -> None:
    """`Sony` is not short for `Sony Music` in one article if it stands alone in many."""
    alone = sum(not r.short_for or only_trade_words(r.short_for, r) for r in members)
    for short in members:
        long = short.short_for
        if not long or short.key in initials(long.name) or only_trade_words(long, short):
            continue
        ordinary = all(map(is_common, short.words)) and short.type != "Place"
        if (
            not ordinary
            and alone >= max(2, len(by_key.get(long.key, ())))
            and not _is_nickname(short, long)
        ):
            short.short_for = None


def _is_nickname(short: Referent, long: Referent) -> bool:
    """The Yankees, the Fed."""
    return short.definite and long.words[: len(short.words)] != short.words


class _LongForms:
    """What the short names of the archive are known to stand for."""

    def __init__(self, by_key: dict[str, list[Referent]], context: Context) -> None:
        self.by_key, self.context = by_key, context
        self.attested: dict[str, set[str]] = defaultdict(set)
        self.possible: dict[str, set[str]] = defaultdict(set)
        for key, members in by_key.items():
            for referent in members:
                if referent.short_for and referent.short_for.key in by_key:
                    self.attested[key].add(referent.short_for.key)
            for name in {r.name for r in members if r.type == "Organization" and len(r.words) > 1}:
                for short in _possible_keys(name):
                    self.possible[short].add(key)

    def meant_by(self, key: str, referents: list[Referent]) -> dict[Referent, str]:
        """The long forms that these referents, which their articles do not explain, stand for."""
        if not referents:
            return {}
        acronym = any(is_acronym(referent.name) for referent in referents)
        if key in self.attested:
            keys, stranger = self.attested[key], DEFINED_ACRONYM if acronym else SHORT_NAME
        else:
            keys, stranger = self.possible.get(key, set()), MATCHING_INITIALS
            keys = {k for k in keys if k.startswith(key) or acronym}
        if not keys:
            return {}
        choice = Choice({k: Candidate(self.by_key[k], self.context) for k in keys}, stranger)
        chosen = {r: long for r in referents if "Place" not in r.firm and (long := choice.of(r))}
        # One name is seldom two things: where the evidence agrees, the undecided follow it.
        votes = Counter(chosen.values())
        votes.update(
            r.short_for.key for r in self.by_key[key] if r.short_for and r.short_for.key in keys
        )
        if votes and not english.GENERIC.issuperset(referents[0].words):
            long, count = max(votes.items(), key=lambda item: (item[1], item[0]))
            distinctive = acronym or not all(map(is_common, referents[0].words)) or count > 1
            if distinctive and count >= 0.8 * votes.total() and count * 3 >= len(referents):
                return {r: chosen.get(r, long) for r in referents if "Place" not in r.firm}
            if len(votes) == 1:
                return {}
        return chosen


def _possible_keys(name: str) -> set[str]:
    """The acronyms of an organization's name, and the name without `Holdings` or the like."""
    keys = {letters for letters in initials(name) if len(letters) > 1}
    words = key_words = list(core_words(name))
    while len(key_words) > 1 and key_words[-1] in english.TRADE_WORDS:
        key_words = key_words[:-1]
    if key_words != words:
        keys.add("".join(key_words))
    return keys


def _group_namesakes(referents: list[Referent], context: Context) -> dict[Referent, str]:
    """One name is one thing, but a company is not a place, and a town has one state."""
    places = [
        r for r in referents if r.place or r.state or (r.type == "Place" and "Place" in r.firm)
    ]
    groups = {referent: referent.key for referent in referents}
    companies = [r for r in referents if has_legal_form(r.name)]
    if any(r.place for r in places):
        groups.update({r: f"{r.key}|company" for r in companies})
    elif places and companies:
        groups.update({r: f"{r.key}|place" for r in referents if r.type == "Place"})
    states = Counter(r.state for r in places if r.state)
    if states:
        home = _usual_state([r for r in referents if not r.state], states, context)
        for referent in referents:
            nearby = [s for s in states if key_of(s.name) in context.names[referent.article]]
            state = referent.state or (
                nearby[0] if len(nearby) == 1 and referent.type == "Place" else home
            )
            if state and state != home:
                groups[referent] = f"{referent.key}|{state.name}"
    return groups


def _usual_state(
    unqualified: list[Referent], states: Counter[Place], context: Context
) -> Place | None:
    """The state that a town is in when none is given. None for Paris, despite Paris, Texas."""
    beside = Counter(key for r in unqualified for key in context.beside(r) & context.places)
    state = max(states, key=lambda s: (beside[key_of(s.name)], states[s], s.name))
    support = beside[key_of(state.name)] + beside[key_of(state.country or "")]
    abroad = max(
        (
            count
            for key, count in beside.items()
            if key in context.countries and key != key_of(state.country or "")
        ),
        default=0,
    )
    return None if abroad > support else state
