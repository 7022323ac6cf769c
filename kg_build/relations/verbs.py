"""Typed relations that a verb states: "works for", "was founded by", "is based in"."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

from spacy.tokens import Token

from kg_build.mentions.labels import GROUP, ORGANIZATION, PERSON, PLACE
from kg_build.relations.assertion import has_ended, is_under_way
from kg_build.relations.clauses import Link
from kg_build.relations.found import Found, fits
from kg_build.relations.geography import is_party, is_region, is_school
from newsdata.text import phrases, words

# A state has ended if its verb is in the past; a beginning has not; an end always has.
Aspect = Literal["state", "beginning", "end"]


class Frame(NamedTuple):
    relation: str
    aspect: Aspect
    backwards: bool


FRAMES: dict[str, list[Frame]] = defaultdict(list)


def _frames(relation: str, aspect: Aspect, text: str, backwards: bool = False) -> None:
    for phrase in phrases(text):
        FRAMES[phrase].append(Frame(relation, aspect, backwards))


_frames(
    "WORKS_FOR",
    "state",
    """work for, work at, be employ at, be employ with, teach at, lecture at, coach, serve with,
    serve in, serve at, spend year at, spend year with, spend career at, spend career with,
    hold position at, hold position with, have job at, have job with, write for, report for""",
)
_frames("WORKS_FOR", "state", "employ", backwards=True)
_frames(
    "WORKS_FOR",
    "beginning",
    """join, rejoin, take job at, take job with, begin career at, start career at, begin career
    with, start career with""",
)
_frames("WORKS_FOR", "beginning", "hire, recruit", backwards=True)
_frames(
    "WORKS_FOR",
    "end",
    "quit, leave, resign from, retire from, step down from, be fire from, be sack from",
)
_frames("WORKS_FOR", "end", "sack, fire", backwards=True)
_frames("LEADS", "state", "lead, head, head up, run, chair, manage, preside over, command")
_frames("MEMBER_OF", "state", "belong to, play for, sit on, serve on, captain")
_frames("MEMBER_OF", "beginning", "sign for, be elect to, be appoint to")
_frames("MEMBER_OF", "end", "be expel from, defect from")
_frames("FOUNDED", "beginning", "found, cofound, co-found, establish, set up")
_frames("OWNS", "state", "own, co-own")
_frames(
    "OWNS",
    "beginning",
    """buy, acquire, purchase, take over, buy out, complete acquisition of, complete purchase of,
    complete takeover of""",
)
_frames("OWNS", "beginning", "be sell to", backwards=True)
_frames("OWNS", "end", "sell, sell off, spin off")
_frames(
    "BASED_IN",
    "state",
    """be base in, be base at, be base out, be headquarter in, be headquarter at, be locate in,
    be situate in, have headquarters in, have headquarter in, have base in""",
)
_frames("BASED_IN", "beginning", "move headquarters to, move headquarter to, relocate to")
_frames(
    "LOCATED_IN",
    "beginning",
    "be locate in, be situate in, lie in, be locate on, be situate on, be in",
)
_frames(
    "LIVES_IN",
    "state",
    """live in, live at, be from, live on, reside in, reside at, be base in, have home in, make
    home in, grow up in, be raise in, be bring up in""",
)
_frames(
    "LIVES_IN",
    "beginning",
    """settle in, settle at, emigrate to, immigrate to, migrate to, relocate to, retire to, hail
    from""",
)
_frames(
    "EDUCATED_AT",
    "beginning",
    """graduate from, graduate at, study at, be educate at, enrol at, enroll at, enroll in,
    matriculate at""",
)
_frames("SPOUSE_OF", "beginning", "marry, wed, be marry to")
_frames("SPOUSE_OF", "end", "divorce, be divorce from")
_frames("CHILD_OF", "beginning", "be bear to")
_frames("CHILD_OF", "beginning", "father, give birth to", backwards=True)

# These hold across a noun in between: "graduated with honours from", "lives with her son in".
FAR_REACHING = ("LIVES_IN", "EDUCATED_AT", "BASED_IN")
# Done for an employer, whatever the subject: "covers education for Norvik".
REPORTING = words("cover follow track research analyse analyze")
UNAMBIGUOUS = {"found": "FOUNDED", "own": "OWNS"}
# A company "launches" or "creates" a product, which is often taken for an organization.
FOUNDING_BY_A_PERSON = words("start create form launch open")
GOODS = words("copy copies cd dvd album single song book ticket tickets shirt phone share shares")
# With one of these in the clause, a person is with a group and not of it.
NOT_BELONGING = words("hostage prisoner captive captivity undercover informer informant")
DIVORCED = re.compile(r"(?i)\b((they|couple|pair|but|and)( \w+)? divorced|ended in divorce)\b")
# How many tokens after a wedding its divorce is looked for.
DIVORCE_REACH = 50
DEGREES = words(
    """degree doctorate diploma phd ph.d ph.d. mba m.b.a. ba b.a. bs b.s. bsc ma m.a. ms m.s. msc md
    m.d. jd j.d. llb bfa mfa master bachelor education law economics medicine"""
)


def verb_facts(link: Link) -> Iterator[Found]:
    one, phrase, other, verb, noun, direct = link
    for frame in FRAMES.get(phrase, ()):
        subject, target = (other, one) if frame.backwards else (one, other)
        # "Is buying" and "is joining" announce what has yet to happen.
        if frame.aspect != "state" and is_under_way(verb):
            continue
        if frame.relation == "OWNS" and subject.kind == PERSON and _is_shopping(verb):
            continue
        relation = frame.relation
        if relation in ("WORKS_FOR", "MEMBER_OF", "LEADS", "SPOUSE_OF") and _has_another_sense(
            verb
        ):
            continue
        if fits(subject, relation, target) and (direct or relation in FAR_REACHING):
            former = frame.aspect == "end" or has_ended(verb, by_tense=frame.aspect == "state")
            if relation == "SPOUSE_OF":
                following = verb.doc[verb.i : verb.i + DIVORCE_REACH].text
                former = former or bool(DIVORCED.search(following))
            # Whoever joins or leaves a party is not on its staff.
            party = is_party(target) or target.text.endswith(" Party")
            if party and verb.lemma_ in ("join", "rejoin", "quit", "leave", "resign"):
                relation = "MEMBER_OF"
            yield Found(subject, relation, target, f"{relation} verb", former)
    # Whatever the recogniser took them for, these verbs mean just one thing.
    relation = UNAMBIGUOUS.get(phrase, "")
    if (
        relation
        and one.kind != PLACE
        and not {one.kind, other.kind} & {GROUP}
        and other.kind != PLACE
    ):
        yield Found(
            one, relation, other, f"{relation} verb", relation == "OWNS" and has_ended(verb)
        )
    # A player who "moves to" a town may only have changed clubs.
    if phrase == "move to" and fits(one, "LIVES_IN", other) and is_region(other):
        yield Found(one, "LIVES_IN", other, "LIVES_IN verb")
    if phrase in FOUNDING_BY_A_PERSON and fits(one, "WORKS_FOR", other):
        yield Found(one, "FOUNDED", other, "FOUNDED verb")
    if verb.lemma_ in REPORTING and phrase.endswith(" for") and fits(one, "WORKS_FOR", other):
        yield Found(one, "WORKS_FOR", other, "WORKS_FOR verb", has_ended(verb))
    if one.kind == PERSON and other.kind in (ORGANIZATION, PLACE):
        studied = noun is not None and (
            noun.lower_ in DEGREES
            or noun.lemma_ in DEGREES
            or verb.lemma_ in ("study", "attend", "graduate")
        )
        at_school = phrase in ("attend", "go to", "enter", "train at") and is_school(other)
        if at_school or (studied and phrase.endswith((" at", " from")) and is_school(other)):
            yield Found(one, "EDUCATED_AT", other, "EDUCATED_AT verb")


def _has_another_sense(verb: Token) -> bool:
    """As in "joined Norvik in calling for", "led Norvik to believe" and "as a hostage"."""
    # Whoever "married Quill and Reed" conducted their wedding.
    if verb.lemma_ == "marry":
        return any(child.dep_ == "dobj" and child.conjuncts for child in verb.rights)
    after = verb.doc[verb.i + 1 : verb.right_edge.i + 1]
    if any(token.lower_ in NOT_BELONGING for token in after):
        return True
    pairs = [(first.lower_, second) for first, second in pairwise(after)]
    if verb.lemma_ == "join":
        return any(word == "in" and second.tag_ == "VBG" for word, second in pairs)
    return verb.lemma_ == "lead" and any(
        word == "to" and second.tag_ == "VB" for word, second in pairs
    )


def _is_shopping(verb: Token) -> bool:
    """Whoever buys a band's album does not own the band."""
    return any(token.lower_ in GOODS for token in verb.doc[verb.i : verb.sent.end])
