"""A guard for KILLED, which is held to a higher standard, since a wrong one libels someone."""

from spacy.tokens import Span, Token

from kg_build.mentions.english import POSSESSIVES, SUBJECTS
from kg_build.mentions.labels import PERSON
from kg_build.relations.assertion import CONVICTING, is_asserted, is_conviction
from kg_build.relations.candidates import Candidate
from kg_build.relations.clauses import is_passive, subjects_of
from kg_build.relations.names import DASHES, Names, same_name
from newsdata.text import words

# The model must be this sure.
THRESHOLD = 0.75

KILLING = words("kill murder assassinate slay behead gun")
# These kill only where the sentence says so: "shot dead", "stabbed to death", "fatally wounded".
WOUNDING = words("shoot stab beat strangle wound poison injure bludgeon")
FATAL = words("dead death fatally mortally killed killing died")
KILLERS = words("assassin killer murderer slayer")
DEEDS = words("murder assassination killing slaying manslaughter death")
# One of these anywhere in the sentence leaves the matter open, or makes it fiction or sport.
OPEN_QUESTION = words(
    """allege allegedly allegation accuse accusation suspect suspicion deny denial claim acquit
    acquittal clear exonerate innocent innocence wrongly wrongful wrongfully falsely overturn quash
    rumour rumor reportedly supposedly attempt attempted plot conspire conspiracy threaten theory
    film movie episode character novel play game match debate poll joke dream"""
)
# These leave it open too, unless the sentence has a verdict.
PROCEEDINGS = words("charge indict indictment prosecutor prosecution try trial")
SOURCES = words(
    """police cops sheriff deputies authorities officials report source sources witness lawsuit da
    fbi"""
)
# How many tokens before a deed its verdict may be.
FARTHEST_VERDICT = 12
# How many tokens of titles may stand between a deed and its victim.
FARTHEST_VICTIM = 12


def is_proven(candidate: Candidate, names: Names) -> bool:
    """Whether the sentence itself says that the one killed the other, or reports a verdict."""
    if candidate.relation != "KILLED":
        return True
    killer, victim = candidate.wording[:2]
    people = candidate.subject.kind == candidate.object.kind == PERSON
    if not people or candidate.confidence < THRESHOLD:
        return False
    sentence = names.sentence(killer.start)
    # "Killed Reed's bill"
    owned = names.doc[victim.end + 1 : victim.end + 4]
    if names.word(victim.end) in POSSESSIVES and not any(
        t.lower_ in KILLERS | DEEDS for t in owned
    ):
        return False
    about = [token for token in sentence if _is_deadly(token) and _is_done_to(victim, token, names)]
    convicted = any(_is_convicted(candidate, token, names) for token in about)
    named = any(token.lower_ in KILLERS and _is_title_of(killer, token, names) for token in about)
    if not _is_settled(sentence, killer, victim, verdict=convicted or named):
        return False
    return convicted or named or any(_states_killing(candidate, t, names) for t in about)


def _is_deadly(word: Token) -> bool:
    lemma = word.lemma_.lower()
    if lemma in WOUNDING:
        # In "killed Lund and wounded Reed", the death is another person's.
        fatal = (token for token in word.sent if token.lower_ in FATAL)
        return any(_follows_and(word, token) or not _has_own_object(token) for token in fatal)
    return lemma in KILLING or word.lower_ in KILLERS | DEEDS


def _has_own_object(word: Token) -> bool:
    return any(child.dep_ == "dobj" and child.pos_ != "PRON" for child in word.rights)


def _follows_and(first: Token, second: Token) -> bool:
    return first.i < second.i <= first.i + 3 and first.nbor().lower_ == "and"


def _is_done_to(victim: Span, word: Token, names: Names) -> bool:
    """As in "killed Reed", "Reed was killed", "the murder of Reed" and "Reed's killer"."""
    if victim.start < word.i:
        owns = names.word(victim.end) in POSSESSIVES or victim.root.tag_ == "PRP$"
        if word.pos_ == "NOUN" or owns:
            return owns and word.i <= victim.end + 3
        # Parsers may lose the subject, but not the auxiliary or the agent of a passive.
        return word.pos_ == "VERB" and (is_passive(word) or word.dep_ == "relcl")
    # In "the killer Quill", the name is not the victim's.
    if word.lower_ in KILLERS and names.word(word.i + 1) != "of":
        return False
    between = word.doc[word.i + 1 : victim.start]
    # "Shot and killed Reed" is one deed. "Killed Lund and wounded Reed" is two.
    return len(between) <= FARTHEST_VICTIM and not any(
        (token.pos_ == "VERB" and token.dep_ != "amod" and not _is_joined(word, token))
        or (token.pos_ == "ADP" and token.lower_ not in ("of", "down", "to"))
        or (token.lower_ in (*POSSESSIVES, "wounded", "injured") and not _is_joined(word, token))
        for token in between
    )


def _is_joined(first: Token, second: Token) -> bool:
    return _follows_and(first, second) and _is_deadly(second)


