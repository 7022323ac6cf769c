"""Cues, the English words that attribute speech ("said", "according to"), and their speakers."""

from collections.abc import Container

from spacy.tokens import Span, Token

from kg_build.mentions.english import SUBJECTS
from newsdata.text import words

# The speaker asserts the clause that follows one of these.
SAYING = words(
    """say tell add write tweet state explain note argue insist warn admit claim announce confirm
    declare reply respond conclude acknowledge concede stress emphasise emphasize recall complain
    predict suggest reveal maintain assert comment remark observe report testify promise pledge vow
    boast lament contend allege caution counter reiterate assure proclaim point retort"""
)
# These attribute words in quotation marks, and nothing else.
QUOTING = words(
    """continue ask answer shout chant yell cry scream whisper joke quip read post email text put
    begin repeat interject exclaim muse plead sing bark snap fume wonder recount remind advise
    opine charge confess mutter urge demand implore elaborate clarify inform agree"""
)
# These report an opinion, which may be in the speaker's words: `She called the plan "a mess"`.
JUDGING = words(
    """call describe brand dub label term deem characterise characterize portray refer accuse
    criticise criticize praise blame condemn dismiss hail denounce slam blast mock deride decry
    attack defend thank deny reject welcome cite tout credit question bemoan chide lambast liken
    compare express offer propose recommend speak talk apologise apologize threaten challenge
    encourage imply find rule believe think hope feel want predict hit lash rail assail paint cast
    appeal laud ridicule rip discuss issue release define"""
)
CUES = SAYING | QUOTING | JUDGING
# Verbs that are cues only with a particle: "she went on", "she shot back".
PARTICLES = {"go": ("on",), "shoot": ("back",), "fire": ("back",), "sum": ("up",), "chime": ("in",)}
# "She went on to say" and "she was quick to add" report speech. "She is to say" does not.
BEFORE_INFINITIVE = words(
    "go continue proceed begin quick keen take use come appear write call phone tweet rush hasten"
)
NEGATIONS = words("not n't n’t never no nobody none neither nor without")
HEARSAY = words("allegedly supposedly purportedly falsely wrongly mistakenly incorrectly")
CONDITIONS = words("if unless whether imagine suppose")
# A cue that depends on one of these was not said, or may not have been.
DOUBTING = words(
    """deny accuse allege refuse decline avoid stop short imagine pretend misquote dispute doubt
    consider instead rather untrue false myth rumour rumor hoax"""
)
PUBLISHING = words("issue release publish post send write put give make tweet")
RELATIVE_PRONOUNS = words("who which that")
NOMINALS = ("NOUN", "PROPN", "PRON", "NUM")


def lemma(token: Token) -> str:
    return token.lemma_.lower()


def is_cue(token: Token) -> bool:
    if token.lower_ in ("said", "says", "according"):
        return True
    if token.pos_ != "VERB" or token.dep_ in ("amod", "compound"):
        return False
    following = token.doc[token.i + 1 : token.i + 2].text
    return lemma(token) in CUES or following in PARTICLES.get(lemma(token), ())


def speaker_of(cue: Token, quoted: Container[int]) -> Token | None:
    """The head of the phrase that says who speaks. Tokens in `quoted` cannot be it."""
    if cue.lower_ == "according":
        return phrase_head(cue.doc[cue.i + 2 : cue.sent.end])
    verb = cue
    while True:
        children = [child for child in verb.children if child.i not in quoted]
        if _is_passive(verb) and verb == cue:
            agents = (c for by in children if by.lower_ == "by" for c in by.rights)
            return next((agent for agent in agents if agent.dep_ == "pobj"), None)
        if subjects := [child for child in children if child.dep_ in SUBJECTS]:
            subject = subjects[-1] if subjects[-1].i < verb.i else subjects[0]
            relative = subject.lower_ in RELATIVE_PRONOUNS and verb.dep_ == "relcl"
            return _modified(verb.head, subject) if relative else subject
        if verb.dep_ in ("acl", "relcl"):
            return _author(verb.head, quoted)
        if verb.dep_ == "pcomp" and (source := _quoted_source(verb)) is not None:
            return source
        if verb.dep_ not in ("conj", "advcl", "xcomp", "pcomp", "prep", "acomp", "dep"):
            return None
        # In "She criticised Reed for saying", it is Reed who says.
        if verb.dep_ == "prep" and verb.lower_ in ("for", "of"):
            return next((c for c in verb.head.rights if c.dep_ == "dobj"), None)
        verb = verb.head
        if verb.i in quoted:
            return None
        if verb.pos_ in NOMINALS and verb.dep_ != "ROOT":
            return _author(verb, quoted)


def _is_passive(verb: Token) -> bool:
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
    for token in span:
        joins = token.tag_ in ("POS", "HYPH") or token.text in ("&", "(", ")")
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


def was_said(cue: Token, quoted: Container[int]) -> bool:
    """False if the sentence denies the saying, supposes it, expects it or has it as hearsay."""
    verb = cue
    while True:
        before = [child for child in verb.lefts if child.i not in quoted]
        spelled = {child.lower_ for child in before}
        subjects = [child for child in before if child.dep_ in SUBJECTS]
        spelled |= {word.lower_ for s in subjects for word in s.lefts if word.dep_ != "compound"}
        only = "only" in spelled or "just" in spelled
        if (spelled & NEGATIONS and not only) or spelled & HEARSAY or spelled & CONDITIONS:
            return False
        if any(child.tag_ == "MD" for child in before) and not only:
            return False
        # "Did she say" is a question. "Nor did she" has a negation already.
        if subjects and any(child.dep_ == "aux" and child.i < subjects[0].i for child in before):
            return False
        head = verb.head
        if verb.dep_ == "ROOT" or head.i in quoted:
            return True
        if verb.dep_ in ("xcomp", "pcomp", "prep", "ccomp", "acl") and (
            lemma(head) in DOUBTING or head.lower_ in NEGATIONS
        ):
            return False
        if "to" in spelled and verb.dep_ != "conj" and lemma(head) not in BEFORE_INFINITIVE:
            return False
        if verb.dep_ not in ("xcomp", "pcomp", "prep", "acomp") and not (
            verb.dep_ == "conj" and verb.tag_ == "VB" and not subjects
        ):
            return not (verb.dep_ == "ccomp" and lemma(head) in CONDITIONS)
        verb = head
