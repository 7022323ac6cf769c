"""The parts of a person's name, and when two names can be one person's."""

from typing import NamedTuple

from kg_build.alignment.memory import remembered
from kg_build.alignment.names import plain_words
from kg_build.mentions import english
from kg_build.mentions.people import full_form, usual_gender

_GENERATIONS = {"jnr": "jr", "junior": "jr", "snr": "sr"}


class PersonName(NamedTuple):
    given: tuple[str, ...]
    """Empty for a bare name, which may be a surname or a first name."""
    surname: str
    generation: str
    """`jr`, `iii` and so on, or empty."""
    rank: str
    """`prince`, `lord` and so on, or empty."""

    @property
    def gender(self) -> str | None:
        return title_gender(self.rank) or (usual_gender(self.given[0]) if self.given else None)


@remembered
def person_name(name: str) -> PersonName:
    # Each initial is a word, and a double-barrelled name is one.
    words = ["".join(plain_words(word)) for word in name.replace(".", ". ").split()]
    while len(words) > 1 and words[0] in english.OFFICES:
        del words[0]
    rank = words.pop(0) if len(words) > 1 and words[0] in english.ROYAL_TITLES else ""
    generation = words.pop() if len(words) > 1 and words[-1] in english.GENERATIONS else ""
    surname = words.pop()
    # A particle may open the name (al-Sadr, bin Laden), but Al Quill has a first name.
    while words and words[-1] in english.PARTICLES and words != ["al"]:
        surname = words.pop() + surname
    return PersonName(tuple(words), surname, _GENERATIONS.get(generation, generation), rank)


def title_gender(title: str | None) -> str | None:
    if title in english.MALE_TITLES:
        return "male"
    return "female" if title in english.FEMALE_TITLES else None


def may_be_one(first: PersonName, second: PersonName) -> bool:
    """Whether two full names agree, but for initials, short forms and omitted middle names."""
    return (
        (first.surname, first.generation) == (second.surname, second.generation)
        and _agree(first.given[0], second.given[0])
        and all(map(_agree, first.given[1:], second.given[1:]))
    )


def _agree(first: str, second: str) -> bool:
    if 1 in (len(first), len(second)):
        return first[0] == second[0]
    return full_form(first) == full_form(second)
