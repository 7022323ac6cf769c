"""Facts that one sentence states and the rest of the article takes back.

An article does that in three ways: it calls what it has just reported false, it denies the same
tie in other words, or it reports that a conviction was overturned.
"""

import re
from collections.abc import Iterator

import numpy as np
from spacy.strings import get_string_id
from spacy.tokens import Span, Token

from kg_build.mentions.labels import PERSON
from kg_build.relations.assertion import CONVICTING
from kg_build.relations.attribution import SPEAKING, Attribution
from kg_build.relations.candidates import Candidate
from kg_build.relations.names import Name, Names, same_name
from newsdata.text import words

# How many sentences back "the claim" or "he" may reach.
REACH = 3


def _either(*patterns: str) -> str:
    """A pattern for any of these whole phrases. A line break in one counts for nothing."""
    return r"\b(?:" + "|".join(re.sub(r"\n *", "", pattern) for pattern in patterns) + r")\b"


# These are matched against a sentence in lower case, with "n't" written out.
_CLAIM = _either(
    """(?:claim|assertion|report|story|stories|rumou?r|post|tweet|article|leaflet|letter|email
    |statement|announcement|suggestion|remark|account|item|piece|message|document|video|news|release
    |information|entry|description|column|headline|cv|biography)s?"""
)
_FALSE = _either(
    """false|untrue|not true|incorrect|inaccurate|unfounded|baseless|groundless|bogus|faked?|forged
    |forgery|fabricated|fabrication|invented|invention|made up|hoax|lies?|myth|prank|joke|spoof
    |satire|satirical|parody|fiction|april fool|nonsense|defamatory|libell?ous|not the case
    |without (?:foundation|basis|merit)|debunked|disproved|disproven|discredited|retracted"""
)
_PRONOUN = _either("it|this|that|which|these")
_IS = _either("is|was|are|were|be|been|proved|as")
_BETWEEN = r"(?: (?:has|had|have|since|later|all|too|however|turned|turns|out|to|\w+ly)\b,?)*"
_FEW = r"(?: \w+){0,3}?"
_NOTHING_MORE = r"(?= ?(?:$|[^\w ]|and\b|on\b|in\b))"
_WITHDRAWS = _either("den(?:y|ies|ied)|retract(?:s|ed)?|debunk(?:s|ed)?|refute[sd]?|disproved")
_REFUTATION = re.compile(
    "|".join(
        (
            # "The post, which was widely shared, is false". In "it is false that", more follows.
            rf"(?:{_CLAIM}|allegations?|accusations?)(?:,[^,]+,)?{_FEW} {_IS}{_FEW} {_FALSE}",
            rf"{_PRONOUN},?{_BETWEEN}(?: {_IS}|'s){_FEW} {_FALSE}(?! (?:that|to)\b)",
            rf"{_CLAIM}{_BETWEEN} {_IS}{_BETWEEN} (?:wrong|withdrawn|denied)\b",
            rf"\b(?:call|rul|declar|found|brand)\w* (?:it|(?:the|this) {_CLAIM}){_FEW} {_FALSE}",
            rf"\b(?:none|neither|nothing){_FEW} {_IS} true\b",
            rf"{_WITHDRAWS} {_PRONOUN}{_NOTHING_MORE}",
            rf"(?:{_WITHDRAWS}|withdr[ae]wn?|apologi[sz]ed for|corrected|fabricated)"
            rf" (?:the|this|these|its|his|her|their)(?: \w+)? (?:{_CLAIM}|error|mistake)",
            rf"\b(?:he|she|they)(?: {_IS})?{_BETWEEN} (?:lied|lying|made it(?: all)? up)\b",
            rf"\bno (?:truth|evidence|basis|proof) (?:in|to|for|of)"
            rf" (?:{_PRONOUN}{_NOTHING_MORE}|the {_CLAIM})",
            _either("never happened|did not happen|paid damages|just kidding|^or so"),
            # "Verdict: false." and "He did not."
            rf"^(?:[\w ]+: )?(?:{_FALSE}|wrong|not so)\W*$",
            r"^(?:but |in fact,? |except )?(?:he|she|it|they) \w+ (?:not|never)\W*$",
        )
    )
)
_WRONG_PERSON = re.compile(
    _either("mistaken identity|the wrong (?:man|woman|person)(?! (?:for|to))")
)
_REVERSAL = re.compile(
    _either(
        r"""(?:quash|overturn|acquit|exonerat|pardon|annul|wrongful|innocen)\w*|vacated
        |retrial|unsafe
        |miscarriage of|set aside|thrown out|threw out|walk(?:s|ed) free|won \w+ appeal
        |wrongly (?:convicted|jailed|imprisoned)|cleared (?:him|her|them|of|on|by)
        |(?:was|were|been|later) cleared""",
        rf"convictions?{_FEW} reversed|reversed{_FEW} convictions?",
    )
)

