"""Who holds a role that a noun names, and towards whom.

"Norvik chairman Ada Quill", "Quill, the chairman of Norvik" and "Quill is Norvik's chairman" all
give one Role.
"""

from collections.abc import Iterator
from typing import NamedTuple

from spacy.tokens import Token

from kg_build.relations.assertion import has_ended, is_asserted
from kg_build.relations.clauses import is_passive, prepositions, subjects_of
from kg_build.relations.names import GROUP, ORGANIZATION, PERSON, Name, Names, coordinated

FORMER = frozenset(
    """former formerly ex late onetime erstwhile retired ousted sacked deposed previous then past
    fired""".split()
)
UNREAL = frozenset(
    """alleged suspected accused purported supposed reputed rumoured rumored possible potential
    likely prospective future next would incoming elect designate aspiring presumed proposed fake
    fictional no not""".split()
)
HONORIFICS = frozenset(
    "mr mrs ms miss dr sir dame lord lady prof professor rev lt col gen maj capt sgt cmdr adm".split()
)
# Parts of an organization: whoever serves one of them serves the whole.
UNITS = frozenset(
    """board division unit department office service committee subcommittee panel team staff bureau
    arm branch business operation program programme project centre center laboratory lab faculty
    school council wing section group campaign administration squad side""".split()
)
BEING = frozenset("be become remain".split())
APPOINTING = frozenset("name appoint elect make reelect promote swear confirm hire".split())
SERVING = frozenset("serve work act continue".split())
STARTING = APPOINTING | set("join take succeed replace start return".split())
LEAVING = frozenset("resign retire quit step stand sack fire dismiss oust".split())
_MODIFIER_TAGS = ("NN", "JJ", "VBG", "VBN", "HYPH", "CD")
LONGEST_TITLE = 7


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


def roles(noun: Token, names: Names, strict: bool = False) -> Iterator[Role]:
    holders = list(_holders(noun, names, strict))
    if not holders:
        return
    modifiers, before = _before(noun, names)
    after = {
        names.word(noun.i + 1),
        names.word(noun.i + 2) if names.word(noun.i + 1) == "-" else "",
    }
    if modifiers & UNREAL or after & {"elect", "designate", "to-be", "hopeful", "nominee"}:
        return
    targets = [*before, *_after(noun, names)]
    if not targets:
        targets = list(_shared(noun, names))
    for holder, ended in holders:
        for target, how, part in targets:
            if target != holder:
                former = ended or bool(modifiers & FORMER)
                yield Role(holder, target, how, frozenset(modifiers), former, part)


Target = tuple[Name, str, bool]


def _before(noun: Token, names: Names) -> tuple[set[str], list[Target]]:
    """The words and names to the left of a noun, read off the surface: parsers garble titles."""
    doc = noun.doc
    modifiers: set[str] = set()
    targets: list[Target] = []
    index, how = noun.i - 1, ""
    first = names.sentence(noun.i).start
    while index >= first and noun.i - index <= LONGEST_TITLE + sum(
        t.end - t.start for t, *_ in targets
    ):
        token, word = doc[index], doc[index].lower_
        if name := names.at(index):
            if targets and (how or name.kind == PERSON):
                break
            if names.word(name.end) == "-" and names.word(name.end + 1) not in ("born",):
                break
            targets.append((name, how, False))
            index = name.start
            if how:
                break
        elif token.tag_ == "POS":
            if targets and targets[0][0].kind != GROUP:
                break
            how = "'s"
            if not names.at(index - 1):
                owner = names.meant(doc[index - 1]) if index > first else None
                targets += [(owner, how, False)] if owner else []
                break
        elif token.tag_ in ("PRP$", "WP$"):
            owner = names.meant(token)
            targets += [(owner, "'s", False)] if owner and not targets else []
            break
        elif word == ")" and (inner := names.at(index - 1)) and names.word(inner.start - 1) == "(":
            index = inner.start - 1
        elif word in FORMER or word in UNREAL or word.startswith("ex-"):
            modifiers.add("ex" if word.startswith("ex-") else word)
        elif token.tag_.startswith(_MODIFIER_TAGS) and _modifies(token, noun):
            if not targets:
                modifiers.add(word)
        elif word == "be" and names.word(index - 1) == "-":
            modifiers.add("would")
        else:
            break
        index -= 1
    if noun.lower_.startswith("ex-"):
        modifiers.add("ex")
    modifiers.update(c.lower_ for c in noun.lefts if c.lower_ in FORMER or c.lower_ in UNREAL)
    # In "told Reuters Chairman Quill had left", the name belongs to the verb.
    return modifiers, [t for t in targets if t[1] or not _stands_alone(t[0], noun, names)]


def _modifies(token: Token, noun: Token) -> bool:
    if token.ent_type_ in ("DATE", "TIME") and token.dep_ in ("npadvmod", "pobj"):
        return False
    return not token.tag_.startswith("VB") or token.dep_ in ("amod", "compound", "nmod")


