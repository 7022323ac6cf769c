"""Checks on the model's events, so that no report says more than its article does.

Fiction is dropped, and what is only someone's claim becomes `alleged`. A charge, a penalty, an
attack or a death that names a person is *sensitive*: the model must be surer of it, and the parse
must agree with its roles and its status.
"""

from spacy.tokens import Span, Token

from kg_build.events.arguments import ARGUMENT_THRESHOLD
from kg_build.events.candidates import Candidate, Party
from kg_build.events.kinds import SENSITIVE_KINDS
from kg_build.events.roles import contradicts_the_parse, parse_agrees
from kg_build.mentions.labels import PERSON
from kg_build.relations.assertion import (
    CONDITIONS,
    DOUBTING,
    is_asserted,
    is_conviction,
    is_question,
)
from kg_build.relations.attribution import ALLEGING, Attribution, is_unreliable, speakers_of
from kg_build.relations.killings import OPEN_QUESTION, PROCEEDINGS
from kg_build.relations.names import Names, same_name
from kg_build.relations.retractions import REACH, refutes
from newsdata.text import words

SENSITIVE_THRESHOLD = 0.8

FIRST_PERSON = words("i me my we us our")
HEARSAY = words("allegedly alleged reportedly supposedly purportedly rumoured rumored apparently")
# What these words govern has not taken place: "feared arrest", "escaped a ban".
AVOIDING = words("avoid avert escape evade prevent stave")
SUPPOSING = words("threaten threat fear risk warrant plot plan conspire attempt try fake cheat")
DEMANDING = words("call urge demand recommend want seek ask petition")
# What these govern is still to come, or else off: "is tipped to win", "has no plans to quit".
PROSPECTS = words(
    """tip favourite favorite expect hope aim plan intend intention odds chance bid want seek due
    likely poise brink verge threaten determine determined keen eager"""
)
CLAUSE_STARTS = words("; who whose which after because but since")
REFUSALS = words("refuse fail decline")
NEGATIONS = words("no not n't n’t never")
RUMOURS = words("rumour rumor speculation report hoax claim")
# A report that rests on these alone is unconfirmed. One from the police or a court is not.
UNOFFICIAL = words(
    "source witness rumour rumor newspaper tabloid website neighbour neighbor he she"
)
OFFICIAL = words(
    """police officer detective sheriff prosecutor attorney judge coroner minister spokesman
    spokeswoman spokesperson lawyer solicitor publicist agent official"""
)
AUTHORITIES = OFFICIAL | words("justice magistrate referee president governor secretary king queen")
# With one of these in its sentence, a killing is most likely part of a plot.
PLOTS = words("spoiler deepfake storyline finale character fictional hoax spoof parody episode")
# "The opera ends with" and "the film tells how" lead into a plot too.
WORKS = words("film movie novel opera play drama musical thriller story series book game plot")
# People "attack", "hit" and "seize" in debates and in sport too, so an attack needs one of these.
VIOLENCE = words(
    """kill killing dead death die murder slay wound injure hospital gun gunman bullet shoot
    shooting knife stab stabbing bomb bombing weapon assault violent violence police convict victim
    punch strangle poison rape torture behead rob kidnap kidnapping abduct abduction hostage
    assassination assassinate militant soldier"""
)
DYING = words(
    """die dead death deadly fatal fatally kill killing killer murder murderer manslaughter slay
    slain assassinate assassination drown suicide perish succumb pass passing hang behead execute
    execution body funeral gun obituary posthumous posthumously"""
)
WARFARE = words("air missile rocket drone military army warplane troop")


