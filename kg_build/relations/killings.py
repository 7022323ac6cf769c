"""KILLED, held to a higher standard than the rest, since a wrong one libels someone."""

from collections.abc import Iterator

from spacy.tokens import Token

from kg_build.mentions.english import OFFICES
from kg_build.mentions.entity_types import is_about_team_sport
from kg_build.mentions.labels import PERSON
from kg_build.relations.assertion import CONVICTING, is_asserted, is_conviction, is_denied
from kg_build.relations.clauses import Link, is_passive, prepositions, subjects_of
from kg_build.relations.found import Found
from kg_build.relations.names import DASHES, Name, Names
from kg_build.relations.roles import roles
from kg_build.relations.vocabulary import KILLERS, UNREAL
from newsdata.text import words

KILLING = words("kill murder assassinate slay behead") | {"gun down"}
# These kill only where the clause says so: "shot dead", "stabbed to death", "fatally wounded".
WOUNDING = words("shoot stab beat strangle wound poison injure bludgeon")
FATAL = words("dead death fatally mortally")
FARTHEST_VERDICT = 12
DEEDS = words("murder assassination killing slaying manslaughter")
# One of these anywhere in the sentence leaves the matter open, or makes it fiction or sport.
OPEN_QUESTION = words(
    """allege allegedly allegation accuse accusation suspect suspicion deny denial claim acquit
    acquittal clear exonerate innocent innocence wrongly wrongful wrongfully falsely overturn quash
    rumour rumor reportedly supposedly attempt attempted plot conspire conspiracy threaten theory
    film movie episode character novel play game match debate poll joke dream"""
)
SOURCES = words(
    """police cops sheriff deputies authorities officials report source sources witness lawsuit da
    fbi"""
)
# These leave it open too, unless the sentence has a verdict.
PROCEEDINGS = words("charge indict indictment prosecutor prosecution try trial")


def killing_by_verb(link: Link, names: Names) -> Iterator[Found]:
    killer, phrase, victim, verb = link[:4]
    if killer.kind != PERSON or victim.kind != PERSON:
        return
    if phrase not in KILLING and not (phrase in WOUNDING and _is_fatal(verb)):
        return
    # "Killed the ball and Reed scored": the first object shows what sense the verb has.
    if any(child.dep_ == "dobj" and not names.meant(child) for child in verb.rights):
        return
    # In a report on a match, only the plainest words mean a death.
    if phrase in ("kill", "slay", "murder") and is_about_team_sport(names.doc):
        return
    if _is_settled(verb, killer) and is_asserted(verb, strict=True) and not _is_attributed(verb):
        yield Found(killer, "KILLED", victim, "KILLED verb")


def killing_by_word(token: Token, word: str, names: Names) -> Iterator[Found]:
    """As in "Reed's killer", "convicted of murdering Reed", "fired the shot that killed Reed"."""
    if word in KILLERS:
        found = roles(token, names, strict=True)
        pairs = [(role.holder, role.target) for role in found if role.how in ("", "'s", "of")]
        rule = "KILLED noun"
    elif word in DEEDS or (token.tag_ == "VBG" and token.lemma_ in KILLING):
        victims = list(_victims(token, names))
        pairs = [(killer, victim) for killer in _convicted(token, names) for victim in victims]
        rule = "KILLED conviction"
        if not pairs and word in DEEDS:
            pairs = [(killer, victim) for killer in _agents(token, names) for victim in victims]
            rule = "KILLED noun"
    elif word in ("shot", "bullet", "gun", "shotgun", "rifle", "pistol", "revolver"):
        pairs = list(_shooting(token, names))
        rule = "KILLED verb"
    else:
        return
    for killer, victim in pairs:
        if killer.kind == victim.kind == PERSON and _is_settled(
            token, killer, verdict=rule == "KILLED conviction" or word in KILLERS
        ):
            yield Found(killer, "KILLED", victim, rule)


