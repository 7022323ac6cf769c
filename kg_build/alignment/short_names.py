"""Within one article, which longer name an acronym or a clipped name seems to stand for."""

from collections import defaultdict

from kg_build.alignment.memory import remembered
from kg_build.alignment.names import (
    clippings,
    core_words,
    has_legal_form,
    initials,
    is_acronym,
    is_pairing,
)
from kg_build.alignment.referents import Draft, Referent
from kg_build.mentions import english
from kg_build.mentions.senses import conflict, sense_in_name


def find_short_names(referents: list[Draft]) -> None:
    """Set `short_for`. People have been joined already."""
    longer: dict[str, list[Draft]] = defaultdict(list)
    keys = {referent.key for referent in referents}
    for referent in referents:
        person = "Person" in referent.firm and referent.type == "Person"
        if len(referent.words) > 1 and not person:
            for key in keys.intersection(_short_keys(referent.name)):
                longer[key].append(referent)
    for short in referents:
        if short.key not in longer or short.short_for or short.place or "Person" in short.firm:
            continue
        candidates = [r for r in longer[short.key] if _may_shorten(r, short)]
        if candidates:
            short.short_for = min(
                candidates, key=lambda r: (not only_trade_words(r, short), r.position)
            )


@remembered
def _short_keys(name: str) -> tuple[str, ...]:
    """The keys of the names that could be short for this one."""
    words = core_words(name)
    keys = {*initials(name), *clippings(name), words[0][:3], words[0][:4]}  # The Fed.
    for cut in range(1, len(words)):
        keys.update(("".join(words[:cut]), "".join(words[cut:])))
    return tuple(keys)


def only_trade_words(long: Referent, short: Referent) -> bool:
    """Whether the longer name just adds words such as `Holdings`."""
    size = len(short.words)
    return long.words[:size] == short.words and english.TRADE_WORDS.issuperset(long.words[size:])


def _may_shorten(long: Draft, short: Draft) -> bool:
    if long is short or long.key == short.key or long.short_for or not long.may_join(short):
        return False
    if is_acronym(short.name) and short.key in initials(long.name):
        other = conflict(short.sense, sense_in_name(long.words))
        return not other and (long.type != "Person" or len(short.key) > 2)
    if long.place or long.type == "Person" or is_pairing(long.name):
        return False
    size = len(short.words)
    if size > 1 and short.key in clippings(long.name):
        return True
    if only_trade_words(long, short):
        # Halden International is an airport or a tournament.
        named_after_place = short.type == "Place" and long.words[-1] == "international"
        return "Place" not in short.firm and not named_after_place
    introduced = long.position < short.position
    if has_legal_form(short.name) or not introduced:
        return False
    if long.words[:size] == short.words:
        named_after_place = short.type == "Place" and not has_legal_form(long.name)
        return (
            long.type == "Organization"
            and not named_after_place
            and "Place" not in short.firm
            and short.type != "Group"
        )
    if long.words[-size:] == short.words:
        # "Bank of Halden" is not Halden.
        attached = long.words[-size - 1] in english.CONNECTORS
        if long.type == "Place" or short.type == "Place":
            return not attached and short.key in english.GENERIC
        return not attached and long.type in ("Organization", "Event")
    return short.definite and long.type == "Organization" and not is_acronym(short.name)
