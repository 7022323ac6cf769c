"""Resolving pronouns."""

from spacy.tokens import Token

from kg_build.coreference import nouns
from kg_build.coreference.discourse import MENTIONS_BACK, OBJECTS, OTHER_SUBJECT, Discourse, Fits
from kg_build.coreference.referents import ORGANIZATIONS, PERSON, THINGS, Referent
from kg_build.mentions.english import SUBJECTS

DECAY = 0.35
# "His" is usually the subject of its own clause.
OWN_SUBJECT_BONUS = 4.0


def first_person(token: Token, discourse: Discourse) -> Referent | None:
    """In a quote, "I" is the speaker, and "we" an organization that speaks or is spoken for."""
    speech, number = discourse.speech, discourse.number
    quote = next((q for q in speech.by_sentence[number] if q.start <= token.i < q.end), None)
    speaker = discourse.referents.get(quote.speaker) if quote else None
    if not speaker or not discourse.is_quoted(token) or speech.is_nested(token.i, number):
        return None
    if token.lower_ in nouns.SPEAKER:
        return speaker if speaker.type == PERSON else None
    body = speaker.represents or speaker
    return body if body.type in ORGANIZATIONS else None


def third_person(token: Token, discourse: Discourse, linked: Referent | None) -> Referent | None:
    """`linked` is what the model says that the pronoun stands for."""
    subject = discourse.own_subject(token)
    fits = _agreement(token, discourse, subject)
    if linked and fits(linked) and _is_credible(linked, token, discourse):
        # The model and the grammar are right equally often where they disagree on a possessive.
        disputed = _is_possessive(token) and subject and subject is not linked and fits(subject)
        found = None if disputed else linked
    else:
        found = _antecedent(token, discourse, fits, subject)
    if gender := nouns.GENDER_OF_PRONOUN.get(token.lower_):
        # An unresolved "he" is still someone, and the next "he" is more likely him than another.
        found = found or Referent(PERSON)
        found.gender = gender
    return found


def _is_credible(linked: Referent, token: Token, discourse: Discourse) -> bool:
    """The model knows only names, so it may link to one when a common noun is meant."""
    # The subject of "the lawyer said he had" is not someone who is named later in the sentence.
    in_clause = token.dep_ in SUBJECTS and token.head.dep_ == "ccomp"
    if in_clause and not any(one.sentence == discourse.number for one in linked.mentions[-1:]):
        return False
    if token.lower_ == "it" and _is_impersonal(token):
        # "It" as a verb's object is often the name: "Norvik failed, and Halden bought it".
        return token.dep_ == "dobj" or (
            token.dep_ == "nsubj" and token.head.dep_ != "ROOT" and token.head.pos_ == "VERB"
        )
    if token.lower_ not in nouns.PLURAL:
        return True
    return bool(linked.mentions) and _is_in_focus(linked, token, discourse)


def _agreement(token: Token, discourse: Discourse, subject: Referent | None) -> Fits:
    gender = nouns.GENDER_OF_PRONOUN.get(token.lower_)
    # "Quill praised her" is not about Quill, and nor is a "she" in Quill's own words.
    excluded = [subject] if token.dep_ in OBJECTS and token.lower_ != "his" else []
    if gender and discourse.is_quoted(token):
        said = discourse.speech.by_sentence[discourse.number]
        excluded += [discourse.referents.get(one.speaker) for one in said]

    def fits(referent: Referent) -> bool:
        if referent in excluded:
            return False
        if gender:
            return referent.type == PERSON and referent.gender in (None, gender)
        if token.lower_ in nouns.PLURAL:
            return referent.type in (*ORGANIZATIONS, "grp", THINGS)
        return referent.type not in (PERSON, "nat", "grp", THINGS)

    return fits


def _antecedent(
    token: Token, discourse: Discourse, fits: Fits, subject: Referent | None
) -> Referent | None:
    if token.lower_ in ("it", "them") and _is_impersonal(token):
        return None
    if (announced := _later_subject(token, discourse)) and fits(announced):
        return announced

    def salience(referent: Referent) -> float:
        bonus = OWN_SUBJECT_BONUS if referent is subject and _is_possessive(token) else 1
        return discourse.salience(referent, token, DECAY) * bonus

    found = discourse.most_salient(fits, salience)
    if found is None or found is subject:
        return found
    if token.lower_ not in nouns.GENDER_OF_PRONOUN:
        return found if _is_in_focus(found, token, discourse) else None
    is_subject = token.dep_ in SUBJECTS and not discourse.is_quoted(token)
    if (is_subject or token.i in discourse.speakers) and _may_be_another(
        found, token, discourse, fits
    ):
        return None
    return found


def _may_be_another(found: Referent, token: Token, discourse: Discourse, fits: Fits) -> bool:
    """Whether the writer has turned to someone else since, or the quote names the person."""
    if found in discourse.named_in_own_quote(token):
        return True
    for number in range(discourse.number, max(discourse.number - 3, -1), -1):
        people = [
            referent
            for referent in discourse.mentioned[number]
            if fits(referent)
            and any(
                m.sentence == number and not m.quoted for m in referent.mentions[-MENTIONS_BACK:]
            )
        ]
        if people:
            return number < discourse.number and found not in people
    return False


def _later_subject(token: Token, discourse: Discourse) -> Referent | None:
    """The subject that comes after its pronoun: "In her speech, Quill said"."""
    phrase = next((t for t in token.ancestors if t.head.dep_ == "ROOT" and t != t.head), None)
    if phrase is None or phrase.dep_ not in ("prep", "advcl") or token.dep_ != "poss":
        return None
    if any(word.dep_ in SUBJECTS for word in token.doc[phrase.left_edge.i : token.i]):
        return None
    subjects = (word for word in phrase.head.lefts if word.dep_ in SUBJECTS and word.i > token.i)
    return next((discourse.named.get(word.i) for word in subjects), None)


def _is_in_focus(referent: Referent, token: Token, discourse: Discourse) -> bool:
    """Whether "it" or "they" follows closely on a referent as a subject."""
    between = token.doc[referent.mentions[-1].token + 1 : token.i]
    if token.lower_ in nouns.PLURAL and any(word.tag_ in ("NNS", "NNPS") for word in between):
        return False
    return any(
        discourse.number - mention.sentence <= 1
        and mention.quoted == discourse.is_quoted(token)
        and mention.weight >= OTHER_SUBJECT
        for mention in referent.mentions[-MENTIONS_BACK:]
    )


def _is_possessive(pronoun: Token) -> bool:
    return pronoun.dep_ == "poss" or pronoun.lower_ == "his"


def _is_impersonal(pronoun: Token) -> bool:
    """As in "it is thought that" and "it was a good day". An object is seldom a name either."""
    verb = pronoun.head
    if pronoun.dep_ == "nsubjpass":
        return any(child.dep_ in ("ccomp", "xcomp") for child in verb.rights)
    return pronoun.dep_ != "nsubj" or verb.pos_ == "ADJ" or verb.lemma_ in nouns.IMPERSONAL