DENYING = words("not n't n’t never no nor deny")
_DENYING_IDS = np.array([get_string_id(word) for word in DENYING], np.uint64)
# The words by which an article denies each relation. TIES serve for all.
TIES = words("link connection tie association affiliation involvement involve relationship record")
_EMPLOYMENT = words("work employ employee job hire staff member join belong serve membership")
DENIED_AS = {
    "WORKS_FOR": _EMPLOYMENT,
    "MEMBER_OF": _EMPLOYMENT | words("play"),
    "LEADS": _EMPLOYMENT | words("lead run head chair command"),
    "HOLDS": _EMPLOYMENT | words("lead run head chair command"),
    "FOUNDED": words("found founder start role"),
    "OWNS": words("own buy acquire owner sell sale takeover purchase"),
    "SUBSIDIARY_OF": words("own subsidiary part"),
    "EDUCATED_AT": words("attend study graduate enrol enroll student degree go"),
    "SPOUSE_OF": words("marry married wed meet wife husband marriage wedding"),
    "CHILD_OF": words("related relate son daughter child father mother meet"),
    "KILLED": words("kill murder"),
    "LIVES_IN": words("live"),
    "BORN_IN": words("bear born"),
    "CITIZEN_OF": words("citizen citizenship"),
}
# How many words may stand between "never" and the tie that it denies.
WIDEST_GAP = 5
BEFORE_A_TIE = words("ADJ ADV AUX DET PRON PROPN")
LINKING = words("with to for at of in from by the a an his its their any been ever")
# What stands for a party that has just been named.
PERSONAL = words("he she him her his they them two pair couple")
IMPERSONAL = words(
    """it them there group organisation organization company firm party agency university college
    school club movement gang bank"""
)


def retracted(
    candidates: list[Candidate], names: Names, attribution: Attribution
) -> set[Candidate]:
    """Those of a Doc's candidates that it takes back."""
    candidates = [one for one in candidates if not one.is_geography]
    texts = [_plain(names.text[one.start_char : one.end_char]) for one in names.sentences]
    taken_back: set[Candidate] = set()
    for number, text in enumerate(texts):
        if _REFUTATION.search(text) or _WRONG_PERSON.search(text):
            taken_back.update(_refuted(number, candidates, names, attribution))
        # All that was just said of the person, even in passing, may be true of someone else.
        if _WRONG_PERSON.search(text):
            recent = range(number - REACH, number)
            taken_back.update(
                s for s in candidates if names.sentence_number(s.wording.word.i) in recent
            )
    verdicts = [one for one in candidates if _rests_on_a_verdict(one, names)]
    if verdicts and any(map(_REVERSAL.search, texts)):
        taken_back.update(verdicts)
    denies = np.isin(names.doc.to_array(["LOWER", "LEMMA"]), _DENYING_IDS).any(axis=1)
    for negation in (names.doc[index] for index in np.flatnonzero(denies).tolist()):
        taken_back.update(one for one in candidates if _is_denied_by(negation, one, names))
    # The headline may have said the same.
    said = {_gist(one) for one in taken_back}
    return {one for one in candidates if _gist(one) in said}


def refutes(sentence: Span) -> bool:
    """Whether a sentence calls what was just reported false."""
    return bool(_REFUTATION.search(_plain(sentence.text)))


