"""Countries, states and continents, with their other English names and their demonyms."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path


@dataclass(frozen=True)
class Place:
    name: str
    country: str | None
    """The country of a state or province, a country's own name, or None."""

    @property
    def is_state(self) -> bool:
        return self.country not in (None, self.name)


@cache
def _tables() -> tuple[dict[str, Place], dict[str, Place]]:
    names, demonyms = {}, {}
    heading = ""
    for line in Path(__file__).with_name("places.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            heading = line.strip("[]")
        elif not line.startswith("#"):
            name, others, people = line.split("|")
            place = Place(name, {"countries": name, "other": None}.get(heading, heading))
            for spelling in filter(None, [name, *others.split(",")]):
                names[spelling] = place
                if spelling.isupper() and spelling.isalpha():
                    names[".".join(spelling)] = names[".".join(spelling) + "."] = place
            for spelling in filter(None, people.split(",")):
                demonyms[spelling] = place
                # The plural of a state's demonym is as often a team: the Texans.
                if not place.is_state:
                    demonyms[spelling + "s"] = place
    return _with_capitals(names), _with_capitals(demonyms)


def _with_capitals(table: dict[str, Place]) -> dict[str, Place]:
    return {spelling.upper(): place for spelling, place in table.items()} | table


def place_named(name: str) -> Place | None:
    """The place of a name such as `U.K.` or `Britain`."""
    return _tables()[0].get(name.replace(", D", " D"))


def place_of_demonym(name: str) -> Place | None:
    """The place of a word such as `British` or `Britons`."""
    return _tables()[1].get(name)


def known_place(name: str) -> Place | None:
    """The place of a name or of a demonym."""
    return place_named(name) or place_of_demonym(name)