class Guards:
    """For the candidates of one Doc."""

    def __init__(self, names: Names) -> None:
        self._names, self._attribution = names, Attribution(names)

    def checked(self, found: Candidate) -> Candidate | None:
        """The candidate with the status that the article stands behind, or None to drop it."""
        trigger, attribution = found.trigger, self._attribution
        if attribution.is_fiction(trigger) or attribution.is_misdescribed(trigger):
            return None
        people = map(_is_person, (found.actor, found.target))
        sensitive = found.kind in SENSITIVE_KINDS and any(people)
        if sensitive and not self._is_sure(found):
            return None
        if contradicts_the_parse(found) or self._has_speaker_as_party(found):
            return None
        if _is_avoided(trigger) or _is_walkout(found) or _lacks_authority(found):
            return None
        if found.kind == "departure" and _is_demanded(trigger):
            return None
        if found.status == "planned" and _prospect(trigger) == "denied":
            return found._replace(status="denied")
        if (found.status, found.kind) == ("denied", "charge") and _is_contested(trigger):
            found = found._replace(status="happened")
        if (found.status, found.kind) == ("planned", "acquisition") and _is_completed(trigger):
            found = found._replace(status="happened")
        if found.status != "happened":
            return found
        status = _by_grammar(found, sensitive)
        if status == "happened" and self._is_claim(found, sensitive):
            status = "alleged"
        return found._replace(status=status) if status else None

    def _has_speaker_as_party(self, found: Candidate) -> bool:
        """As in `"You cannot sue the state," said Ada Quill`, with Quill as the one who sues."""
        index, quoted = found.trigger.i, self._attribution.is_quoted
        return (
            found.kind != "criticism"
            and quoted(index, index)
            and any(
                one.span.root.head.lemma_ == "say" and not quoted(index, one.span.start)
                for one in (found.actor, found.target)
                if one
            )
        )

    def _is_sure(self, found: Candidate) -> bool:
        sentence = self._names.sentence(found.trigger.i)
        if found.confidence < SENSITIVE_THRESHOLD or is_question(sentence.root):
            return False
        if _is_demanded(found.trigger):
            return False
        if found.kind == "attack":
            violent = any(token.lemma_.lower() in VIOLENCE for token in sentence)
            # An attacker without a victim is no news, and is often a character in a story.
            if not violent or found.names[1] is None:
                return False
        if found.kind == "death" and not self._is_plain_death(found):
            return False
        if found.kind in ("attack", "death") and _is_plot(found.trigger, sentence):
            return False
        people = [one for one in (found.actor, found.target) if one and _is_person(one)]
        return all(
            parse_agrees(one, found, self._names) and not self._is_ambiguous(one) for one in people
        )

    def _is_plain_death(self, found: Candidate) -> bool:
        """It needs a word of death. An earlier sentence's name needs a death of its own too."""
        names, dead = self._names, found.names[1]
        sentence = names.sentence(found.trigger.i)
        if dead is None or not any({t.lemma_.lower(), t.lower_} & DYING for t in sentence):
            return False
        people = (name for name in names.every if name.kind == PERSON)
        if dead.start >= sentence.start or all(same_name(dead, name) for name in people):
            return True
        events = (event for one in names.doc._.predictions for event in one.events)
        targets = (t for e in events if e.kind == "death" for t in e.arguments.get("target", ()))
        named = (names.at(node.start) for node, p in targets if p >= ARGUMENT_THRESHOLD)
        return any(name and same_name(name, dead) for name in named)

    def _is_ambiguous(self, one: Party) -> bool:
        """Whether "he" or "the singer" could mean someone else who was just named."""
        name, names = one.name, self._names
        if name is None or names.at(one.span.start):
            return False
        first, last = map(names.sentence_number, sorted((name.start, one.span.start)))
        return any(
            other.kind == PERSON and other.start < one.span.start and not same_name(other, name)
            for named in names.by_sentence[first : last + 1]
            for other in named
        )

    def _is_claim(self, found: Candidate, sensitive: bool) -> bool:
        """Whether it rests only on the word of someone who is not speaking of themselves."""
        trigger = found.trigger
        parties = [one for one in (found.actor, found.target) if one]
        blames = found.kind == "attack" and _is_person(found.actor)
        if blames and not self._is_proven(found):
            return True
        sayings = self._attribution.sayings(trigger)
        # A speaker takes "the death of Reed" and "Reed, who died in May" for granted.
        if found.kind == "death" and (trigger.pos_ == "NOUN" or trigger.dep_ == "relcl"):
            return any(map(is_unreliable, sayings)) or self._is_refuted(trigger)
        if self._attribution.is_quoted(trigger.i, trigger.i) and found.kind != "criticism":
            concerned = [one for one in parties if not sensitive or _is_person(one)]
            own = [one.span.text.lower() in FIRST_PERSON for one in concerned]
            return not (all(own) if sensitive else any(own))
        refuted = sayings and sensitive and self._is_refuted(trigger)
        if refuted or any(map(is_unreliable, sayings)):
            return True
        doubtful = [
            saying
            for saying in sayings
            if saying.lemma_.lower() in ALLEGING | DOUBTING or (sensitive and self._is_lay(saying))
        ]
        concerned = [one for one in parties if not sensitive or one is found.target]
        return not all(self._is_said_by(saying, concerned) for saying in doubtful)

    def _is_proven(self, found: Candidate) -> bool:
        """Whether the sentence has a verdict, or says in its own voice that the attacker did it."""
        sentence = self._names.sentence(found.trigger.i)
        lemmas = {form for token in sentence for form in (token.lemma_.lower(), token.lower_)}
        predicted = (event.kind for one in sentence.doc._.predictions for event in one.events)
        # Elsewhere in the article, the verdict may have been overturned.
        if lemmas & OPEN_QUESTION or "acquittal" in predicted:
            return False
        if any(map(is_conviction, sentence)):
            return True
        stated = found.trigger.pos_ == "VERB" and is_asserted(found.trigger, strict=True)
        return stated and not lemmas & PROCEEDINGS and not self._attribution.sayings(found.trigger)

    def _is_refuted(self, trigger: Token) -> bool:
        number = self._names.sentence_number(trigger.i)
        return any(map(refutes, self._names.sentences[number : number + REACH + 1]))

    def _is_lay(self, saying: Token) -> bool:
        """Whether a private person or an unnamed source says it."""
        for head in speakers_of(saying):
            name = self._names.at(head.i)
            if any(token.lemma_.lower() in OFFICIAL for token in head.subtree):
                continue
            if (name and name.kind == PERSON) or head.lemma_.lower() in UNOFFICIAL:
                return True
        return False

    def _is_said_by(self, saying: Token, parties: list[Party]) -> bool:
        speakers = [self._names.meant(head) for head in speakers_of(saying)]
        named = [one.name for one in parties if one.name]
        return any(same_name(one, other) for one in speakers if one for other in named)