def _plain(sentence: str) -> str:
    text = " ".join(sentence.lower().split()).replace("’", "'").replace("n't", " not")
    return re.sub('["“”]', "", text)


def _gist(candidate: Candidate) -> tuple[str | None, ...]:
    subject, target = (
        name.text.lower().split()[-1] for name in (candidate.subject, candidate.object)
    )
    return subject, candidate.relation, candidate.predicate, target


def _refuted(
    number: int, candidates: list[Candidate], names: Names, attribution: Attribution
) -> Iterator[Candidate]:
    """What "the story is false" in this sentence refers to: the last thing that was reported."""
    first = max(number - REACH, 0)
    reports = [n for n in range(first, number) if _reports_a_claim(names.sentences[n])]
    for candidate in candidates:
        stated = names.sentence_number(candidate.wording.word.i)
        if stated > number:
            continue
        if attribution.sayings(candidate.wording.word) or _is_from_a_document(candidate, names):
            # A title in the refuting sentence is that of whoever refutes.
            if not candidate.in_passing or first <= stated < number:
                yield candidate
        elif stated > max(reports, default=first - 1):
            aside = candidate.in_passing or candidate.wording.word.dep_ == "relcl"
            if not aside:
                yield candidate


def _is_from_a_document(candidate: Candidate, names: Names) -> bool:
    """As in "The leaflet called Quill, a member of Norvik, a thief"."""
    root = names.sentence(candidate.wording.word.i).root
    return any(c.dep_ == "nsubj" and re.fullmatch(_CLAIM, c.lower_) for c in root.lefts)


def _reports_a_claim(sentence: Span) -> bool:
    return any(token.dep_ == "ccomp" and token.head.lemma_ in SPEAKING for token in sentence)


def _rests_on_a_verdict(candidate: Candidate, names: Names) -> bool:
    if candidate.relation == "KILLED":
        return True
    accusing = candidate.relation == "MEMBER_OF" or not candidate.in_passing
    sentence = names.sentence(candidate.wording.word.i)
    return accusing and any(t.lemma_ in CONVICTING - {"serve", "term", "admit"} for t in sentence)


def _is_denied_by(negation: Token, candidate: Candidate, names: Names) -> bool:
    """As in "She has never had any link with the group" and "Norvik denied employing him"."""
    sentence = names.sentence(negation.i)
    ties = TIES | DENIED_AS.get(candidate.relation, {candidate.wording.word.lemma_})
    following = names.doc[negation.i + 1 : min(negation.i + 2 + WIDEST_GAP, sentence.end)]
    tie = next((token for token in following if token.lemma_.lower() in ties), None)
    if (
        tie is None
        or tie == candidate.wording.word
        or names.word(negation.i + 1) in ("longer", "only")
    ):
        return False
    # In "did not say why he works", something else is denied.
    between = names.doc[negation.i + 1 : tie.i]
    if not all(t.pos_ in BEFORE_A_TIE or t.lemma_ in ("have", "that") for t in between):
        return False
    # "Will not work for Norvik" is about the future.
    if negation.i and negation.nbor(-1).tag_ == "MD":
        return False
    index = tie.i + 1
    while names.word(index) in LINKING:
        index += 1
    distance = names.sentence_number(negation.i) - names.sentence_number(candidate.wording.word.i)
    near = 0 <= distance <= REACH
    before = names.doc[sentence.start : tie.i]
    ends = index >= sentence.end or names.doc[index].is_punct
    for one, other in (
        (candidate.subject, candidate.object),
        (candidate.object, candidate.subject),
    ):
        if ends:
            # "They never married" is about the tie. "He denied any involvement" may not be.
            names_other = near and tie.lemma_.lower() not in TIES
        else:
            names_other = _means(names.doc[index], other, names, near)
        if names_other and any(_means(token, one, names, near) for token in before):
            return True
    return False


def _means(token: Token, party: Name, names: Names, near: bool) -> bool:
    """Whether a word names a party or, soon after the fact, could stand for it."""
    if name := names.at(token.i):
        return same_name(name, party)
    return near and token.lower_ in (PERSONAL if party.kind == PERSON else IMPERSONAL)
