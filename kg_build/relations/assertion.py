"""Whether a text asserts a clause, or only denies, supposes, plans, alleges or asks it.

A clause inside another counts only where the outer one is known to pass its truth on, so an
unforeseen construction loses a fact and does not invent one.
"""

from spacy.tokens import Span, Token

from kg_build.relations.candidates import Candidate
from kg_build.relations.names import Names
from newsdata.text import words

HEDGES = words(
    """allegedly reportedly supposedly purportedly apparently possibly probably perhaps maybe
    presumably potentially likely unlikely nearly almost hardly scarcely never neither nor seemingly
    falsely wrongly unsuccessfully hopefully ideally tomorrow"""
)
# With one of these, a post is not held: "the would-be president", "chairman-designate".
NOT_YET = words("elect designate hopeful")
UNREAL = (
    HEDGES
    | NOT_YET
    | words(
        """alleged suspected accused purported supposed reputed rumoured rumored possible potential
    prospective future next would aspiring presumed proposed fake fictional no not bogus phoney
    phony styled proclaimed"""
    )
)
CONDITIONS = words("if unless whether until till lest provided providing assuming")
REPORTING = words(
    """say tell announce confirm reveal report add note explain state write disclose recall show
    point acknowledge stress emerge"""
)
ESTABLISHING = words(
    "conclude find prove rule admit confess know establish determine discover learn"
)
# "Went on to found" asserts the founding; "planned to found" does not.
ACCOMPLISHING = words("manage continue begin start help go come use keep end")
PRESUPPOSING_PREPOSITIONS = words("after since by while upon despite before in")
CONVICTING = words(
    "convict sentence jail imprison execute hang guilty confess admit conviction serve term"
)
DOUBTING = words(
    """deny denial dismiss refute dispute doubt rumour rumor speculation speculate allege allegation
    claim suggest suggestion suspect suspicion believe think fear hope imagine suppose pretend
    untrue false myth hoax lie wonder ask predict if unless whether fake forge forged forgery bogus
    fabricate fabricated spoof satire satirical erroneous erroneously mistakenly incorrectly wrongly
    falsely"""
)
REFUTING = words(
    """deny denial untrue false falsely hoax incorrect unfounded baseless fake forgery bogus
    fabricated inaccurate debunk refute retract"""
)
# "The news that Norvik bought Halden" holds; "the story that" leaves it open.
SAYINGS = words("story report idea notion view belief impression statement assertion line")
FACTUAL_NOUNS = words("fact conclusion news announcement finding")
UNCERTAIN_SOURCES = words("rumour rumor speculation claim allegation gossip theory")


def is_stated(candidate: Candidate, names: Names) -> bool:
    """The guard. It checks the model's status, and stands in for it where a source has none."""
    subject, target, verb, noun = candidate.wording
    if any(map(names.is_stance, (candidate.subject, candidate.of or candidate.object))):
        return False
    if _is_alternative(subject) or _is_alternative(target):
        return False
    # "Ada Quill (born 1970 in Bergen)" and "the fire in Salem, Ore." have no clause of their own.
    if (
        verb is not None
        and verb.lower_ == "born"
        and not any(t.dep_ == "auxpass" for t in verb.lefts)
    ):
        return not is_denied(verb)
    if candidate.relation == "LOCATED_IN":
        return verb is None or verb.lemma_ not in ("be", "lie", "locate") or is_asserted(verb)
    if verb is None:
        first, last = sorted((subject, target))
        return not _is_unreal(names.doc[first.start : last.end])
    return is_asserted(verb) and (noun is None or not _is_unreal(names.doc[noun.i : noun.i + 1]))


def is_asserted(verb: Token, *, strict: bool = False) -> bool:
    """Whether the text stands behind a verb. If `strict`, that someone says so is not enough."""
    return not _doubted_nearby(verb) and _holds(verb, strict)


