"""A guard for marriages and parents, against the words that only look like them."""

import re

from kg_build.relations.candidates import Candidate
from kg_build.relations.names import Names

_KIN = r"(?:wife|husband|son|daughter|father|mother|child)"
NOT_KIN = re.compile(
    rf"""\b( (step|god|grand|foster|founding|spiritual|screen|stage|tv|film|movie|work)[ -]?{_KIN}
    | {_KIN}-in-law | (girl|boy)friend | fianc[eé]e? | lover | mistress )\b""",
    re.IGNORECASE | re.VERBOSE,
)
# A sentence without one of these words states no such tie.
STATED_BY = {
    "SPOUSE_OF": re.compile(
        r"(?i)\b(wi[fv]e|husband|spouse|widow|(re)?marri|marry|wed|divorc|bride|groom|first lady)"
    ),
    "CHILD_OF": re.compile(
        r"(?i)\b(son|daughter|child|father|mother|parent|dad|m[ou]m|born|birth|baby|twin|heir|kid)"
    ),
}
# An "ex-model wife" is still a wife.
EARLIER_CAREER = re.compile(r"(?i)\b(ex-|former )(?!first|second|third)\w+ (wife|husband)\b")
DIVORCED = re.compile(r"(?i)\b((they|couple|pair|but|and)( \w+)? divorced|ended in divorce)\b")
# How many tokens after a wedding its divorce is looked for.
DIVORCE_REACH = 50


def is_family(candidate: Candidate, names: Names) -> bool:
    if candidate.relation not in STATED_BY:
        return True
    if not STATED_BY[candidate.relation].search(names.sentence(candidate.wording.word.i).text):
        return False
    verb = candidate.wording.verb
    # Whoever "married Quill and Reed" conducted their wedding.
    if verb is not None and verb.lemma_ == "marry":
        return not any(child.dep_ == "dobj" and child.conjuncts for child in verb.rights)
    return not NOT_KIN.search(_between(candidate))


def with_exact_tense(candidate: Candidate) -> Candidate:
    """A marriage is over if a divorce follows, which may be in the next sentence."""
    if candidate.relation != "SPOUSE_OF":
        return candidate
    word = candidate.wording.word
    if DIVORCED.search(word.doc[word.i : word.i + DIVORCE_REACH].text):
        return candidate._replace(former=True)
    if EARLIER_CAREER.search(_between(candidate)):
        return candidate._replace(former=False)
    return candidate


def _between(candidate: Candidate) -> str:
    first, last = sorted(candidate.wording[:2])
    return first.doc[first.end : last.start].text
