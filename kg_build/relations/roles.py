"""The role that a noun names: who holds it, and towards whom.

"Norvik chairman Ada Quill", "Quill, the chairman of Norvik" and "Quill is Norvik's chairman" all
give one Role.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from spacy.tokens import Token

from kg_build.mentions.english import GENERIC
from kg_build.mentions.labels import CONCEPT, GROUP, ORGANIZATION, PERSON
from kg_build.relations.clauses import prepositions
from kg_build.relations.geography import PARTY
from kg_build.relations.holders import MODIFIER_TAGS, has_left, holders, titled
from kg_build.relations.names import Name, Names, coordinated
from kg_build.relations.vocabulary import (
    DEALING_WITH,
    ENVOYS,
    FORMER,
    LEADERS,
    ROLE_NOUNS,
    SPOUSES,
    UNREAL,
    noun_word,
)
from newsdata.text import words

# Parts of an organization: whoever serves one of them serves the whole.
UNITS = words(
    """board division unit department office service committee subcommittee panel team staff bureau
    arm branch business operation program programme project centre center laboratory lab faculty
    school council wing section group campaign administration squad side chapter force headquarters
    company institute delegation"""
)
EMPLOYERS = words("company agency department bank union airline ministry university club")
UNDERSTOOD = "understood"
NOT_YET = words("elect designate hopeful nominee candidate to")
EARLIER_CAREERS = words(
    "model actor actress soldier banker lawyer teacher journalist footballer policeman spy"
)
DEGREES = words("most best highly")
MOST_MODIFIERS = 7


class Role(NamedTuple):
    holder: Name
    target: Name
    how: str
    """The preposition before the target; "'s" for a possessive; "" for a name before the noun."""
    modifiers: frozenset[str]
    """The words that qualify the noun: "vice", "finance", "prime"."""
    former: bool
    of_a_part: bool
    """Whether the role is in a part of the target: "head of Norvik's mining division"."""
    compound: bool
    """Whether a common noun stands directly before this one: "bank governor"."""


class Target(NamedTuple):
    name: Name
    how: str
    of_a_part: bool = False


def roles(noun: Token, names: Names, strict: bool = False) -> Iterator[Role]:
    held = holders(noun, names, strict)
    if not held:
        return
    modifiers, targets = _before(noun, names)
    if modifiers & UNREAL or (names.word(noun.i + 1) == "-" and names.word(noun.i + 2) in NOT_YET):
        return
    # "A Norvik leader" is one of several, unless the others came later.
    several = noun.lower_ in ("leader", "commander") and not modifiers & FORMER
    if several and any(child.lower_ in ("a", "an") for child in noun.lefts):
        modifiers.add("a")
    # "Norvik's head of sales" heads a part of it.
    if _is_narrowed(prepositions(noun), names) and noun_word(noun) in LEADERS:
        targets = [target._replace(of_a_part=True) for target in targets]
    targets += _after(noun, names)
    if all(target.name.kind == GROUP for target in targets):
        targets += _shared(noun, names)
    compound = noun.i > 0 and noun.nbor(-1).tag_[:2] == "NN" and not names.at(noun.i - 1)
    if not targets:
        targets += _understood(noun, modifiers, names)
    for holder, ended in held:
        for target, how, part in targets:
            former = ended or bool(modifiers & FORMER) or has_left(holder, noun, names)
            yield Role(holder, target, how, frozenset(modifiers), former, part, compound)


def _before(noun: Token, names: Names) -> tuple[set[str], list[Target]]:
    """The words and names to the left of a noun, read off the surface: parsers garble titles."""
    modifiers = {c.lower_ for c in noun.lefts if c.lower_ in FORMER or c.lower_ in UNREAL}
    if noun.lower_.startswith("ex-"):
        modifiers.add("ex")
    targets: list[Target] = []
    index, first = noun.i - 1, names.sentence(noun.i).start
    for _ in range(MOST_MODIFIERS):
        if index < first:
            break
        token, word = noun.doc[index], names.word(index)
        if name := names.at(index):
            hyphenated = names.word(name.end) == "-" and names.word(name.end + 1) != "born"
            if hyphenated or (targets and name.kind == PERSON) or _is_object(name, noun, names):
                break
            # "Party leader Quill" has its capital only because it opens the sentence.
            if name.start != first or name.text.lower() not in GENERIC:
                targets.append(Target(name, ""))
            index = name.start
        elif token.tag_ in ("POS", "PRP$", "WP$"):
            owner = names.meant(token.nbor(-1) if token.tag_ == "POS" and index else token)
            own = not targets or (owner and owner.kind == ORGANIZATION)
            # "The UN's Norvik envoy" serves the first name, and may only deal with the second.
            second = any(target.name.kind == ORGANIZATION for target in targets)
            if owner and second and (own or noun_word(noun) in ENVOYS):
                return modifiers, [Target(owner, "'s", True)]
            if owner and (own or all(target.name.kind == GROUP for target in targets)):
                targets.append(Target(owner, "'s"))
            break
        elif word == "shadow" and targets:
            return modifiers, []
        elif word == "fellow" and targets:
            break
        elif word == ")":
            index = next((i for i in range(index, index - 8, -1) if names.word(i) == "("), -1)
        elif word in FORMER or word in UNREAL or word.startswith("ex-"):
            modifiers.add("ex" if word.startswith("ex-") else word)
        elif word == "be" and names.word(index - 1) == "-":
            modifiers.add("would")
        elif not _modifies(token):
            break
        elif not targets and token.ent_type_ != "ORDINAL":
            modifiers.add(word)
        index -= 1
    if _is_former_something_else(noun, modifiers):
        modifiers -= FORMER
    return modifiers, targets


def _is_former_something_else(noun: Token, modifiers: set[str]) -> bool:
    """An "ex-model wife" is still a wife, and an "ex-banker chairman" still the chairman."""
    if not noun.i or noun.lower_.startswith("ex-") or "late" in modifiers:
        return False
    before = noun.nbor(-1)
    if noun_word(noun) in SPOUSES:
        return before.lower_ not in FORMER | {"-", "first", "second", "third"}
    return (
        noun_word(before) in EARLIER_CAREERS
        and before.i > 0
        and (before.lower_.startswith("ex-") or before.nbor(-1).lower_ in FORMER | {"-"})
    )


def _modifies(token: Token) -> bool:
    if token.ent_type_ in ("DATE", "TIME") and token.dep_ in ("npadvmod", "pobj"):
        return False
    if token.tag_.startswith("VB") and token.dep_ not in ("amod", "compound", "nmod"):
        return False
    return token.tag_.startswith(MODIFIER_TAGS) or token.lower_ in DEGREES


def _is_object(name: Name, noun: Token, names: Names) -> bool:
    """In "told Norvik chairman Quill had left", the name belongs to the verb."""
    root = names.root(name)
    taken = root.dep_ in ("dobj", "pobj", "dative") and not root.is_ancestor(noun)
    return taken and noun.dep_ == "nsubj"


def _is_narrowed(phrases: Iterable[tuple[str, Token]], names: Names) -> bool:
    whole = ("board", "state", "government", "company", "group", "party")
    return any(
        w == "of" and not names.meant(head) and head.lower_ not in whole for w, head in phrases
    )


def _after(noun: Token, names: Names) -> Iterator[Target]:
    heads = list(prepositions(noun))
    # "President Ada Quill of Norland": the phrase hangs from the name.
    if (name := titled(noun, names)) and names.word(name.end) == "of":
        heads += [pair for pair in prepositions(names.root(name)) if pair[0] == "of"]
    if noun.dep_ == "pobj" and noun.head.lower_ == "as":
        heads += [pair for pair in prepositions(noun.head.head) if pair[0] in ("at", "for", "with")]
    # "Head of sales at Norvik" heads a part of it.
    narrowed = _is_narrowed(heads, names)
    for preposition, head in heads:
        # In the headline "Water firm Norvik in Oslo row", the name is no object.
        if preposition == "in" and names.at(head.i) and titled(noun, names):
            continue
        for target in _targets(preposition, head, names, depth=0):
            yield target._replace(of_a_part=True) if narrowed else target

    # The parser may have hung the phrase that follows from some other word.
    link = names.word(noun.i + 1)
    if not heads and (link == "of" or (link in ("for", "at", "with") and noun.dep_ != "dobj")):
        index = noun.i + 2
        while (
            index < min(len(noun.doc) - 1, noun.i + 5)
            and not names.at(index)
            and noun.doc[index].tag_[:2] in ("DT", "JJ")
        ):
            index += 1
        name = names.at(index)
        if name and names.heads_phrase(name):
            yield Target(name, link)
        elif name and name.kind == ORGANIZATION and names.word(name.end) in UNITS:
            yield Target(name, link, True)


def _targets(how: str, head: Token, names: Names, depth: int) -> Iterator[Target]:
    if name := names.meant(head):
        # "The Labour group" on a council is not the party.
        part = depth > 0 or (head.lower_ == "group" and bool(PARTY.fullmatch(name.text)))
        for other in (names.meant(t) if names.at(t.i) else name for t in coordinated(head)):
            if other and other.kind == name.kind:
                yield Target(other, how, part)
        # "An inspector at Norvik's Oslo Office"
        for owner in (names.at(child.i) for child in head.lefts if child.dep_ == "poss"):
            if owner and owner.kind == ORGANIZATION and name.kind != ORGANIZATION:
                yield Target(owner, how, True)
    elif head.pos_ in ("NOUN", "PROPN") and depth < 2 and head.lower_ not in DEALING_WITH:
        unit = head.lemma_.lower() in UNITS or head.lower_ == "directors"
        modifiers, wholes = _before(head, names) if unit else (set(), [])
        for whole, link, _ in wholes:
            # "The Norvik task force" deals with Norvik. "Norvik's task force" is its own.
            if whole.kind in (ORGANIZATION, CONCEPT) and (link or not modifiers & DEALING_WITH):
                yield Target(whole, how, True)
        # "Professor of law at Oslo University", "a member of the board of Norvik"
        for preposition, inner in prepositions(head):
            after_a_field = preposition in ("at", "for", "with") and how in ("of", "in", "for")
            if after_a_field or (unit and preposition in ("of", "at")):
                yield from _targets(preposition, inner, names, depth + 1)


def _understood(noun: Token, modifiers: set[str], names: Names) -> Iterator[Target]:
    """A "company official" or a bare "spokesman" serves the sentence's only organization."""
    speaks = noun.lower_.startswith("spokes") and not modifiers
    if (speaks or (len(modifiers) == 1 and modifiers <= EMPLOYERS)) and not list(
        prepositions(noun)
    ):
        named = names.by_sentence[names.sentence_number(noun.i)]
        found = {name.text: name for name in named if name.kind == ORGANIZATION}
        # The other one in "Norvik will appeal, spokesman Ada Quill told the Post" is the hearer.
        for name in found.values() if len(found) == 1 else ():
            if name.start < noun.i and names.root(name).dep_ != "dobj":
                yield Target(name, UNDERSTOOD)


def _shared(noun: Token, names: Names) -> Iterator[Target]:
    """Two roles with one target: "founder and chairman of Norvik", "Norvik boss and founder"."""
    doc = noun.doc
    if names.word(noun.i + 1) in ("and", "&", ","):
        for other in coordinated(noun):
            own_phrase = any(child.dep_ in ("det", "poss") for child in other.lefts)
            shares = noun_word(other) in ROLE_NOUNS and not own_phrase
            if noun.i < other.i <= noun.i + MOST_MODIFIERS and shares:
                yield from _after(other, names)
    start = noun.i
    while start and doc[start - 1].tag_.startswith(("NN", "JJ")) and not names.at(start - 1):
        start -= 1
    joined = start > 2 and names.word(start - 1) in ("and", "&") and not names.at(start - 2)
    if joined and doc[start - 2].tag_ in ("NN", "NNP"):
        # In "Norvik's record and party leader Quill", the possessive ends at "record".
        is_role = noun_word(doc[start - 2]) in ROLE_NOUNS
        yield from (t for t in _before(doc[start - 2], names)[1] if is_role or t.how != "'s")
