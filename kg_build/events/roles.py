"""Checking the model's choice of an event's parties against the dependency parse.

The model's worst mistakes are to swap a victim and an attacker, and to take the only name in a
sentence for the accused. The parser makes other mistakes, so the two seldom agree on a wrong party.
"""

from spacy.tokens import Span, Token

from kg_build.events.candidates import Candidate, Party, is_agent_noun
from kg_build.mentions.english import POSSESSIVES
from kg_build.relations.names import Names
from newsdata.text import words

# The actor of these kinds is never the subject of a passive, as it is in "Quill was appointed".
TRANSITIVE = words("acquisition lawsuit charge penalty acquittal criticism release attack")
# The subject of these verbs, where they have an object, is never the target.
ACTIVE = words("sue accuse criticise criticize blame condemn buy acquire beat defeat")
# The subject of these verbs keeps their own job.
HIRING = words("hire appoint name nominate recruit pick promote sack fire dismiss oust axe")
# The subject of these verbs is the one who suffers: "Quill faces trial", "Quill died".
UNDERGOING = words(
    "die pass perish drown succumb lose face serve receive get stand plead admit suffer survive"
)
# "The case against Quill" and "the body of Reed" are about that person. "The brother of" is not.
PROCEEDINGS = words(
    """case trial charge allegation accusation investigation inquiry probe hearing prosecution
    indictment arrest conviction sentence ban suspension fine appeal"""
)
DEATHS = words("body remains death murder killing assassination killer murderer funeral")
# Dependencies within the phrase that names someone: "the actress Ada Quill, 40, and Tom Reed".
WITHIN_A_PHRASE = ("appos", "conj", "compound", "nmod")


def contradicts_the_parse(found: Candidate) -> bool:
    """Whether the parse rules out a party of any type."""
    checks = _has_passive_actor, _has_target_as_subject, _blames_another, _moves_another
    return any(check(found) for check in checks)


def _moves_another(found: Candidate) -> bool:
    """As in "Quill hired a lawyer" and "to replace Quill", with Quill as the one who is hired."""
    if found.kind not in ("appointment", "departure") or found.actor is None:
        return False
    head, verb = _phrase_head(found.actor.span.root), found.trigger
    if head.head != verb:
        return False
    if verb.lemma_.lower() in ("replace", "succeed"):
        return head.dep_ == "dobj" and found.kind == "appointment"
    # A headline drops "is": "Quill named chairman".
    passive = is_headline(verb.sent) and verb.lower_.endswith("ed")
    return head.dep_ == "nsubj" and verb.lemma_.lower() in HIRING and not passive


def _has_target_as_subject(found: Candidate) -> bool:
    """As in "Norvik's owner sued the state", with Norvik as the one who is sued."""
    verb, target = found.trigger, found.target
    if target is None or verb.lemma_.lower() not in ACTIVE or verb.pos_ != "VERB":
        return False
    subjects = (child for child in verb.lefts if child.dep_ == "nsubj")
    has_object = any(child.dep_ == "dobj" for child in verb.rights)
    return has_object and any(target.span.root in one.subtree for one in subjects)


def _blames_another(found: Candidate) -> bool:
    """As in "sued the buyer of Norvik", with Norvik as the one who is sued."""
    if found.kind not in ("lawsuit", "charge", "penalty") or found.target is None:
        return False
    word = found.target.span.root
    if word.ent_type_ == "PERSON" or word.pos_ == "PRON":
        return False
    nouns = _nouns_above(found.target, found.trigger)
    return any(noun.pos_ == "NOUN" and is_agent_noun(noun) for noun in nouns)


def _has_passive_actor(found: Candidate) -> bool:
    """As in "Quill was sued", with Quill as the one who sues."""
    if found.kind not in TRANSITIVE or found.actor is None:
        return False
    root, trigger = found.actor.span.root, found.trigger
    # A headline has its active verbs in the present, and drops the "is" of a passive.
    in_headline = is_headline(trigger.sent) and trigger.lower_.endswith("ed")
    bare = found.actor.span.end == trigger.i and not any(c.dep_ == "dobj" for c in trigger.rights)
    return (root.dep_ == "nsubjpass" and root.head == trigger) or (in_headline and bare)


