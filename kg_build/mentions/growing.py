"""Extending English names that the recogniser cut short, and joining those that it cut in two."""

from spacy.tokens import Doc, Span, Token

from kg_build.mentions import english
from kg_build.mentions.labels import UNTYPED
from kg_build.mentions.people import is_given_name, is_place_and_given_name
from kg_build.mentions.places import known_place
from kg_build.mentions.spans import (
    Name,
    guess_label,
    has_capital,
    is_legal_form,
    is_name_part,
    opens_sentence,
    word,
)
from kg_build.mentions.spellings import capitalised, is_common


def grown(doc: Doc, names: list[Name]) -> list[Name]:
    """The names, which come in order, each with all of its words."""
    result: list[Name] = []
    for index, name in enumerate(names):
        floor = result[-1].end if result else 0
        ceiling = names[index + 1].start if index + 1 < len(names) else len(doc)
        name = _extended(doc, name, floor, ceiling)
        if result and (label := _joint_label(doc, result[-1], name)):
            name = Name(result.pop().start, name.end, label)
        result.append(name._replace(label="PERSON") if _is_named_like_a_place(doc, name) else name)
    return result


def _is_named_like_a_place(doc: Doc, name: Name) -> bool:
    """`Paris Hilton opened a shop`, but not `the Paris Hilton` or `Georgia Power said`."""
    span = doc[name.start : name.end]
    if len(span) != 2 or not is_place_and_given_name(span[0].lower_) or known_place(span.text):
        return False
    last = span[1]
    surname = last.is_title and capitalised(last.text) >= 8 and not last.text.endswith("s")
    acts = last.dep_ == "nsubj" and last.n_lefts == 1
    return surname and acts and guess_label(doc, name.start, name.end) == UNTYPED


def _extended(doc: Doc, name: Name, floor: int, ceiling: int) -> Name:
    start, end, label = name
    if label == "WORK_OF_ART":
        return name
    is_place = label == "NORP" or bool(known_place(doc[start:end].text))
    while end < ceiling and (step := _continuation(doc, Name(start, end, label), ceiling)):
        end += step
    if is_place and end > name.end:
        # "Texas Instruments" is one name; "French Finance Minister" and "Dutch Norvik" are not.
        titled = end < len(doc) and word(doc[end]) in english.TITLES
        if titled or doc[name.end - 1].text.endswith("."):
            return name
        label = guess_label(doc, start, end)
    if label == "NORP" and start > floor and not known_place(doc[start:end].text):
        before = doc[start - 1]
        start -= before.is_title and before.lower_ in english.FACTIONS
    while start > floor and not is_place and _leads_in(doc[start - 1], Name(start, end, label)):
        start -= 1
    return Name(start, end, label)


def _continuation(doc: Doc, name: Name, ceiling: int) -> int:
    """How many of the next tokens belong to the name."""
    last, token = doc[name.end - 1], doc[name.end]
    if token.is_sent_start or is_legal_form(last):
        return 0
    if _is_hyphen(token) and name.end + 1 < ceiling and is_name_part(token.nbor()):
        return 0 if known_place(token.nbor().text) or known_place(last.text) else 2
    if not last.whitespace_ or not has_capital(token):
        return 0
    if name.label == "PERSON":
        if word(token) in english.GENERATIONS:
            return 1
        if is_given_name(last.lower_) and name.end - name.start == 1:
            return int(token.is_title and not token.is_stop and word(token) not in english.CALENDAR)
        return int(name.end - name.start == 1 and is_name_part(token) and not token.is_upper)
    following = doc[name.end + 1 : name.end + 3]
    if word(token) in english.TITLE_PARTS and any(word(t) in english.TITLES for t in following):
        return 0
    return int(is_name_part(token) and is_common(token.text) and not is_given_name(token.lower_))


def _leads_in(token: Token, name: Name) -> bool:
    if not token.whitespace_ or token.nbor().is_sent_start:
        return False
    if name.label == "PERSON" and name.end - name.start == 1 and _is_place_as_first_name(token):
        return True
    if known_place(token.text):
        return False
    if name.label != "PERSON":
        number = token.like_num and token.is_title and not opens_sentence(token)  # Six Nations.
        return number or (is_name_part(token) and token.pos_ == "PROPN")
    alone = name.end - name.start == 1
    if alone and token.is_title and token.lower_ in english.ROYAL_TITLES:
        return True
    given = is_given_name(token.lower_) or (alone and not is_common(token.text))
    return given and token.is_title and is_name_part(token)


def _is_place_as_first_name(token: Token) -> bool:
    return token.is_title and token.dep_ == "compound" and is_place_and_given_name(token.lower_)


def _is_hyphen(token: Token) -> bool:
    return token.text_with_ws == "-" and not token.nbor(-1).whitespace_


def _joint_label(doc: Doc, left: Name, right: Name) -> str | None:
    """The label of two neighbouring names that are really one, or None."""
    between = doc[left.end : right.start]
    if len(between) > 2 or any(t.is_sent_start for t in doc[left.end : right.start + 1]):
        return None
    first, second = doc[left.start : left.end], doc[right.start : right.end]
    if known_place(doc[left.start : right.end].text):
        return guess_label(doc, left.start, right.end)
    if not len(between):
        return _adjoining_label(first, left.label, second, right.label)
    if left.label == "PERSON" and all(token.text in english.PARTICLES for token in between):
        return "PERSON"
    double_barrelled = len(between) == 1 and _is_hyphen(between[0]) and len(second) == 1
    if double_barrelled and left.label == "PERSON" and not known_place(second.text):
        return "PERSON"
    return "ORG" if between.text == "of" and first.text in ("Bank", "University") else None


def _adjoining_label(first: Span, left: str, second: Span, right: str) -> str | None:
    place = known_place(first.text)
    if right == "NORP" and len(first) == 1 and not place and not known_place(second.text):
        # Liberal Democrats, but not Senate Democrats.
        return "NORP" if left == "NORP" or first[0].lower_ in english.FACTIONS else None
    if left == "NORP" or is_legal_form(first[-1]):
        return None
    plural = len(second) == 1 and second.text.istitle() and second.text.endswith("s")
    if (
        left == "GPE"
        and plural
        and right != "PERSON"
        and not (place and place.country == place.name)
    ):
        return None if right == "NORP" or known_place(second.text) else "ORG"  # A team.
    if len(first) == len(second) == 1 and right == "PERSON" and _is_place_as_first_name(first[0]):
        return "PERSON"
    if place:
        return None
    if all(is_given_name(token.lower_) for token in first) and len(first) + len(second) <= 3:
        return "PERSON"
    if len(first) == len(second) == 1 and left in ("PERSON", UNTYPED) and right == "PERSON":
        return "PERSON"
    compound = first[-1].dep_ == "compound" and second.start <= first[-1].head.i < second.end
    return "ORG" if compound and (left, right) == ("GPE", "ORG") and len(second) == 1 else None