def _is_unreal(phrase: Span) -> bool:
    """As in "alleged Norvik boss Quill", "the likely next chairman" and "never a member"."""
    doc, start = phrase.doc, phrase.start
    while start > 0 and doc[start - 1].tag_.startswith(("JJ", "NN", "HYPH", "VBN", "RB", "DT")):
        start -= 1
    if any(token.lower_ in NOT_YET for token in doc[phrase.end : phrase.end + 2]):
        return True
    # "Is Quill the chairman of Norvik?"
    if start > 0 and doc[start - 1].is_sent_start and doc[start - 1].lemma_ == "be":
        return "," not in phrase.text
    return any(t.lower_ in UNREAL and not t.ent_type_ for t in doc[start : phrase.end])


def _is_alternative(party: Span) -> bool:
    """As in "Norvik or Halden owns it"."""
    roots = party.root, *party.root.conjuncts
    joins = [child for root in roots for child in root.rights if child.dep_ == "cc"]
    return len(roots) > 1 and any(word.lower_ in ("or", "nor") for word in joins)


def has_ended(verb: Token) -> bool:
    """Whether an adverb or "used to" puts a verb in the past."""
    details = {child.lower_ for child in verb.children}
    if details & {"formerly", "previously", "once", "originally", "until"} or _no_longer(verb):
        return True
    return verb.dep_ == "xcomp" and verb.head.lemma_ == "use"


def is_under_way(verb: Token) -> bool:
    """Whether a verb is in the progressive."""
    return verb.tag_ == "VBG" and any(child.lemma_ == "be" for child in verb.lefts)


def _holds(verb: Token, strict: bool) -> bool:
    while True:
        if is_denied(verb):
            return False
        link, head = verb.dep_, verb.head
        infinitive = any(child.tag_ == "TO" for child in verb.lefts)
        if link == "ROOT":
            return not infinitive and verb.tag_ != "VB" and not is_question(verb)
        if link == "relcl" and _is_content_clause(verb):
            return head.lemma_ in FACTUAL_NOUNS
        if link in ("relcl", "amod") or (
            link == "acl" and verb.tag_ == "VBN" and not _is_finite(verb)
        ):
            return not infinitive
        if link == "acl":
            if _is_finite(verb):
                return head.lemma_ in FACTUAL_NOUNS
            return not infinitive
        if link == "ccomp":
            lemma = head.lemma_.lower()
            if lemma not in ESTABLISHING and (strict or lemma not in REPORTING):
                return False
            if infinitive or verb.tag_ == "VB":
                return False
        elif link == "xcomp":
            if head.lemma_ not in ACCOMPLISHING and head.lemma_ not in ("admit", "confess"):
                return False
            if head.lemma_ == "go" and not any(child.lower_ == "on" for child in head.rights):
                return False
        elif link == "pcomp":
            preposition, head = head.lower_, head.head
            if (preposition, head.lower_) == ("to", "prior"):
                preposition, head = "before", head.head
            if head.lemma_ in CONVICTING:
                return is_conviction(head)
            if preposition == "for" and head.lemma_ in ("apologize", "apologise", "atone"):
                return _holds(head, strict)
            if preposition not in PRESUPPOSING_PREPOSITIONS or head.pos_ not in ("VERB", "AUX"):
                return False
            if preposition == "in" and head.lemma_ not in ("succeed", "act"):
                return False
        elif link == "advcl":
            if infinitive:
                return False
            if _is_finite(verb) and not _is_future(head):
                return True
        elif link == "conj":
            # In "claims that she left, but married Reed", whose verb the last one is stays open.
            if not _is_finite(verb) and any(
                c.dep_ == "ccomp" and c.i < verb.i for c in head.rights
            ):
                return head.lemma_ in REPORTING and not strict and _holds(head, strict)
            # "Did not win, but leads": a finite verb escapes the first one's auxiliaries.
            if (_is_finite(verb) or verb.tag_ in ("VBZ", "VBD")) and head.dep_ == "ROOT":
                return not is_question(head) and not _has_condition(head)
            if infinitive or head.pos_ not in ("VERB", "AUX"):
                return False
        elif link not in ("parataxis", "prep", "acomp") and not _is_split(verb):
            return False
        verb = head


