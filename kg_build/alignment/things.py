"""Aligning everything but people across articles: equal names, short names and acronyms."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from statistics import median_low

from kg_build.alignment.context import ENOUGH_NAMES, LINKED, Candidate, Choice, Context
from kg_build.alignment.names import clippings, core_words, initials, is_acronym, is_pairing
from kg_build.alignment.namesakes import group_namesakes
from kg_build.alignment.referents import Referent
from kg_build.alignment.short_names import only_trade_words
from kg_build.mentions import english
from kg_build.mentions.cities import CITIES
from kg_build.mentions.senses import conflict, sense_in_name
from kg_build.mentions.spellings import is_common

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


def group_things(referents: list[Referent], context: Context) -> None:
    """Set the group of each referent that is not short for another."""
    by_key: dict[str, list[Referent]] = defaultdict(list)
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


def _doubt_short_names(members: list[Referent], by_key: dict[str, list[Referent]]) -> None:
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


def _is_nickname(short: Referent, long: Referent) -> bool:
    """The Yankees, the Fed."""
    return short.definite and long.words[: len(short.words)] != short.words


class _LongForms:
    """What the short names of the archive are known to stand for."""

    def __init__(self, by_key: dict[str, list[Referent]], context: Context) -> None:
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

    def meant_by(self, key: str, referents: list[Referent]) -> dict[Referent, str]:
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
        self, referents: list[Referent], long: str, candidate: Candidate, usual: bool
    ) -> set[Referent]:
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

    def _possible(self, key: str, referents: list[Referent], acronym: bool) -> set[str]:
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
    supported: dict[str, set[Referent]], referent: Referent, long: str, _fit: float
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
