"""Words that prove a name a place's: "in Halden, Norway", "a Halden native"."""

import re

from kg_build.mentions.english import SUBJECTS, bare
from kg_build.mentions.labels import PERSON, PLACE
from kg_build.relations import vocabulary
from kg_build.relations.geography import is_city, is_country, is_region, is_state
from kg_build.relations.names import DASHES, Name, Names
from newsdata.text import words

FEATURE = re.compile(
    r"^(Fort|Camp|Mount|Lake|Port|Cape) \w+$|\w (Forest|Falls|Springs|County|Island|Beach)$"
)
AREAS = words("province city town village region county suburb island")
BEFORE_A_PLACE = re.compile(
    r"(born|raised|live[sd]?|living|reside[sd]|settled|based|headquartered|home) (in|near)"
    r"|(native|resident|mayor|north|south|east|west|outskirts) of"
    r"|(his|her|'s) native|(in|of|to) (downtown|suburban|northern|southern|eastern|western)"
)
AFTER_A_PLACE = re.compile(r"(a|another) native|(his|her) home(town)?")


def is_place(name: Name, names: Names) -> bool:
    if vocabulary.INSTITUTION.search(name.text):
        return False
    earlier, before, after = (names.word(i) for i in (name.start - 2, name.start - 1, name.end))
    # "In Troms province", "a Halden native"
    if after.removesuffix("s") in ("province", "county") or AFTER_A_PLACE.fullmatch(
        f"{before} {after}"
    ):
        return not name.text.isupper()
    if _has_a_region(name, names) or _is_in_an_address(name, names):
        return True
    preposition = earlier if before == "the" else before
    # "Norvik Inc. of Halden", "Ada Quill, 52, of Halden"
    aged = earlier == "," and names.word(name.start - 3).isdecimal()
    seat = (aged or bare(earlier) in ("inc", "corp", "co", "ltd")) and name.text.istitle()
    return names.heads_phrase(name) and bool(
        BEFORE_A_PLACE.fullmatch(f"{earlier} {before}")
        or (preposition in ("in", "near", "of") and FEATURE.search(name.text))
        or (preposition == "in" and is_city(name))
        or (before == "of" and (earlier in AREAS or (seat and name.end - name.start == 1)))
    )


def _has_a_region(name: Name, names: Names) -> bool:
    """True of "in Halden, Norway", and not of "Ada Quill, Ohio, voted" or "Norvik, Sweden and"."""
    region = names.at(name.end + 1) if names.word(name.end) == "," else None
    opens = _opens(name, names)
    # "Fort Halden, Salem, Ore."
    if opens and region and not is_region(region) and names.word(region.end) == ",":
        region = names.at(region.end + 1)
    if not region or not (is_state(region) or is_country(region)) or not names.heads_phrase(region):
        return False
    before, after = names.word(name.start - 1), names.word(region.end)
    abbreviated = is_state(region) and "." in region.text
    if opens:
        ends = after in ("", ".", ";", "(", *DASHES) or after.isspace()
        return ends and (abbreviated or name.kind != PERSON)
    if before in ("in", "near"):
        return abbreviated or after != "and"
    return abbreviated and before in ("at", "of", "from", "to")


def _is_in_an_address(name: Name, names: Names) -> bool:
    """As in "near Halden in southern Norway" and "born in Halden, Viken."."""
    if names.word(name.start - 1) in ("near", "in", "outside") and names.word(name.end) == "in":
        region = next(filter(None, map(names.at, range(name.end + 1, name.end + 4))), None)
        return bool(region and is_region(region) and " " not in name.text and name.text.istitle())
    town = names.at(name.start - 2) if names.word(name.start - 1) == "," else None
    if (
        not town
        or town.kind != PLACE
        or is_region(town)
        or names.word(name.end) not in (".", ",", ")")
    ):
        return False
    opening = f"{names.word(town.start - 2)} {names.word(town.start - 1)}"
    return bool(BEFORE_A_PLACE.fullmatch(opening)) and names.root(name).dep_ not in SUBJECTS


def _opens(name: Name, names: Names) -> bool:
    """At the start of a sentence, or of an item in a list of addresses."""
    start = name.start - (names.word(name.start - 1) == "and")
    return start == names.sentence(name.start).start or names.word(start - 1) in (";", ":")
