"""Typed relations from the extraction model's predictions."""

import re
from collections.abc import Iterator

from kg_build.model.predictions import Node, PredictedFact, Prediction
from kg_build.relations.candidates import Candidate, candidate_between, wording_of
from kg_build.relations.names import Name, Names
from kg_build.values import parse_share

SOURCE = "model"
# A fact below this confidence is left out.
THRESHOLD = 0.7
# How often a pronoun or a description is resolved to the right name in an earlier sentence.
COREFERENCE_PRECISION = 0.93
# The type of the name that is the object of `HOLDS`.
OFFICE = "Office"
# These posts mean something without a name beside them. A bare "chairman" could be anyone's.
PUBLIC_OFFICE = re.compile(
    r"""\b( minister | chancellor | taoiseach | premier | pope | chief\ justice | secretary\ of
    | (?<=\w\ )(?<!general.)(?<!company.)(?<!press.)secretary | (attorney|solicitor).general )\b""",
    re.IGNORECASE | re.VERBOSE,
)


def predicted_facts(names: Names) -> Iterator[Candidate]:
    """What the model is sure enough that a sentence states, as holding or as ended."""
    for prediction in names.doc._.predictions:
        stated = [
            fact
            for fact in prediction.facts
            if fact.confidence >= THRESHOLD and fact.status in ("asserted", "ended")
        ]
        # A post that an affiliation carries shares its fate, even if that is to be dropped.
        carried = {
            (fact.subject, post)
            for fact in prediction.facts
            if fact.relation != "HOLDS" and fact.confidence >= THRESHOLD
            for post in fact.posts
        }
        for fact in stated:
            if fact.relation != "HOLDS":
                found = list(_relation(fact, names))
            elif (fact.subject, fact.object) not in carried:
                found = list(_office(fact, fact.object, fact.of, names))
            else:
                continue
            yield from (_with_details(one, fact, prediction, names) for one in found)


def _relation(fact: PredictedFact, names: Names) -> Iterator[Candidate]:
    # The model gives a marriage in both directions. The order of the text keeps its id stable.
    if fact.relation == "SPOUSE_OF" and fact.subject > fact.object:
        fact = fact._replace(subject=fact.object, object=fact.subject)
    found = candidate_between(
        names, fact.subject, fact.relation, fact.object, fact.confidence, SOURCE
    )
    if found is None or _is_only_credited(fact, names):
        return
    if not fact.posts:
        yield found
        return
    posts = _joined(fact.posts, names)
    offices = [post for post in posts if post.type == "office"]
    main = (offices or posts)[0]
    yield found._replace(
        wording=wording_of(found.wording.subject, found.wording.object, names.span(main)),
        role=" and ".join(dict.fromkeys(_words(post, names) for post in posts)),
        office=_words(main, names) if offices else None,
    )
    # A fact has one office, so "chairman and chief executive" needs a second fact.
    for post in offices[1:]:
        yield from _office(fact, post, fact.object, names)


def _is_only_credited(fact: PredictedFact, names: Names) -> bool:
    """ "Quill for Winter Harbour", in a list of prizes, may be its actor, director or designer."""
    between = names.doc[fact.subject.end : max(fact.subject.end, fact.object.start)].text
    return fact.relation in ("CREATED", "APPEARS_IN") and between in ("for", ", for")


def _joined(posts: tuple[Node, ...], names: Names) -> list[Node]:
    """The model may cut one post in two: "chief" and "strategist" in "chief Asian strategist"."""
    joined: list[Node] = []
    for post in posts:
        gap = names.doc[joined[-1].end : post.start] if joined else None
        touches = gap is not None and len(gap) <= 1 and gap.text not in ("and", "&", ",", "/")
        joined.append(post._replace(start=joined.pop().start) if touches else post)
    return joined


def _office(fact: PredictedFact, post: Node, of: Node | None, names: Names) -> Iterator[Candidate]:
    holder, whose = names.referent(fact.subject), of and names.referent(of)
    text = _words(post, names)
    if post.type == "office" and holder and (whose or PUBLIC_OFFICE.search(text)):
        wording = wording_of(names.span(fact.subject), names.span(of or post), names.span(post))
        office = Name(post.start, post.end, OFFICE, text)
        yield Candidate(
            holder, "HOLDS", office, fact.confidence, wording, SOURCE,
            role=text, office=text, of=whose,
        )  # fmt: skip


def _with_details(
    found: Candidate, fact: PredictedFact, prediction: Prediction, names: Names
) -> Candidate:
    earlier = min(found.subject.start, found.object.start) < prediction.start
    return found._replace(
        confidence=found.confidence * (COREFERENCE_PRECISION if earlier else 1),
        former=fact.status == "ended",
        share=parse_share(_words(fact.share, names)) if fact.share else None,
        since_text=_words(fact.since, names) if fact.since else None,
        until_text=_words(fact.until, names) if fact.until else None,
    )


def _words(node: Node, names: Names) -> str:
    return " ".join(names.span(node).text.split()).removesuffix(" of")
