"""KILLED, held to a higher standard than the rest, since a wrong one libels someone."""

from collections.abc import Iterator

from spacy.tokens import Span, Token

from kg_build.relations.assertion import CONVICTING, is_asserted, is_conviction
from kg_build.relations.clauses import Link, subjects_of
from kg_build.relations.found import Found
from kg_build.relations.names import PERSON, Name, Names
from kg_build.relations.roles import roles

KILLING = frozenset("kill murder assassinate slay behead".split()) | {"gun down"}
# These kill only where the clause says so: "shot dead", "stabbed to death", "fatally wounded".
WOUNDING = frozenset("shoot stab beat strangle wound poison injure bludgeon".split())
FATAL = frozenset("dead death fatally mortally".split())
KILLERS = frozenset("assassin killer murderer slayer".split())
DEEDS = frozenset("murder assassination killing slaying manslaughter".split())
# One of these anywhere in the sentence leaves the matter open, or makes it fiction or sport.
OPEN_QUESTION = frozenset(
    """allege allegedly allegation accuse accusation suspect charge indict indictment deny denial
    claim acquit acquittal clear exonerate innocent innocence wrongly wrongful wrongfully falsely
    overturn quash rumour rumor prosecutor prosecution reportedly supposedly attempt attempted plot
    conspire conspiracy threaten try theory film movie episode character novel play game match
    joke dream""".split()
)


def killing_by_verb(link: Link) -> Iterator[Found]:
    killer, phrase, victim, verb, _ = link
    if killer.kind != PERSON or victim.kind != PERSON:
        return
    if phrase not in KILLING and not (phrase in WOUNDING and _is_fatal(verb)):
        return
    if _is_settled(verb.sent) and is_asserted(verb, strict=True) and not _is_attributed(verb):
        yield Found(killer, "KILLED", victim, "KILLED verb")


def killing_by_noun(noun: Token, word: str, names: Names) -> Iterator[Found]:
    if word in KILLERS and _is_settled(noun.sent):
        for role in roles(noun, names, strict=True):
            if role.holder.kind == role.target.kind == PERSON and role.how in ("", "'s", "of"):
                yield Found(role.holder, "KILLED", role.target, "KILLED noun")
    elif word in DEEDS and _is_settled(noun.sent):
        for killer in _culprits(noun, names):
            for victim in _victims(noun, names):
                if killer.kind == victim.kind == PERSON:
                    yield Found(killer, "KILLED", victim, "KILLED conviction")


def _culprits(deed: Token, names: Names) -> list[Name]:
    """Who was convicted of a deed, or jailed for it."""
    if deed.dep_ != "pobj" or deed.head.lower_ not in ("of", "for", "to", "in"):
        return []
    for word in list(deed.head.ancestors)[:5]:
        if word.lemma_ in CONVICTING and (word.pos_ == "VERB" or word.lower_ == "guilty"):
            verb = word if word.pos_ == "VERB" else word.head
            if not is_conviction(word):
                return []
            objects = [c for c in verb.rights if c.dep_ == "dobj"]
            if objects and verb.lemma_ != "serve":
                return names.all_meant(objects[0])
            return subjects_of(verb, names)
        if word.pos_ in ("VERB", "AUX"):
            break
    return []


def _victims(deed: Token, names: Names) -> Iterator[Name]:
    for child in deed.children:
        if child.dep_ == "poss" and (name := names.at(child.i)):
            yield name
        elif child.lower_ == "of":
            for target in child.rights:
                yield from names.all_meant(target)


def _is_fatal(verb: Token) -> bool:
    return any(
        child.lower_ in FATAL
        or (child.lower_ == "to" and any(c.lower_ == "death" for c in child.rights))
        for child in verb.children
    )


def _is_settled(sentence: Span) -> bool:
    return not any(t.lemma_.lower() in OPEN_QUESTION or t.lower_ in OPEN_QUESTION for t in sentence)


def _is_attributed(verb: Token) -> bool:
    """ "..., police said" and "according to a witness" report a charge, however they are parsed."""
    if verb.dep_ == "relcl":
        return False
    return any(t.lower_ == "according" or t.lemma_.lower() in ("say", "tell") for t in verb.sent)