def _is_person(one: Party | None) -> bool:
    return bool(one and one.name and one.name.kind == PERSON)


def _is_demanded(trigger: Token) -> bool:
    """As in "called for her to be banned", which nobody with the power to do so plans."""
    auxiliaries = {child.lower_ for child in trigger.lefts if child.dep_ in ("aux", "auxpass")}
    head = trigger.head if auxiliaries & {"to", "be"} else _governor(trigger)
    return "should" in auxiliaries or (head is not None and head.lemma_.lower() in DEMANDING)


def _is_avoided(trigger: Token) -> bool:
    """As in "cut jobs to avoid bankruptcy", which is no plan to go bankrupt."""
    head = _governor(trigger)
    return head is not None and head.lemma_.lower() in AVOIDING


def _lacks_authority(found: Candidate) -> bool:
    """Whether a person is said to charge, punish or clear someone with no office that could."""
    if found.kind not in ("charge", "penalty", "acquittal") or not _is_person(found.actor):
        return False
    return not any(token.lemma_.lower() in AUTHORITIES for token in found.trigger.sent)


def _is_contested(trigger: Token) -> bool:
    """Whoever "denies the charges" or "pleads not guilty to charges" has been charged."""
    verb = next((head for head in trigger.ancestors if head.pos_ == "VERB"), trigger)
    return trigger.lemma_ == "charge" and verb.lemma_ in ("deny", "plead", "reject", "contest")


def _is_completed(trigger: Token) -> bool:
    """As in "has completed its takeover" and "following the completion of its takeover"."""
    head = _governor(trigger)
    if head is None or trigger.pos_ != "NOUN":
        return False
    if head.lemma_ == "completion":
        future = any(token.tag_ == "MD" for token in trigger.sent)
        return head.head.lower_ in ("following", "after", "since") and not future
    is_past = head.tag_ == "VBD" or any(t.lower_ in ("has", "have", "had") for t in head.lefts)
    return head.lemma_ == "complete" and is_past and is_asserted(head)


