"""What a sentence says about a name: its role, employer, country, home and age.

They come from the extraction model's predictions. Entity resolution uses them to keep namesakes
apart, and to describe them.
"""

from collections import defaultdict
from typing import Any

import polars as pl
from spacy.tokens import Doc, Span

from kg_build.mentions import english
from kg_build.mentions.gazetteers import country_of, known_place
from kg_build.model import labels
from kg_build.model.predictions import Node, PredictedFact, Prediction

ATTRIBUTE_COLUMNS: dict[str, pl.DataType] = {
    # The model's own type, one of `labels.NAMES`, and its probability.
    "fine_type": pl.String(),
    "probability": pl.Float32(),
    # A person's job or office in lower case, such as `former finance director`.
    "role": pl.String(),
    # The name of a person's employer, party or team, and whether it is a team.
    "affiliation": pl.String(),
    "plays": pl.Boolean(),
    # The gazetteer's name for a person's nationality, or for where an organization or a town is.
    "region": pl.String(),
    # The name of the place where a person lives.
    "home": pl.String(),
    "age": pl.Int16(),
    # Another name of the same thing in the sentence, such as an abbreviation's long form.
    "same_as": pl.String(),
}
NO_ATTRIBUTES: dict[str, Any] = dict.fromkeys(ATTRIBUTE_COLUMNS) | {"plays": False}

# A fact below this confidence gives no attribute.
MIN_CONFIDENCE = 0.7
_REGIONS = ("CITIZEN_OF", "BASED_IN", "LOCATED_IN")

Attributes = dict[str, Any]


def name_attributes(doc: Doc) -> dict[int, Attributes]:
    """Some of ATTRIBUTE_COLUMNS for each name that the model found, by the name's first token."""
    found: dict[int, Attributes] = defaultdict(dict)
    for prediction in doc._.predictions if doc.has_extension("predictions") else ():
        before = None
        for node, probability in prediction.spans.items():
            if node.type in labels.NAMES:
                found[node.start] = {"fine_type": node.type, "probability": probability}
                if before:
                    found[node.start] |= _from_span_before(doc, before, node)
                if node.type == "per":
                    found[node.start]["age"] = _age(doc[node.start : node.end])
                if (other := prediction.same.get(node)) and other.type in labels.NAMES:
                    found[node.start]["same_as"] = _text(doc, other)
            before = node
        for fact in prediction.facts:
            if fact.confidence >= MIN_CONFIDENCE and fact.status in ("asserted", "ended"):
                subject = _name(prediction, fact.subject)
                if subject:
                    own, new = found[subject.start], _from_fact(doc, prediction, fact)
                    # "The Scottish Parliament" says more than that it is in the United Kingdom.
                    found[subject.start] = own | new | _only(own, "region")
    return found


def _only(attributes: Attributes, key: str) -> Attributes:
    return {key: attributes[key]} if attributes.get(key) else {}


def _name(prediction: Prediction, node: Node | None) -> Node | None:
    """The name that a span is, or stands for within its sentence."""
    if node and node.type == labels.REFERENCE:
        node = prediction.same.get(node)
    return node if node and node.type in labels.NAMES else None


def _text(doc: Doc, node: Node) -> str:
    return " ".join(doc[node.start : node.end].text.split())


def _from_span_before(doc: Doc, before: Node, node: Node) -> Attributes:
    """As in "goalkeeper Tom Reed", "the US Treasury" and "Kenya's Supreme Court"."""
    if node.start - before.end > 1:
        return {}
    between = doc[before.end : node.start].text
    if before.type in labels.POSTS and node.type == "per" and not between:
        is_former = (
            doc[max(before.start - 2, 0) : before.start].text.lower().endswith(("former", "ex-"))
        )
        return {"role": "former " * is_former + _text(doc, before).lower()}
    placed = (before.type, node.type) in (("nat", "org"), ("loc", "org"), ("nat", "per"))
    if placed and between in ("", *english.POSSESSIVES):
        place = known_place(_text(doc, before))
        return {"region": place.name} if place else {}
    return {}


def _from_fact(doc: Doc, prediction: Prediction, fact: PredictedFact) -> Attributes:
    holds = fact.relation == "HOLDS"
    other = _name(prediction, fact.of if holds else fact.object)
    country = country_of(_text(doc, other)) if other else None
    found: Attributes = {}
    if holds or fact.relation in labels.AFFILIATIONS:
        if posts := [fact.object] if holds else fact.posts:
            found["role"] = "former " * (fact.status == "ended") + _text(doc, posts[0]).lower()
        if other and other.type in ("org", "team"):
            found |= {"affiliation": _text(doc, other), "plays": other.type == "team"}
        # A national team's players have its nationality. Its coach need not.
        serves = fact.relation == "MEMBER_OF" or (other and other.type in ("loc", "nat"))
        if country and serves and fact.subject.type in ("per", labels.REFERENCE):
            found["region"] = country
    elif fact.relation == "LIVES_IN" and other and fact.status == "asserted":
        found["home"] = _text(doc, other)
    elif fact.relation in _REGIONS and country:
        found["region"] = country
    return found


def _age(name: Span) -> int | None:
    """As in "Ada Quill, 54, said" and "54-year-old Ada Quill"."""
    doc = name.doc
    after = [token.text for token in doc[name.end : name.end + 3]]
    if len(after) == 3 and after[0] == "," and after[2] in (",", "."):
        number = after[1]
    else:
        before = doc[max(name.start - 5, 0) : name.start].text
        number = before.removesuffix("-year-old") if before.endswith("-year-old") else ""
    return int(number) if len(number) <= 2 and number.isdecimal() else None