def _stands_alone(name: Name, noun: Token, names: Names) -> bool:
    root = names.root(name)
    return (
        root.dep_ in ("dobj", "pobj", "dative")
        and not root.is_ancestor(noun)
        and noun.dep_ == "nsubj"
    )


def _after(noun: Token, names: Names) -> Iterator[Target]:
    heads = list(prepositions(noun))
    # "President Ada Quill of Norland": the phrase hangs from the name.
    if (name := _titled(noun, names)) and names.word(name.end) == "of":
        heads += [pair for pair in prepositions(names.root(name)) if pair[0] == "of"]
    if noun.dep_ == "pobj" and noun.head.lower_ == "as":
        verb = noun.head.head
        heads += [pair for pair in prepositions(verb) if pair[0] in ("at", "for", "with")]
    for preposition, head in heads:
        yield from _targets(preposition, head, names, False, 0)


def _targets(how: str, head: Token, names: Names, part: bool, depth: int) -> Iterator[Target]:
    for token in coordinated(head):
        if token != head and (token.dep_ != "conj" or not names.at(token.i)):
            continue
        if name := names.meant(token):
            if token == head or (first := names.meant(head)) and first.kind == name.kind:
                yield name, how, part
        elif token.pos_ in ("NOUN", "PROPN") and depth < 2:
            # "Professor of law at Oslo University", "a member of the board of Norvik".
            unit = token.lemma_.lower() in UNITS
            if unit:
                for owner, _, _ in _before(token, names)[1]:
                    if owner.kind == ORGANIZATION:
                        yield owner, how, True
            for preposition, inner in prepositions(token):
                if (
                    preposition in ("at", "for", "with")
                    and how in ("of", "in", "for")
                    or (unit and preposition in ("of", "at"))
                    or token.lower_ == "directors"
                ):
                    yield from _targets(preposition, inner, names, True, depth + 1)


def _shared(noun: Token, names: Names) -> Iterator[Target]:
    """ "Founder and chairman of Norvik", "Norvik chairman and founder": one target for both."""
    doc = noun.doc
    if names.word(noun.i + 1) in ("and", "&", ","):
        for other in coordinated(noun):
            if noun.i < other.i <= noun.i + 6 and not any(
                c.dep_ in ("det", "poss") for c in other.lefts
            ):
                yield from _after(other, names)
    start = noun.i
    while start and doc[start - 1].tag_.startswith(("NN", "JJ")) and not names.at(start - 1):
        start -= 1
    if names.word(start - 1) == "and" and start > 2 and not names.at(start - 2):
        if doc[start - 2].pos_ in ("NOUN", "PROPN") and doc[start - 2].tag_ != "NNS":
            yield from _before(doc[start - 2], names)[1]


def _titled(noun: Token, names: Names) -> Name | None:
    """The name that directly follows a noun."""
    index = noun.i + 1
    while not names.at(index) and names.word(index).rstrip(".") in HONORIFICS | {""}:
        index += 1
        if index > noun.i + 4:
            return None
    name = names.at(index)
    if not name or name.start != index or name.kind == GROUP:
        return None
    if names.sentence_number(index) != names.sentence_number(noun.i):
        return None
    # "Told the chairman Quill had left": two phrases that only happen to touch.
    root = names.root(name)
    if (
        noun.dep_ in ("dobj", "pobj")
        and root.dep_ == "nsubj"
        and noun.n_lefts
        and noun.left_edge.tag_ == "DT"
    ):
        return None
    # "Norvik chairman Quill's wife" still names the chairman; "the rival Norvik bid" does not.
    if name.kind != PERSON and root.dep_ in ("compound", "nmod") and root.head.i >= name.end:
        return None
    return name


def _holders(noun: Token, names: Names, strict: bool) -> Iterator[tuple[Name, bool]]:
    """Those who have the role, and whether the sentence says that they no longer do."""
    if name := _titled(noun, names):
        yield name, False
        if noun.tag_ in ("NNS", "NNPS"):
            yield from ((other, False) for other in names.all_meant(names.root(name))[1:])
        return
    if noun.dep_ in ("compound", "amod", "nmod", "poss") and not _ends_title(noun, names):
        return
    if named := _apposed(noun, names):
        yield from ((name, False) for name in named)
        return
    first = noun
    while (
        first.dep_ == "conj" and first.head.pos_ in ("NOUN", "PROPN") and not names.at(first.head.i)
    ):
        first = first.head
    if first != noun and noun not in coordinated(first):
        return
    link, head = first.dep_, first.head
    if first != noun and link != "attr" and (named := _apposed(first, names)):
        # "Quill, a lawyer, and the chairman of Norvik met" has two people.
        if not (names.word(noun.left_edge.i - 2) == "," and noun.left_edge.lower_ in ("the", "a")):
            yield from ((name, False) for name in named)
    elif link == "attr" and head.lemma_ in BEING:
        yield from _predicated(head, names, strict, head.lemma_ == "be" and has_ended(head))
    elif link == "nsubj" and head.lemma_ == "be" and is_asserted(head, strict=strict):
        for child in head.rights:
            if child.dep_ == "attr" and names.at(child.i):
                yield from ((name, has_ended(head)) for name in names.all_meant(child))
    elif link in ("oprd", "xcomp", "dobj") and head.lemma_ in APPOINTING:
        if link != "dobj" or is_passive(head):
            yield from _predicated(head, names, strict, False)
    elif link == "pobj" and head.lower_ == "as" and head.head.pos_ == "VERB":
        verb = head.head
        if verb.lemma_ in SERVING | STARTING | LEAVING:
            ended = verb.lemma_ in LEAVING or (verb.lemma_ in SERVING and has_ended(verb))
            yield from _predicated(verb, names, strict, ended)