def _states_killing(candidate: Candidate, token: Token, names: Names) -> bool:
    killer = candidate.wording.subject
    if token.lower_ in DEEDS - {"death"} and token.pos_ == "NOUN":
        # "The murder of Reed by Quill", "Quill's murder of Reed"
        owner = killer.root.dep_ == "poss" and names.word(token.i + 1) == "of"
        agent = (owner or _follows_by(killer)) and token.is_ancestor(killer.root)
        return agent and not _is_attributed(token)
    if token.pos_ != "VERB" or _is_attributed(token):
        return False
    # "Killed the ball and Reed scored": the object shows what sense the verb has.
    objects = [child for child in token.rights if child.dep_ == "dobj"]
    if any(child.pos_ == "NOUN" and not names.meant(child) for child in objects):
        return False
    # In a report on a match, only the plainest words mean a death.
    if token.lemma_ in ("kill", "slay", "murder") and _names_a_team(names):
        return False
    # "The gun Quill used to kill Reed"
    verb = token.head if token.head.lemma_ == "use" and token.head.dep_ == "relcl" else token
    agent = _follows_by(killer) if is_passive(verb) else _is_subject(candidate, verb, names)
    return agent and is_asserted(verb, strict=True)


def _names_a_team(names: Names) -> bool:
    return any(names.type_of(name) == "team" for name in names.every)


def _follows_by(killer: Span) -> bool:
    """As in "by Quill" and "by a gunman, Ada Quill"."""
    return any(token.lower_ == "by" for token in list(killer.root.ancestors)[:2])


def _is_subject(candidate: Candidate, verb: Token, names: Names) -> bool:
    killer = candidate.wording.subject.root
    named = any(same_name(candidate.subject, one) for one in subjects_of(verb, names))
    return named or (killer.dep_ in SUBJECTS and killer.head == verb)


def _is_title_of(killer: Span, noun: Token, names: Names) -> bool:
    """True of "Reed's killer, Quill", and of "Quill is the killer" if the article says so."""
    if noun.dep_ in ("attr", "oprd") or noun.head.lower_ == "as":
        verb = noun.head.head if noun.head.lower_ == "as" else noun.head
        return is_asserted(verb, strict=True) and not _is_attributed(verb)
    first, last = sorted((killer.root.i, noun.i))
    between = [t for t in names.doc[first:last] if t.dep_ != "amod" and not names.at(t.i)]
    # Only "of Reed" may stand between the noun and the name.
    return not any(
        t.pos_ in ("VERB", "AUX", "CCONJ") or (t.pos_ == "ADP" and t.i != noun.i + 1)
        for t in between
    ) and not (noun.i < killer.start <= noun.i + 2 and names.word(noun.i + 1) == "of")


def _is_convicted(candidate: Candidate, deed: Token, names: Names) -> bool:
    """Whether the killer was found guilty of a deed or punished for it, and not for another."""
    doc, index = names.doc, deed.i - 1
    if deed.lower_ not in DEEDS and deed.tag_ != "VBG":
        return False
    while index > 0 and doc[index].tag_.startswith(("DT", "JJ", "NN", "CD", "POS", "RB", "HYPH")):
        index -= 1
    link = names.word(index)
    # "Admitted murdering Reed"
    if doc[index].lemma_ == "admit":
        link, index = "to", index + 1
    if link not in ("of", "for", "to", "in"):
        return False
    for word in reversed(doc[max(names.sentence(deed.i).start, index - FARTHEST_VERDICT) : index]):
        if word.lemma_ in CONVICTING and (word.pos_ == "VERB" or word.lower_ == "guilty"):
            hearsay = word.lemma_ in ("admit", "confess") and _is_attributed(word)
            # In America, someone "jailed in" a killing is awaiting trial.
            waiting = link == "in" and word.lemma_ in ("jail", "imprison")
            verb = word if word.pos_ == "VERB" else word.head
            # "Quill was jailed", "the judge jailed Quill", "found Quill guilty"
            killer = candidate.wording.subject
            punished = _is_subject(candidate, verb, names) or verb.i < killer.start < index
            return punished and not hearsay and not waiting and is_conviction(word)
        # "Convicted of perjury in the murder of"
        other_offence = word.lower_ in ("of", "for") and word.head.lemma_ in CONVICTING
        if word.pos_ in ("VERB", "AUX") or other_offence:
            break
    return False


def _is_settled(sentence: Span, killer: Span, victim: Span, verdict: bool) -> bool:
    """No word leaves the matter open, unless it only describes someone else: "the accused spy"."""
    doubts = OPEN_QUESTION if verdict else OPEN_QUESTION | PROCEEDINGS
    for token in sentence:
        if token.lemma_.lower() in doubts or token.lower_ in doubts:
            described = token.head.head if token.head.dep_ == "appos" else token.head
            follows = token.i > max(killer.end, victim.end)
            if not (token.dep_ == "amod" and follows and described not in killer):
                return False
    return True


def _is_attributed(word: Token) -> bool:
    """A charge with "police said" or "according to" is a report, however it is parsed."""
    sentence = word.sent
    # "Police: Quill killed Reed"
    marked = any(token.text in (":", *DASHES) and token.whitespace_ for token in sentence)
    if marked and any(token.lower_ in SOURCES for token in sentence):
        return True
    if word.dep_ == "relcl" and not any(child.dep_ == "parataxis" for child in word.children):
        return False
    return any(t.lower_ == "according" or t.lemma_.lower() in ("say", "tell") for t in sentence)
