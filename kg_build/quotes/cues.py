"""Cues, the English words that attribute speech ("said", "according to"), and their speakers."""

from collections.abc import Container
from itertools import takewhile

from spacy.tokens import Span, Token

from kg_build.mentions.english import SUBJECTS
from newsdata.text import words

# The speaker asserts the clause that follows one of these.
SAYING = words(
    """say tell add write tweet state explain note argue insist warn admit claim announce confirm
    declare reply respond conclude acknowledge concede stress emphasise emphasize recall complain
    predict suggest reveal maintain assert comment remark observe report testify promise pledge vow
    boast lament contend allege caution counter reiterate assure proclaim point retort
    affirm disclose"""
)
# These attribute words in quotation marks, and nothing else.
QUOTING = words(
    """continue ask answer shout chant yell cry scream whisper joke quip read post email text put
    begin repeat interject exclaim muse plead sing bark snap fume wonder recount remind advise
    opine charge confess mutter urge demand implore elaborate clarify inform
    gush beam boom exhort enthuse echo thunder press ponder"""
)
# These report an opinion, which may be in the speaker's words: `She called the plan "a mess"`.
JUDGING = words(
    """call describe brand dub label term deem characterise characterize portray refer accuse
    criticise criticize praise blame condemn dismiss hail denounce slam blast mock deride decry
    attack defend thank deny reject welcome cite tout credit question bemoan chide lambast liken
    compare express propose recommend speak talk apologise apologize threaten challenge
    encourage imply find rule believe think hope feel want voice hit lash rail assail paint cast
    appeal laud ridicule rip discuss issue release define"""
)
CUES = SAYING | QUOTING | JUDGING
# These are cues with a possessive: `Quill's promise of "a new start"`.
NOUN_CUES = words("claim warning call promise pledge suggestion assertion description insistence")
# Verbs that are cues only with a particle: "she went on", "she shot back".
PARTICLES = {"go": ("on",), "shoot": ("back",), "fire": ("back",), "sum": ("up",), "chime": ("in",)}
# Even one word in quotation marks after one of these is the speaker's: `She called it "absurd"`.
NAMING = words("call describe brand dub label term deem dismiss condemn hail denounce")
# A sentence with one of these leads in to its subject's words: `Quill is confident. "We will win."`
ATTITUDES = words(
    """confident keen sure unsure convinced adamant optimistic hopeful pleased delighted happy
    unhappy angry furious frustrated disappointed determined critical sceptical skeptical defiant
    blunt upbeat philosophical proud worried concerned unimpressed expect fear reckon disagree"""
)
PUBLISHING = words("issue release publish post send write put give make tweet")
MESSAGING = words("email text message phone")
RELATIVE_PRONOUNS = words("who which that")
NOMINALS = ("NOUN", "PROPN", "PRON", "NUM")


def lemma(token: Token) -> str:
    return token.lemma_.lower()


def is_cue(token: Token) -> bool:
    if token.text in ("said", "says") or token.lower_ == "according":
        return True
    if token.pos_ == "NOUN" and lemma(token) in NOUN_CUES:
        return any(child.dep_ == "poss" for child in token.lefts)
    if token.pos_ != "VERB" or token.dep_ in ("amod", "compound") or token.ent_type_:
        return False
    following = token.doc[token.i + 1 : token.i + 2].text
    return lemma(token) in CUES or following in PARTICLES.get(lemma(token), ())


def can_be_inverted(token: Token) -> bool:
    """Whether a word is a cue that may come before its speaker. Taggers often misread these."""
    if token.lower_ in ("added", "adds", "notes", "explained", "continued", "warned", "admitted"):
        return True
    return (
        is_cue(token)
        and (token.tag_ != "VBG" or token.lower_ == "according")
        and lemma(token) not in JUDGING
    )


def speaker_of(cue: Token, quoted: Container[int]) -> Token | None:
    """The head of the phrase that says who speaks. Tokens in `quoted` cannot be it."""
    if cue.lower_ == "according":
        return phrase_head(cue.doc[cue.i + 2 : cue.sent.end])
    if cue.pos_ == "NOUN" and lemma(cue) in NOUN_CUES:
        return next((child for child in cue.lefts if child.dep_ == "poss"), None)
    verb = cue
    while True:
        children = [child for child in verb.children if child.i not in quoted]
        if is_passive(verb) and verb == cue:
            agents = (c for by in children if by.lower_ == "by" for c in by.rights)
            return next((agent for agent in agents if agent.dep_ == "pobj"), None)
        # Parsers take the recipients for the subject in "Quill emailed staff saying".
        if (verb.lower_, verb.dep_) == ("saying", "ccomp") and lemma(verb.head) in MESSAGING:
            verb = verb.head
            continue
        if subjects := [child for child in children if child.dep_ in SUBJECTS]:
            subject = subjects[-1] if subjects[-1].i < verb.i else subjects[0]
            relative = subject.lower_ in RELATIVE_PRONOUNS and verb.dep_ == "relcl"
            return _modified(verb.head, subject) if relative else subject
        if (main := _main_clause(verb, quoted)) is not None:
            verb = main
            continue
        if verb.dep_ in ("acl", "relcl"):
            return _author(verb.head, quoted)
        if verb.dep_ == "pcomp" and (source := _quoted_source(verb)) is not None:
            return source
        if verb.dep_ not in ("conj", "advcl", "xcomp", "pcomp", "prep", "acomp", "dep"):
            return _name_beside(verb) if verb == cue else None
        # In "She criticised Reed for saying", it is Reed who says.
        if verb.dep_ == "prep" and verb.lower_ in ("for", "of"):
            return next((c for c in verb.head.rights if c.dep_ == "dobj"), None)
        verb = verb.head
        if verb.i in quoted:
            return None
        if verb.pos_ in NOMINALS and verb.dep_ != "ROOT":
            return _author(verb, quoted)


