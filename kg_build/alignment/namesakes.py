"""Telling apart things with one name: a town, its team, a company, a town in another state."""

from collections import Counter

from kg_build.alignment.context import Context
from kg_build.alignment.names import has_legal_form, key_of
from kg_build.alignment.referents import Referent
from kg_build.mentions.places import Place


def group_namesakes(referents: list[Referent], context: Context) -> dict[Referent, str]:
    """The groups of referents with one key. Without firm evidence of two things there is one."""
    groups = {r: f"{r.key}|concept" if "Concept" in r.firm else r.key for r in referents}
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


def _usual_state(towns: list[Referent], states: Counter[Place], context: Context) -> Place | None:
    """The state that a town is in when none is given. None for Paris, despite Paris, Texas."""
    beside = Counter(key for town in towns for key in context.beside(town) & context.places)
    state = max(states, key=lambda s: (beside[key_of(s.name)], states[s], s.name))
    country = key_of(state.country or "")
    abroad = max((beside[key] for key in context.countries - {country}), default=0)
    if abroad > beside[key_of(state.name)] + beside[country]:
        return None
    return state