def _convicted(deed: Token, names: Names) -> list[Name]:
    """Who was found guilty of a deed, or punished for it, by the nearest such word before it."""
    doc, index = names.doc, deed.i - 1
    while index > 0 and doc[index].tag_.startswith(("DT", "JJ", "NN", "CD", "POS")):
        index -= 1
    link = names.word(index)
    if link not in ("of", "for", "to", "in"):
        return []
    for word in reversed(doc[max(names.sentence(deed.i).start, index - FARTHEST_VERDICT) : index]):
        if word.lemma_ in CONVICTING and (word.pos_ == "VERB" or word.lower_ == "guilty"):
            hearsay = word.lemma_ in ("admit", "confess") and _is_attributed(word)
            # In America, someone "jailed in" a killing is awaiting trial.
            if (
                hearsay
                or not is_conviction(word)
                or (link == "in" and word.lemma_ in ("jail", "imprison"))
            ):
                return []
            if word.lower_ == "guilty" and (name := names.at(word.i - 1)):
                return [name]
            verb = word if word.pos_ == "VERB" else word.head
            objects = [child for child in verb.rights if child.dep_ == "dobj"]
            if objects and verb.lemma_ != "serve":
                return names.all_meant(objects[0])
            return subjects_of(verb, names)
        # "Convicted of perjury in the murder of" is a conviction for something else.
        if word.pos_ in ("VERB", "AUX") or (
            word.lower_ in ("of", "for") and word.head.lemma_ in CONVICTING
        ):
            break
    return []


def _agents(deed: Token, names: Names) -> list[Name]:
    """As in "the murder of Reed by Quill"."""
    if deed.left_edge.lower_ != "the" or any(child.lower_ in UNREAL for child in deed.lefts):
        return []
    return [n for word, head in prepositions(deed) if word == "by" for n in names.all_meant(head)]


def _shooting(shot: Token, names: Names) -> Iterator[tuple[Name, Name]]:
    fired = shot.head
    # "The gun Quill used to kill Reed"
    killer = names.after_titles(shot.i + 1 + (names.word(shot.i + 1) == "that"))
    if killer and names.doc[killer.end : killer.end + 3].text in ("used to kill", "used to murder"):
        victim = names.after_titles(killer.end + 3 + (names.word(killer.end + 3) in OFFICES))
        if victim and names.heads_phrase(victim) and not _is_attributed(names.doc[killer.end]):
            yield killer, victim
    if fired.lemma_ != "fire" or shot.dep_ != "dobj" or _is_attributed(fired):
        return
    for verb in shot.rights:
        if verb.lemma_ == "kill" and is_asserted(fired, strict=True) and is_asserted(verb):
            for victim in _victims(verb, names):
                yield from ((killer, victim) for killer in subjects_of(fired, names))


def _victims(deed: Token, names: Names) -> Iterator[Name]:
    for child in deed.children:
        # "Quill's murder of Reed" has the killer in the possessive.
        if child.dep_ == "poss" and names.word(deed.i + 1) != "of" and (name := names.at(child.i)):
            yield name
        elif child.dep_ == "dobj" and names.meant(child):
            yield from names.all_meant(child)
        elif child.lower_ == "of":
            for target in child.rights:
                yield from names.all_meant(target)


def _is_fatal(verb: Token) -> bool:
    # "Was shot by Quill and killed"
    for other in verb.rights:
        same_victim = other.dep_ == "conj" and not any(
            c.dep_ in ("dobj", "nsubjpass", "nsubj", "agent") for c in other.children
        )
        dies = other.lemma_ == "kill" or any(child.lower_ in FATAL for child in other.lefts)
        if same_victim and dies and is_passive(verb) and not is_denied(other):
            return True
        # "Shot Reed, killing him"
        him = any(c.dep_ == "dobj" and c.lower_ in ("him", "her") for c in other.rights)
        if (
            dies
            and him
            and other.dep_ in ("advcl", "conj")
            and other.tag_ != "VB"
            and not is_denied(other)
        ):
            return True
    return any(
        child.lower_ in FATAL
        or (child.lower_ == "to" and any(c.lower_ == "death" for c in child.rights))
        for child in verb.children
    )


def _is_settled(word: Token, killer: Name, *, verdict: bool = False) -> bool:
    """No word leaves the matter open, unless it only describes someone else: "the accused spy"."""
    doubts = OPEN_QUESTION if verdict else OPEN_QUESTION | PROCEEDINGS
    for token in word.sent:
        if token.lemma_.lower() in doubts or token.lower_ in doubts:
            described = token.head.head if token.head.dep_ == "appos" else token.head
            aside = token.dep_ == "amod" and token.i > max(word.i, killer.end)
            if not aside or killer.start <= described.i < killer.end:
                return False
    return True


def _is_attributed(verb: Token) -> bool:
    """A charge with "police said" or "according to" is a report, however it is parsed."""
    sentence = verb.sent
    # "Police: Quill killed Reed"
    if any(t.text in (":", *DASHES) for t in sentence) and any(
        t.lower_ in SOURCES for t in sentence
    ):
        return True
    if verb.dep_ == "relcl" and not any(child.dep_ == "parataxis" for child in verb.children):
        return False
    return any(t.lower_ == "according" or t.lemma_.lower() in ("say", "tell") for t in verb.sent)
