"""MERGED: write one docstring.

Aligning everything but people across articles: equal names, short names and acronyms.

Telling apart things with one name: a town, its team, a company, a town in another state.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from statistics import median_low

from kg_build.mentions import english
from kg_build.mentions.gazetteers import CITIES, Place
from kg_build.mentions.senses import PEOPLE, TEAM, conflict, sense_in_name
from kg_build.mentions.spellings import is_common
from kg_build.resolution.clusters import MentionCluster
from kg_build.resolution.context import ENOUGH_NAMES, LINKED, Candidate, Choice, Context
from kg_build.resolution.names import (
    blocking_key,
    clippings,
    core_words,
    has_legal_form,
    initials,
    is_acronym,
    is_pairing,
)
from kg_build.resolution.type_votes import CERTAIN
from kg_build.resolution.within_document import only_trade_words

# The odds that a short name means none of its known long forms, by the kind of evidence for those.
DEFINED_ACRONYM, SHORT_NAME, UNATTESTED = 0.02, 1.0, 3.0
# The share of the evidence that must be for one long form before the undecided follow it.
AGREED = 0.8
# Articles seldom define the first two, and the recogniser takes the last for a pronoun.
WELL_KNOWN = {"eu": "europeanunion", "un": "unitednations", "who": "worldhealthorganization"}
TELLING_LETTERS = 4
SAMPLE = 20
# A long form that this many articles give for a short name is its usual meaning.
ESTABLISHED = 2
# Each country has its Parliament, each year its Oscars, and a city is not its airport.
_NEVER_ONE_THING = english.GENERIC | english.ORGANIZATION_HEADS | english.EVENTS | CITIES


def group_things(referents: list[MentionCluster], context: Context) -> None:
    """Set the group of each referent that is not short for another."""
    by_key: dict[str, list[MentionCluster]] = defaultdict(list)
    for referent in referents:
        by_key[referent.key].append(referent)
    for members in by_key.values():
        _doubt_short_names(members, by_key)
    long_forms = _LongForms(by_key, context)
    onward, settled = {}, set()
    for key, members in by_key.items():
        free = [referent for referent in members if not referent.short_for]
        groups = group_namesakes(free, context)
        groups |= long_forms.meant_by(key, [r for r in free if not r.place and not r.state])
        for referent, group in groups.items():
            referent.group = group
            if group == key:
                settled.add(key)
            elif group in by_key:
                onward[key] = group
    # A long form may have turned out to be short for something itself.
    onward = {key: group for key, group in onward.items() if key not in settled}
    for referent in referents:
        referent.group = onward.get(referent.group, referent.group)


def _doubt_short_names(
    members: list[MentionCluster], by_key: dict[str, list[MentionCluster]]
) -> None:
    """`Sony` is not short for `Sony Music` in one article if it stands alone in many."""
    shorts = [(r, r.short_for) for r in members if r.short_for]
    shorts = [(short, long) for short, long in shorts if not only_trade_words(long, short)]
    alone = len(members) - len(shorts)
    for short, long in shorts:
        if short.key in initials(long.name):
            continue
        ordinary = all(map(is_common, short.words)) and short.type != "Place"
        if (
            not ordinary
            and alone >= max(2, len(by_key.get(long.key, ())))
            and not _is_nickname(short, long)
        ):
            short.short_for = None


def _is_nickname(short: MentionCluster, long: MentionCluster) -> bool:
    """The Yankees, the Fed."""
    return short.definite and long.words[: len(short.words)] != short.words


class _LongForms:
    """What the short names of the archive are known to stand for."""

    def __init__(self, by_key: dict[str, list[MentionCluster]], context: Context) -> None:
        self.by_key, self.context = by_key, context
        self.attested: dict[str, list[str]] = defaultdict(list)
        self.spelled: dict[str, set[str]] = defaultdict(set)
        self.shortened: dict[str, set[str]] = defaultdict(set)
        for key, members in by_key.items():
            for referent in members:
                if referent.short_for and referent.short_for.key in by_key:
                    self.attested[key].append(referent.short_for.key)
            bodies = [r for r in members if r.type in ("Organization", "Group")]
            for name in {body.name for body in bodies if len(body.words) > 1}:
                for letters in initials(name):
                    self.spelled[letters].add(key)
                for short in {*_shortenings(name), *clippings(name)}:
                    self.shortened[short].add(key)

    def meant_by(self, key: str, referents: list[MentionCluster]) -> dict[MentionCluster, str]:
        """The long forms that these referents, which their articles do not explain, stand for."""
        referents = [r for r in referents if "Place" not in r.firm and "Concept" not in r.firm]
        if not referents or key in _NEVER_ONE_THING:
            return {}
        acronym = any(map(is_acronym, {referent.name for referent in referents}))
        ordinary = not acronym and all(map(is_common, referents[0].words))
        votes = Counter(self.attested.get(key, ()))
        if acronym and key in WELL_KNOWN:
            votes[WELL_KNOWN[key]] += 1
        if ordinary and votes.total() < 2:
            return {}
        if votes:
            keys, stranger = set(votes), DEFINED_ACRONYM if acronym else SHORT_NAME
        else:
            keys, stranger = self._possible(key, referents, acronym), UNATTESTED
        if not keys:
            return {}
        choice = Choice({k: self._candidate(k) for k in keys if k in self.by_key})
        # Articles define a name that is in common use again and again, or never need to.
        usual = {k for k in votes if votes[k] >= ESTABLISHED or k == WELL_KNOWN.get(key)}
        supported = {
            long: self._supported(referents, long, candidate, long in usual)
            for long, candidate in choice.candidates.items()
        }
        chosen = {}
        for referent in referents:
            allowed = partial(_is_supported, supported, referent)
            if meant := choice.of(self.context.beside(referent), stranger, allowed):
                chosen[referent] = meant
        # One name is seldom two things: where the evidence agrees, the undecided follow it.
        votes.update([] if ordinary else chosen.values())
        if not votes:
            return {}
        long = max(sorted(votes), key=votes.__getitem__)
        if votes[long] < AGREED * votes.total():
            return chosen
        if votes[long] * 3 < len(referents) or long not in self.by_key:
            return {}
        return dict.fromkeys(supported.get(long, ()), long) | chosen

    def _supported(
        self, referents: list[MentionCluster], long: str, candidate: Candidate, usual: bool
    ) -> set[MentionCluster]:
        """Those of a short name's referents whose articles allow it to mean this long form."""
        known = self.by_key[long]
        sense = sense_in_name(known[0].words) or next((r.sense for r in known if r.sense), None)
        allowed = [referent for referent in referents if not conflict(referent.sense, sense)]
        # Only an acronym or a single word is likely to be something else's name too.
        if len(referents[0].words) > 1 or only_trade_words(known[0], referents[0]):
            return set(allowed)
        # Once one article shows another meaning, no article is given the benefit of the doubt.
        ambiguous = len(allowed) < len(referents)
        if usual and not ambiguous:
            return set(allowed)
        found = set()
        for referent in allowed:
            beside = self.context.beside(referent)
            if ambiguous:
                fits = candidate.fit(beside) >= LINKED
            else:
                # "The FTC" is written as a body that readers know, so it is their country's.
                local = referent.definite and not candidate.is_abroad(beside)
                fits = local or len(beside) < ENOUGH_NAMES or candidate.shares(beside)
            if fits or (sense and referent.sense == sense):
                found.add(referent)
        return found

    def _possible(self, key: str, referents: list[MentionCluster], acronym: bool) -> set[str]:
        """The long forms that no article gives for a name, but that have its letters."""
        spelled = self.spelled.get(key, set()) if acronym and len(key) > 2 else set()
        if spelled and len(key) < TELLING_LETTERS:
            # So few letters match many names by chance. Most articles must share other names too.
            sample = list(map(self.context.beside, referents[:: len(referents) // SAMPLE + 1]))
            fits = {k: list(map(self._candidate(k).fit, sample)) for k in spelled}
            spelled = {k for k in spelled if median_low(fits[k]) >= LINKED}
        return spelled | self.shortened.get(key, set())

    def _candidate(self, key: str) -> Candidate:
        return Candidate(self.by_key[key], self.context)


def _is_supported(
    supported: dict[str, set[MentionCluster]], referent: MentionCluster, long: str, _fit: float
) -> bool:
    return referent in supported[long]


def _shortenings(name: str) -> Iterator[str]:
    """The keys of an organization's name without `Holdings`, or of a team's without its town."""
    words = core_words(name)
    for size in range(len(words) - 1, 0, -1):
        if words[size] not in english.TRADE_WORDS:
            break
        yield "".join(words[:size])
    if words[-1].endswith("s") and "of" not in words and not is_pairing(name):
        yield words[-1]


def group_namesakes(referents: list[MentionCluster], context: Context) -> dict[MentionCluster, str]:
    """The groups of referents with one key. Without firm evidence of two things there is one."""
    groups = {r: f"{r.key}|concept" if "Concept" in r.firm else r.key for r in referents}
    apart = _other_senses([r for r in referents if len(r.words) == 1 and not r.place], context)
    groups |= apart
    referents = [referent for referent in referents if referent not in apart]
    places = [r for r in referents if r.place or r.state or (r.type == "Place" and r.firm)]
    if not places:
        return groups
    bodies = [r for r in referents if r.team or has_legal_form(r.name)]
    if any(r.place for r in places):
        groups.update({r: f"{r.key}|organization" for r in bodies})
    elif bodies:
        sport = any(r.team for r in bodies)
        for referent in set(referents) - set(places):
            playing = sport and referent.article in context.with_teams
            if referent.type != "Place" or playing:
                groups[referent] = f"{referent.key}|organization"
    if states := Counter(r.state for r in places if r.state):
        towns = [r for r in referents if groups[r] == r.key]
        home = _usual_state([r for r in towns if not r.state], states, context)
        for town in towns:
            named = [s for s in states if blocking_key(s.name) in context.names[town.article]]
            state = town.state or (named[0] if len(named) == 1 and town.type == "Place" else home)
            if state and state != home:
                groups[town] = f"{town.key}|{state.name}"
    return groups


def _other_senses(referents: list[MentionCluster], context: Context) -> dict[MentionCluster, str]:
    """The groups of those that are not what the name usually is: the Roma people beside the club.

    An article that does not say what it means goes with those that share its other names.
    """
    by_sense: dict[str, list[MentionCluster]] = defaultdict(list)
    is_town = any(r.type == "Place" and r.firm for r in referents)
    for referent in referents if len(referents) > 1 else ():
        # Where a town has the name, "the Halden people" are those who live or work there.
        if is_town and referent.sense == PEOPLE and referent.type != "Group":
            continue
        if sense := TEAM if referent.team else referent.sense:
            by_sense[sense].append(referent)
    if not by_sense:
        return {}
    usual = max(sorted(by_sense), key=lambda sense: (len(by_sense[sense]), sense != PEOPLE))
    # "The Roma", in a story with no team in it, need no noun to be a people.
    if usual == TEAM:
        by_sense[PEOPLE] += [
            r
            for r in referents
            if r.type == "Group"
            and r.definite
            and not r.sense
            and r.article not in context.with_teams
        ]
    # In a story about teams, "the Halden people" are the club's.
    if usual == TEAM:
        by_sense[PEOPLE] = [r for r in by_sense[PEOPLE] if r.article not in context.with_teams]
    home = Candidate(by_sense[usual], context)
    others = {}
    for sense in sorted(sense for sense in by_sense if conflict(sense, usual)):
        if same := [r for r in by_sense[sense] if home.fit(context.beside(r)) < LINKED]:
            others[sense] = same
    senses = {referent: sense for sense, same in others.items() for referent in same}
    candidates = {sense: Candidate(same, context) for sense, same in others.items()}
    for referent in (r for r in referents if others and not r.sense and not r.team):
        beside = context.beside(referent)
        fits = {sense: candidate.fit(beside) for sense, candidate in candidates.items()}
        best = max(fits, key=fits.__getitem__)
        if fits[best] >= max(LINKED, home.fit(beside)):
            senses.setdefault(referent, best)
        elif TEAM in others and referent.article in context.with_teams:
            senses.setdefault(referent, TEAM)
    # The recogniser types a people like the better known thing of the same name.
    for referent in by_sense[PEOPLE] if others else ():
        if senses.get(referent, usual) == PEOPLE:
            referent.weigh({"Group": CERTAIN * referent.size}, ("Group",))
    return {referent: f"{referent.key}|{sense}" for referent, sense in senses.items()}


def _usual_state(
    towns: list[MentionCluster], states: Counter[Place], context: Context
) -> Place | None:
    """The state that a town is in when none is given. None for Paris, despite Paris, Texas."""
    beside = Counter(key for town in towns for key in context.beside(town) & context.places)
    state = max(states, key=lambda s: (beside[blocking_key(s.name)], states[s], s.name))
    country = blocking_key(state.country or "")
    abroad = max((beside[key] for key in context.countries - {country}), default=0)
    if abroad > beside[blocking_key(state.name)] + beside[country]:
        return None
    return state