def _ends_title(noun: Token, names: Names) -> bool:
    return names.word(noun.i + 1) in (",", "and", "of", "for", "at", "with")


def _predicated(
    verb: Token, names: Names, strict: bool, ended: bool
) -> Iterator[tuple[Name, bool]]:
    if not is_asserted(verb, strict=strict):
        return
    holders = subjects_of(verb, names)
    if verb.lemma_ in APPOINTING | {"sack", "fire", "dismiss", "oust"} and not is_passive(verb):
        holders = [n for c in verb.rights if c.dep_ == "dobj" for n in names.all_meant(c)]
    elif verb.lemma_ in ("succeed", "replace") and is_passive(verb):
        ended = True
    yield from ((holder, ended) for holder in holders)


def _apposed(noun: Token, names: Names) -> list[Name]:
    """The names that a noun is set beside with a comma, on either side."""
    doc = noun.doc
    # "Ada Quill, 52, the chairman"
    start = _phrase_start(noun, names)
    if names.word(start - 1) in (",", "-", "--", "—", "–", "("):
        index = start - 2
        if index > 1 and doc[index].like_num and names.word(index - 1) == ",":
            index -= 2
        name = names.at(index)
        if (
            name
            and name.kind == "Place"
            and noun.dep_ == "appos"
            and (own := names.at(noun.head.i))
        ):
            name = own
        if name and not _is_clause_subject(noun, name, names) and not _names_another(noun, names):
            if noun.tag_ in ("NNS", "NNPS"):
                together = [names.root(name), *names.root(name).conjuncts]
                return [n for t in together if (n := names.at(t.i))] if len(together) > 1 else []
            return [name]
    if noun.dep_ == "appos" and (name := names.at(noun.head.i)) and not _names_another(noun, names):
        return [name]
    # "The chairman of Norvik, Ada Quill"
    index = _phrase_end(noun, names)
    name = names.at(index + 1) if names.word(index) in (",", "-", "--", "—", "–") else None
    if (
        name is None
        and names.word(index) == ","
        and names.word(index + 1).rstrip(".") in HONORIFICS
    ):
        name = names.at(index + 2)
    if name is None:
        return []
    root = names.root(name)
    if root.dep_ == "appos" or (root.dep_ == "conj" and not _in_list(root)):
        return names.all_meant(root) if noun.tag_ == "NNS" else [name]
    # "A professor at Oslo University, Quill helped"
    if root.dep_ in ("nsubj", "nsubjpass") and noun.left_edge.is_sent_start and noun.dep_ != "pobj":
        return [name]
    return []


def _is_clause_subject(noun: Token, name: Name, names: Names) -> bool:
    """ "In Oslo, the chairman said": the comma ends an opening phrase, and sets nothing beside it."""
    if noun.dep_ == "conj":
        return _in_list(noun)
    if noun.dep_ not in ("nsubj", "nsubjpass"):
        return False
    return names.root(name).dep_ not in ("nsubj", "nsubjpass") or names.root(name).head != noun.head


def _in_list(token: Token) -> bool:
    return any(child.dep_ == "cc" for part in (token, *token.conjuncts) for child in part.rights)


def _names_another(noun: Token, names: Names) -> bool:
    """ "Ada Quill, the chairman, Tom Reed, and others" leaves it open whose title this is."""
    index = _phrase_end(noun, names)
    name = names.at(index + 1) if names.word(index) == "," else None
    return bool(name and name.kind == PERSON and names.root(name).dep_ == "appos")


def _phrase_start(noun: Token, names: Names) -> int:
    doc, index = noun.doc, noun.i
    while index and not doc[index].is_sent_start:
        token = doc[index - 1]
        if not (
            names.at(token.i) or token.tag_.startswith((*_MODIFIER_TAGS, "POS", "DT", "PRP$", "RB"))
        ):
            break
        index -= 1
    return index


def _phrase_end(noun: Token, names: Names) -> int:
    """The first token after a noun and the "of" phrases that follow it."""
    doc, index = noun.doc, noun.i + 1
    if names.word(index) not in ("of", "for", "at", "with", "to", "in"):
        return index
    end = names.sentence(noun.i).end
    while index < end and (
        names.at(index)
        or doc[index].tag_.startswith(("NN", "JJ", "DT", "POS", "HYPH"))
        or names.word(index) in ("of", "for", "at", "with", "to", "in")
    ):
        index += 1
    return index