def is_headline(sentence: Span) -> bool:
    return sentence.start == 0 and not sentence.text.rstrip().endswith(".")


def parse_agrees(one: Party, found: Candidate, names: Names) -> bool:
    """Whether a person can have the role that the model gave, in a charge or the like."""
    head, trigger = _phrase_head(one.span.root), found.trigger
    is_target = one is found.target
    if is_target and (_does(head, trigger) or _is_of_another(head, trigger, names)):
        return False
    if not is_target and _undergoes(head, trigger):
        return False
    if is_target and found.kind in ("attack", "death") and _may_be_the_attacker(one, trigger):
        return False
    about_them = DEATHS if is_target and found.kind in ("attack", "death") else PROCEEDINGS
    return all(noun.lemma_.lower() in about_them for noun in _nouns_above(one, trigger))


def _may_be_the_attacker(one: Party, trigger: Token) -> bool:
    """As in "the Quill murders" and "Quill comes out shooting"."""
    root = one.span.root
    if one.span.end == trigger.i and trigger.pos_ == "NOUN" and root.pos_ != "PRON":
        return trigger.lemma_ != "death"
    subject = root.dep_ == "nsubj" and root.head == trigger.head != trigger
    return subject and trigger.tag_ == "VBG" and trigger.lemma_ not in UNDERGOING


def _phrase_head(word: Token) -> Token:
    while word.dep_ in WITHIN_A_PHRASE and word.head.pos_ not in ("VERB", "AUX"):
        word = word.head
    # "Three people, including Quill"
    included = word.dep_ == "pobj" and word.head.lower_ == "including"
    return _phrase_head(word.head.head) if included else word


def _does(head: Token, verb: Token) -> bool:
    """Whether a phrase is the agent of the trigger, as in "Quill arrested Reed"."""
    if verb.pos_ != "VERB" or verb.lemma_.lower() in UNDERGOING:
        return False
    if head.head.dep_ == "agent" and head.head.head == verb:
        return True
    # A headline drops "is": "Quill fined £5,000" and "Quill banned two years" are passive.
    objects = [
        c for c in verb.rights if c.dep_ == "dobj" and not any(t.like_num for t in c.subtree)
    ]
    has_other = any(c.pos_ in ("PROPN", "PRON") or c.left_edge.pos_ == "DET" for c in objects)
    return head.dep_ == "nsubj" and head.head == verb and has_other


def _undergoes(head: Token, trigger: Token) -> bool:
    """Whether a phrase is the patient of the trigger: "shot Quill", "the attack on Quill"."""
    if head.head == trigger:
        return head.dep_ in ("dobj", "nsubjpass")
    return trigger.pos_ == "NOUN" and head.head.head == trigger and head.head.lower_ in ("of", "on")


def _is_of_another(head: Token, verb: Token, names: Names) -> bool:
    """Whether a passive has someone else as subject: "Quill cheered as a burglar was arrested"."""
    subject = next((child for child in verb.lefts if child.dep_ == "nsubjpass"), None)
    if subject is None or subject.pos_ == "PRON" or _phrase_head(subject) == head:
        return False
    if subject.is_ancestor(head):
        return False
    return not names.at(subject.i) and subject.left_edge.lower_ != "the"


def _nouns_above(one: Party, trigger: Token) -> list[Token]:
    """The nouns that a name only modifies on its way to the trigger: "the brother of Quill"."""
    span, head = one.span, _phrase_head(one.span.root)
    has_s = span.doc[span.end : span.end + 1].text.lower() in POSSESSIVES
    # Parsers may take "Quill's brother Tom" for one phrase.
    start = span.root if has_s else head
    nouns: list[Token] = []
    if start == trigger or start.is_ancestor(trigger):
        return nouns
    for word in start.ancestors:
        if word == trigger:
            break
        # In "Quill's murder trial", the trigger may be either noun.
        if word.pos_ in ("NOUN", "PROPN") and (trigger.head, trigger.dep_) != (word, "compound"):
            nouns.append(word)
        if word.is_ancestor(trigger):
            break
    return nouns
