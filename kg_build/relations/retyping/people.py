"""Words that prove a name a person's: "Quill, 52, who", "Quill sold her shares"."""

from spacy.tokens import Token

from kg_build.mentions.english import POSSESSIVE_S, SUBJECTS
from kg_build.mentions.labels import ORGANIZATION, PERSON, PLACE
from kg_build.relations import vocabulary
from kg_build.relations.names import LINKING, Name, Names
from kg_build.relations.retyping.organizations import descriptions
from newsdata.text import words

AGES = range(5, 111)
# Whatever one of these describes is a person.
HUMANS = (vocabulary.KILLERS | vocabulary.SPOUSES) | words(
    """spokesman spokeswoman spokesperson chairman chairwoman ceo cfo employee analyst economist
    strategist correspondent striker midfielder goalkeeper winger professor president candidate
    ambassador minister senator reporter editor lawyer attorney actor actress singer businessman
    businesswoman politician researcher scientist judge native resident author son
    executive"""
)
# No team or firm does these: "Quill, who headed".
CAREER = words("headed chaired studied taught died retired resigned")
OF_PEOPLE_ALONE = words("graduate emigrate resign teach testify")
OWN_PRONOUNS = words("he his him himself she her herself")
# Whoever has one of these is a person.
KIN = vocabulary.SPOUSES | words("son daughter father mother brother career")
TIES = vocabulary.SPOUSES | vocabulary.KILLERS


def is_person(name: Name, names: Names) -> bool:
    checks = _acts_as_a_person, _is_called_a_person, _is_he_or_she
    return _could_be_a_person(name) and any(check(name, names) for check in checks)


def _could_be_a_person(name: Name) -> bool:
    parts = name.text.split()
    return (
        len(parts) <= 4
        and not name.text.isupper()
        and not vocabulary.ORGANIZATION_WORD.search(name.text)
    )


def _is_he_or_she(name: Name, names: Names) -> bool:
    """As in "Quill sold her shares", where nobody else is in sight for the pronoun to mean."""
    root, number = names.root(name), names.sentence_number(name.start)
    if root.dep_ not in SUBJECTS or root.conjuncts or names.word(name.start - 1) == "the":
        return False
    nearby = [
        other for named in names.by_sentence[max(number - 1, 0) : number + 1] for other in named
    ]
    if any(other.kind == PERSON for other in nearby):
        return False
    for token in names.doc[name.end : names.sentences[number].end]:
        if token.lower_ in OWN_PRONOUNS:
            return token.dep_ in ("poss", *SUBJECTS)
        # "Norvik dismissed a driver after he"
        if token.pos_ == "NOUN" and token.dep_ in ("dobj", "appos", *SUBJECTS):
            return False
    return False


def _acts_as_a_person(name: Name, names: Names) -> bool:
    root = names.root(name)
    verb = root.head
    details = {child.lower_ for child in verb.children}
    shot_dead = verb.lemma_ == "shoot" and not details.isdisjoint(("fatally", "dead"))
    harmed = shot_dead or verb.lemma_ in ("assassinate", "murder", "jail", "imprison")
    if root.dep_ in ("dobj", "nsubjpass") and (harmed or verb.lemma_ == "marry"):
        return True
    if root.dep_ not in SUBJECTS:
        return False
    after = [names.word(name.end), names.word(name.end + 1)]
    # A team or a firm is a "who" too, in British news, but one that takes a plural verb.
    singular = any(t.tag_ == "VBZ" or t.lower_ == "was" for t in root.doc[name.end : name.end + 4])
    return (
        (verb.lemma_ in OF_PEOPLE_ALONE and not any(c.dep_ == "dobj" for c in verb.rights))
        or verb.lemma_ == "marry"
        or (verb.lower_ in ("lives", "lived", "resides", "resided") and "in" in details)
        or (verb.lower_ == "sentenced" and "death" in names.sentence(root.i).text)
        or ((verb.lower_ == "born" or shot_dead) and name.kind != ORGANIZATION)
        or (after == [",", "who"] and (singular or names.word(name.end + 2) in CAREER))
        or (after[0] in ("said", "says") and after[1] in ("he", "she"))
    )


def _is_called_a_person(name: Name, names: Names) -> bool:
    doc = names.doc
    after = [names.word(index) for index in range(name.end, name.end + 3)]
    if after[0] == after[2] == "," and after[1].isdecimal() and int(after[1][:4]) in AGES:
        return True
    # "Quill's killer", and not "Norvik's killer app"
    if after[0] in POSSESSIVE_S and (
        after[1] in TIES | KIN or after[1] in ("murder", "assassination")
    ):
        return not any(t.tag_ in ("NN", "NNS") for t in doc[name.end + 2 : name.end + 3])
    # "Her husband Quill", "the widow of Quill"
    if names.word(name.start - 1 - (names.word(name.start - 1) == "of")) in TIES:
        return names.heads_phrase(name) and name.kind != PLACE
    # "Quill, a former professor", where the name does not merely end a longer phrase.
    if after[0] == "," and names.word(name.start - 1) not in (*LINKING, "the", "from"):
        noun = next((t for t in doc[name.end + 1 : name.end + 8] if _ends_title(t, names)), None)
        if noun is not None and noun.lower_ in HUMANS and not names.after_titles(noun.i + 1):
            return not _introduces_someone(noun, names)
    return any(noun.lower_ in HUMANS for noun in descriptions(name, names))


def _ends_title(token: Token, names: Names) -> bool:
    """The last noun of a run of modifiers, or else the word that breaks the run."""
    if names.at(token.i) or token.tag_.startswith(("DT", "JJ", "HYPH", "CD")):
        return False
    following = token.doc[token.i + 1 : token.i + 2]
    return not (
        token.tag_.startswith("NN") and len(following) and following[0].tag_.startswith("NN")
    )


def _introduces_someone(noun: Token, names: Names) -> bool:
    """In "At Norvik, the chairman said", the noun begins a clause or another name."""
    end = names.phrase_end(noun)
    other = names.after_titles(end + 1) if names.word(end) == "," else None
    return noun.dep_ in SUBJECTS or bool(other and other.kind == PERSON)
