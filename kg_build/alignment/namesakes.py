"""Telling apart things with one name: a town, its team, a company, a town in another state."""

from collections import Counter, defaultdict

from kg_build.alignment.context import LINKED, Candidate, Context
from kg_build.alignment.names import has_legal_form, key_of
from kg_build.alignment.referents import Referent
from kg_build.alignment.votes import CERTAIN
from kg_build.mentions.places import Place
from kg_build.mentions.senses import PEOPLE, TEAM, conflict


def group_namesakes(referents: list[Referent], context: Context) -> dict[Referent, str]:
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
            named = [s for s in states if key_of(s.name) in context.names[town.article]]
            state = town.state or (named[0] if len(named) == 1 and town.type == "Place" else home)
            if state and state != home:
                groups[town] = f"{town.key}|{state.name}"
    return groups


def _other_senses(referents: list[Referent], context: Context) -> dict[Referent, str]:
    """The groups of those that are not what the name usually is: the Roma people beside the club.

    An article that does not say what it means goes with those that share its other names.
    """
    by_sense: dict[str, list[Referent]] = defaultdict(list)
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


def _usual_state(towns: list[Referent], states: Counter[Place], context: Context) -> Place | None:
    """The state that a town is in when none is given. None for Paris, despite Paris, Texas."""
    beside = Counter(key for town in towns for key in context.beside(town) & context.places)
    state = max(states, key=lambda s: (beside[key_of(s.name)], states[s], s.name))
    country = key_of(state.country or "")
    abroad = max((beside[key] for key in context.countries - {country}), default=0)
    if abroad > beside[key_of(state.name)] + beside[country]:
        return None
    return state
