"""Guards against misquotes: titles of works, words that were not said, and invented quotes."""

import re
from collections.abc import Container

from spacy.tokens import Doc, Token

from kg_build.mentions.english import SUBJECTS
from kg_build.quotes.cues import lemma
from kg_build.quotes.marks import Quotation
from newsdata.text import words

BEFORE_A_TITLE = words(
    """titled entitled headlined named book film movie song album single show series novel
    programme program play memoir documentary"""
)
BEFORE_A_TERM = words("word term nickname")
SMALL_WORDS = words("a an the of and or in on at to for with from by is")
# More words than this, after a comma, are speech: `She said on the show, "We are ready to go."`
LONGEST_TITLE = 5
_WORD = re.compile(r"[^\W\d_][\w'’]*")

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
    consider instead rather untrue false myth rumour rumor hoax wish"""
)

_WORDS = r"(?:quot(?:e|ation)|remark|comment|word|statement|tweet|post|interview|line|phrase)s?"
_FAKE = (
    r"(?:faked?|fabricat(?:ed|ion)|invent(?:ed|ion)|made[ -]up|bogus|forge(?:d|ry)|spoof|hoax"
    r"|satir(?:e|ical)|parody|doctored|misattributed|apocryphal|deepfake)"
)
_THOSE_WORDS = rf"(?:the|an?|th(?:at|is|[eo]se)|any such) {_WORDS}\b"
_DENIED = r"(?:\bnever|\bnot|n['’]t|\bdenie[sd](?: ever)?) (?:actually |in fact )?"
_SAID = r"(?:said|say|saying|wrote|write|writing|uttered|tweeted)"
# Words that announce an invented quote, or that take back the quote before them.
_DISOWNING = (
    rf"(?P<announces>\b{_FAKE} (?:\w+ )?(?:{_WORDS}|account|video|article)\b)",
    rf'\b{_WORDS}\b[^.;"“”]{{0,60}}?\b(?:was|were|is|are|been|be) (?:[\w,]+ ){{0,3}}{_FAKE}\b',
    rf"\b(?:invented|fabricated|made up|faked|forged) {_THOSE_WORDS}",
    rf"\bmade (?:it|{_THOSE_WORDS}) up\b",
    r"\bmisquoted\b|\b(?:wrongly|falsely|mistakenly|incorrectly) (?:attributed|quoted)\b",
    r"\b(?:said|wrote) (?:no such|nothing of the)\b",
    rf"{_DENIED}{_SAID} (?:it|that|this|any such thing)(?=\s*(?:[^\w\s]|$|and\b))",
    rf"{_DENIED}(?:{_SAID}|made|making|used|using) (?!an? ){_THOSE_WORDS}",
)
DISOWNING = re.compile("|".join(_DISOWNING), re.IGNORECASE)


def is_title(quotation: Quotation, doc: Doc) -> bool:
    """Whether English quotation marks set off the title of a work, a name or a term."""
    before = [token.lower_ for token in doc[max(quotation.start - 3, 0) : quotation.start]]
    if not before or before[-1].isspace() or before[-1] in ':.?!"”':
        return False
    if before == ["so", "-", "called"] or before[-2:] == ["known", "as"]:
        return True
    main = [word for word in _WORD.findall(quotation.text) if word not in SMALL_WORDS]
    capitals = all(word[0].isupper() for word in main) and not quotation.text.isupper()
    if before[-1] == ",":
        noun = "".join(before[-2:-1])
        return (noun in BEFORE_A_TITLE and (capitals or len(main) < LONGEST_TITLE)) or (
            capitals and len(main) > 1
        )
    if before[-1] in BEFORE_A_TERM:
        return True
    return (before[-1] in BEFORE_A_TITLE and not quotation.text[0].islower()) or (
        capitals and before[-1] != "said"
    )


def was_said(cue: Token, quoted: Container[int]) -> bool:
    """False if the sentence denies the saying, supposes it, expects it or has it as hearsay."""
    verb = cue
    while verb.lower_ != "according":
        before = [child for child in verb.lefts if child.i not in quoted]
        subjects = [child for child in before if child.dep_ in SUBJECTS]
        if _is_unreal(before, subjects):
            return False
        head = verb.head
        if verb.dep_ == "ROOT" or head.i in quoted:
            return True
        if verb.dep_ in ("xcomp", "pcomp", "prep", "ccomp", "acl") and (
            lemma(head) in DOUBTING | CONDITIONS or head.lower_ in NEGATIONS
        ):
            return False
        infinitive = any(child.lower_ == "to" for child in before)
        if infinitive and lemma(head) not in BEFORE_INFINITIVE:
            return False
        shares_auxiliary = verb.dep_ == "conj" and verb.tag_ == "VB" and not subjects
        if verb.dep_ not in ("xcomp", "pcomp", "prep", "acomp") and not shares_auxiliary:
            return True
        verb = head
    return True


def _is_unreal(before: list[Token], subjects: list[Token]) -> bool:
    """By the words that come before a verb and depend on it."""
    spelled = {child.lower_ for child in before}
    spelled |= {word.lower_ for one in subjects for word in one.lefts if word.dep_ == "det"}
    if spelled & HEARSAY or spelled & CONDITIONS:
        return True
    # "She would only say" and "she not only said" both report speech.
    if "only" not in spelled and (spelled & NEGATIONS or any(t.tag_ == "MD" for t in before)):
        return True
    # "Did she say" is a question.
    return bool(subjects) and any(t.dep_ == "aux" and t.i < subjects[0].i for t in before)
