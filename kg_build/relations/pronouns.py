"""Whom "she", "it" or "the company" stands for."""

from typing import TYPE_CHECKING

from spacy.tokens import Span, Token

from kg_build.mentions.english import FEMALE_TITLES, MALE_TITLES, SUBJECTS
from kg_build.mentions.labels import PERSON
from kg_build.mentions.people import usual_gender
from newsdata.word_sets import words

if TYPE_CHECKING:
    from kg_build.relations.names import Name, Names

RELATIVE_PRONOUNS = words("who whom whose which that")
GENDER_OF_PRONOUN = {"he": "male", "him": "male", "his": "male", "she": "female", "her": "female"}
GENDER_OF_TITLE = dict.fromkeys(MALE_TITLES, "male") | dict.fromkeys(FEMALE_TITLES, "female")
QUOTES = frozenset(['"', "“", "”", "``", "''", "`"])
# How many sentences back a run of pronouns may reach.
LONGEST_REACH = 2


def antecedent(names: "Names", pronoun: Token, kind: str, depth: int) -> "Name | None":
    """The last subject, if no other name of its kind could be meant."""
    number = names.sentence_number(pronoun.i)
    if names.word(pronoun.i - 1) == "and" and (partner := names.at(pronoun.i - 2)):
        return partner if partner.kind == kind and pronoun.dep_ == "poss" else None
    if pronoun.dep_ in ("dobj", "pobj", "dative"):
        return None
    found = _subjects(names.sentences[number], pronoun)
    earliest = number
    if not found and number:
        earliest = number - 1
        found = _subjects(names.sentences[earliest], pronoun)
    meanings = [(subject, names.meant(subject, depth + 1)) for subject in found]
    if any(name is None or subject.conjuncts for subject, name in meanings):
        return None
    fitting = [name for _, name in meanings if name and name.kind == kind]
    if not fitting or (kind != PERSON and len(fitting) < len(meanings)):
        return None
    name = fitting[0]
    nearby = [n for named in names.by_sentence[earliest : number + 1] for n in named]
    rivals = [n for n in [*fitting, *nearby] if n.kind == kind and n.start < pronoun.i]
    if kind != PERSON and earliest == number:
        rivals = fitting
    if any(not same_name(name, rival) for rival in rivals):
        return None
    if number - names.sentence_number(name.start) > LONGEST_REACH:
        return None
    if sum(token.text in QUOTES for token in names.doc[name.end : pronoun.i]) % 2:
        return None
    gender = GENDER_OF_TITLE.get(names.word(name.start - 1).rstrip("."))
    if not gender and kind == PERSON and name.end - name.start > 1:
        gender = usual_gender(names.word(name.start))
    return None if gender and gender != GENDER_OF_PRONOUN.get(pronoun.lower_) else name


def _subjects(sentence: Span, pronoun: Token) -> list[Token]:
    """The subjects that are complete before the pronoun, less those that it cannot mean."""
    return [
        token
        for token in sentence
        if token.i < pronoun.i
        and token.dep_ in SUBJECTS
        and token.lower_ not in RELATIVE_PRONOUNS
        and token.head.dep_ != "relcl"
    ]


def same_name(one: "Name", other: "Name") -> bool:
    """Whether one name is the other, in full or by some of its words."""
    shorter, longer = sorted((one.text.split(), other.text.split()), key=len)
    return set(shorter) <= set(longer)