def _is_walkout(found: Candidate) -> bool:
    """A strike in a sentence without violence is one by workers."""
    trigger = found.trigger
    if (found.kind, trigger.lemma_.lower(), trigger.pos_) != ("attack", "strike", "NOUN"):
        return False
    return not any(token.lemma_.lower() in VIOLENCE | WARFARE for token in trigger.sent)


def _is_plot(trigger: Token, sentence: Span) -> bool:
    # An obituary may well speak of characters and episodes.
    if trigger.lemma_ != "die" and any(token.lemma_.lower() in PLOTS for token in sentence):
        return True
    subjects = [c for verb in trigger.ancestors for c in verb.lefts if c.dep_ == "nsubj"]
    return any(one.lemma_ in WORKS and one.head.tag_ == "VBZ" for one in subjects)


def _by_grammar(found: Candidate, sensitive: bool) -> str | None:
    """The status that the trigger's own clause allows. None if it leaves a sensitive event open."""
    trigger = found.trigger
    # The "not" of "found not guilty" does not deny the event.
    if found.kind == "acquittal" and trigger.lemma_ not in ("acquit", "clear", "overturn"):
        return "happened"
    # In "was not found guilty", the auxiliaries hang from the verb above the trigger.
    is_complement = trigger.pos_ != "VERB" and trigger.dep_ in ("oprd", "acomp")
    verb = trigger.head if is_complement else trigger
    dependents = {child.lower_ for child in (*verb.children, *trigger.children)}
    if dependents & HEARSAY:
        return "alleged"
    if sensitive and (head := _governor(verb)) is not None:
        governor = head.lemma_.lower()
        if governor in SUPPOSING:
            return None
        if governor in RUMOURS or (governor in DOUBTING and verb.pos_ == "VERB"):
            return "alleged"
    if sensitive and _is_unreal(found):
        return None
    if status := _prospect(verb):
        return status
    if verb.pos_ not in ("VERB", "AUX"):
        return "denied" if "no" in dependents else "happened"
    if dependents & NEGATIONS and "only" not in dependents:
        return "denied"
    conditions = CONDITIONS - {"until", "till"}
    if any(child.tag_ == "MD" or child.lower_ in conditions for child in verb.lefts):
        return None if sensitive else "planned"
    return "happened"


def _is_unreal(found: Candidate) -> bool:
    """As in "could face a sentence" and "if convicted". It goes by word order, not by the parse."""
    trigger = found.trigger
    for word in reversed(trigger.doc[trigger.sent.start : trigger.i]):
        if word.lower_ in CLAUSE_STARTS:
            break
        faces = found.kind == "penalty" and word.lemma_.lower() in ("face", "risk", "carry")
        if faces or word.tag_ == "MD" or word.lower_ in ("if", "unless", "whether"):
            return True
    return False


def _prospect(trigger: Token) -> str | None:
    """`planned` or `denied`, if the word above a trigger says that it has not taken place."""
    head = _governor(trigger)
    # In "plans a takeover" and "expects profits", the model knows better.
    if head is None or trigger.dep_ in ("dobj", "compound", "ccomp"):
        return None
    if head.lemma_ in REFUSALS and trigger.dep_ == "xcomp":
        return "denied"
    if head.lemma_.lower() not in PROSPECTS:
        return None
    return "denied" if any(child.lower_ in NEGATIONS for child in head.lefts) else "planned"


def _governor(word: Token) -> Token | None:
    """The word that this one is an object or a complement of."""
    if word.dep_ in ("pobj", "pcomp") and word.head.lower_ in ("of", "for", "with", "about"):
        return word.head.head
    is_infinitive = word.dep_ == "relcl" and any(child.tag_ == "TO" for child in word.lefts)
    is_complement = is_infinitive or word.dep_ in ("dobj", "xcomp", "ccomp", "acl", "compound")
    # "Police reported that" is no rumour, though "reports of" may be.
    if not is_complement or (word.head.pos_ == "VERB" and word.head.lemma_ in ("report", "claim")):
        return None
    return word.head