def _main_clause(verb: Token, quoted: Container[int]) -> Token | None:
    """The verb whose subject a participle shares: "Quill urged Reed to go, calling him a liar"."""
    if verb.tag_ != "VBG" or verb.dep_ != "advcl" or verb.nbor(-1 if verb.i else 0).text != ",":
        return None
    above = [token for token in verb.ancestors if token.i not in quoted]
    return next((token for token in above if token.dep_ == "ROOT" or is_cue(token)), None)


def _name_beside(verb: Token) -> Token | None:
    """The person just before or after a finite verb, for when the parser found no subject."""
    before = [token for token in verb.doc[max(verb.i - 2, 0) : verb.i] if token.text != ","]
    if verb.tag_ not in ("VBD", "VBZ"):
        return None
    if before and before[-1].ent_type_ == "PERSON":
        return before[-1]
    # `Said Ada Quill: "No."`
    after = phrase_head(verb.doc[verb.i + 1 : verb.sent.end]) if lemma(verb) != "tell" else None
    leads_in = after is not None and verb.doc[after.i + 1 : after.i + 2].text == ":"
    return (
        after
        if leads_in and (not before or before[-1].pos_ not in NOMINALS or verb.nbor(-1).is_punct)
        else None
    )


def is_passive(verb: Token) -> bool:
    if any(child.dep_ == "auxpass" and child.lower_ not in ("'s", "’s") for child in verb.lefts):
        return True
    return (
        verb.tag_ == "VBN"
        and verb.dep_ in ("acl", "advcl")
        and not any(c.dep_ == "aux" for c in verb.lefts)
    )


def _modified(noun: Token, pronoun: Token) -> Token:
    """In "Quill, a director of Norvik, who", the clause is about Quill, wherever it hangs."""
    if pronoun.lower_ == "who" and noun.dep_ == "pobj" and noun.ent_type_ in ("ORG", "GPE"):
        return noun.head.head
    return noun


def _author(noun: Token, quoted: Container[int]) -> Token | None:
    """Who speaks in "Quill issued a statement saying". Without an author it is the noun itself."""
    if noun.dep_ == "dobj" and noun.pos_ == "NOUN" and lemma(noun.head) in PUBLISHING:
        return speaker_of(noun.head, quoted)
    return noun if noun.i not in quoted else None


def _quoted_source(saying: Token) -> Token | None:
    """Quill, in "The paper quoted Quill as saying" and in "Quill was quoted as saying"."""
    verb = next((above for above in saying.ancestors if above.pos_ == "VERB"), None)
    if saying.head.lower_ != "as" or verb is None or lemma(verb) not in ("quote", "cite", "report"):
        return None
    return next((child for child in verb.children if child.dep_ in ("dobj", "nsubjpass")), None)


def phrase_head(span: Span) -> Token | None:
    """The head of the noun phrase that opens a span, by the tags alone.

    Parsers often misread the words after an inverted cue: `"No," said chairman Ada Quill.`
    """
    head = None
    for token in (word for word in span if not word.is_space):
        # "And" joins two titles of one person: "said chairman and chief executive Ada Quill".
        titles = (
            token.text == "and" and head is not None and head.text.islower() and head.tag_ == "NN"
        )
        joins = titles or token.tag_ in ("POS", "HYPH") or token.text == "&"
        if head is not None and token.tag_ in ("DT", "PRP", "PRP$") and not token.ent_type_:
            break
        if (
            token.ent_type_ in ("DATE", "TIME")
            and head is not None
            and token.nbor(-1).pos_ != "PUNCT"
        ):
            break
        if token.tag_ == "PRP":
            return token
        if head is not None and token.lower_ in RELATIVE_PRONOUNS:
            break
        if token.pos_ in NOMINALS or (token.ent_type_ and not token.is_punct):
            head = token
            if token.ent_type_ == "PERSON" and _ends_name(token):
                break
        elif not (joins or token.pos_ in ("DET", "ADJ") or token.dep_ in ("amod", "advmod")):
            break
    return head


def _ends_name(token: Token) -> bool:
    """Whether a person's name ends here, and does not qualify a noun: "Quill's lawyer"."""
    after = token.doc[token.i + 1 : token.i + 2]
    return not any(
        t.ent_iob_ == "I" or t.tag_ == "POS" or t.pos_ in ("NOUN", "PROPN") for t in after
    )


def main_subject(narration: list[Token]) -> Token | None:
    return next((t for t in narration if t.dep_ == "nsubj" and t.head.dep_ == "ROOT"), None)


def person_as_subject(narration: list[Token]) -> Token | None:
    """The main subject, if it is a person. A name alone counts too: `Quill: "No."`"""
    name = list(takewhile(lambda token: token.ent_type_ == "PERSON", reversed(narration)))
    alone = name and (len(name) == len(narration) or name[-1].nbor(-1).text in ("-", "–", "—"))
    subject = narration[-1] if alone else main_subject(narration)
    if subject is None or subject.conjuncts:
        return None
    return subject if is_person(subject) else None


def is_person(token: Token) -> bool:
    return token.ent_type_ == "PERSON" or token.lower_ in ("he", "she")


def gives_view(subject: Token) -> bool:
    """Whether a subject's clause says what they said or think, so that their words may follow."""
    verb = subject.head
    if subject.dep_ != "nsubj":
        return False
    return is_cue(verb) or any(lemma(word) in ATTITUDES for word in (verb, *verb.rights))


def can_be_quoted(speaker: Token) -> bool:
    """False for the writer, the reader and a figure: `24% want "a fresh start"`."""
    return speaker.lower_ not in ("i", "we", "you", "%") and speaker.pos_ != "NUM"