def _is_content_clause(verb: Token) -> bool:
    """A true relative clause has a gap. "The story that Norvik owns Halden" has none."""
    subject = any(c.dep_.startswith("nsubj") and c.lower_ != "that" for c in verb.lefts)
    complete = verb.head.lemma_ in SAYINGS or any(c.dep_ == "dobj" for c in verb.rights)
    return verb.left_edge.lower_ == "that" and subject and complete


def _is_split(verb: Token) -> bool:
    """The parser takes each part of "co-founded" for a verb."""
    return verb.i > 1 and verb.doc[verb.i - 2 : verb.i].text.lower() == "co-"


def is_conviction(word: Token) -> bool:
    """Whether "convicted", "guilty" or the like is itself asserted."""
    if word.lemma_ not in CONVICTING or is_denied(word):
        return False
    if word.pos_ == "VERB":
        return _holds(word, strict=False)
    return word.head.pos_ in ("VERB", "AUX") and _holds(word.head, strict=False)


def is_denied(verb: Token) -> bool:
    """Whether a verb's own dependents negate it, hedge it or make it conditional."""
    for child in verb.children:
        word, link = child.lower_, child.dep_
        if link == "neg" and verb.doc[child.i : child.i + 2].text.lower() != "not only":
            return True
        if child.tag_ == "MD" or word in HEDGES or (link == "mark" and word in CONDITIONS):
            return True
        if link == "mark" and word == "though" and verb.doc[child.i - 1].lower_ == "as":
            return True
        if link in ("nsubj", "nsubjpass", "dobj", "attr") and _is_negated_phrase(child):
            return True
        if (
            link == "aux"
            and word in ("had", "were")
            and child.i == verb.left_edge.i
            and any(c.dep_.startswith("nsubj") and c.i > child.i for c in verb.lefts)
        ):
            return True
        if link == "npadvmod" and child.left_edge.lower_ == "next":
            return True
        if word == "according" and any(t.lemma_ in UNCERTAIN_SOURCES for t in child.subtree):
            return True
    return _has_condition(verb)


def _has_condition(verb: Token) -> bool:
    return any(
        child.dep_ == "advcl" and any(c.lower_ in ("if", "unless") for c in child.lefts)
        for child in verb.children
    )


def _is_negated_phrase(noun: Token) -> bool:
    if noun.lower_ in ("nobody", "none", "nothing", "neither", "few"):
        return True
    return any(child.lower_ in ("no", "neither", "not") for child in noun.lefts)


def _no_longer(verb: Token) -> bool:
    return any(
        child.lower_ == "longer" and verb.doc[child.i - 1].lower_ == "no" for child in verb.children
    )


def _is_finite(verb: Token) -> bool:
    return any(child.dep_ in ("nsubj", "nsubjpass", "mark") for child in verb.lefts)


def _is_future(verb: Token) -> bool:
    return any(child.tag_ == "MD" for child in verb.lefts)


def is_question(root: Token) -> bool:
    sentence = root.sent
    if any("?" in token.text for token in sentence[-3:]):
        return True
    # A headline may leave out the question mark.
    first = sentence[0]
    return first.pos_ == "AUX" and first.tag_ in ("VBZ", "VBP", "VBD", "MD")


def _doubted_nearby(verb: Token) -> bool:
    """A second line of defence, for clauses that the parser attached to the wrong word."""
    sentence = verb.sent
    for token in reversed(verb.doc[sentence.start : verb.i]):
        if token.text in (",", ";") or token.lower_ in ("but", "who", "which"):
            break
        if token.lemma_.lower() in DOUBTING and token.lower_ not in ("lies", "lay"):
            return True
    if verb.dep_ in ("relcl", "acl"):
        return False
    after = verb.doc[verb.i + 1 : sentence.end]
    if any("?" in token.text for token in after):
        return True
    if verb.dep_ in ("ccomp", "csubj") and any(t.lemma_.lower() in REFUTING for t in after):
        return True
    return any(token.lemma_.lower() in REFUTING | {"claim", "allege"} for token in after[-5:])
