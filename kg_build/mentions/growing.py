"""Extending English names that the recogniser cut short, and joining those that it cut in two."""

from spacy.tokens import Doc, Token

from kg_build.mentions import english
from kg_build.mentions.labels import UNTYPED
from kg_build.mentions.people import is_given_name
from kg_build.mentions.places import known_place
from kg_build.mentions.spans import (
    Name,
    guess_label,
    has_capital,
    is_legal_form,
    opens_sentence,
    word,
)
from kg_build.mentions.spellings import is_common

_NEVER_PART = english.TITLES | english.CALENDAR | english.DEGREES | english.LEGAL_FORMS


def is_name_part(token: Token) -> bool:
    """Whether a token could belong to the name beside it."""
    if not has_capital(token) or word(token) in _NEVER_PART or token.like_url:
        return False
    if token.is_stop and not (token.is_upper and len(token) > 1):
        return False
    if opens_sentence(token) and is_common(token.text):
        return token.pos_ == "PROPN" and token.lower_ in english.NAME_OPENERS
    return token.pos_ == "PROPN" or not opens_sentence(token)


def grown(doc: Doc, names: list[Name]) -> list[Name]:
    """The names, in order, each with all of its words."""
    result: list[Name] = []
    for index, name in enumerate(names):
        floor = result[-1].end if result else 0
        ceiling = names[index + 1].start if index + 1 < len(names) else len(doc)
        name = _extended(doc, name, floor, ceiling)
        if result and (label := _joint_label(doc, result[-1], name)):
            name = Name(result.pop().start, name.end, label)
        result.append(name)
    return _with_companies(doc, result)


def _extended(doc: Doc, name: Name, floor: int, ceiling: int) -> Name:
    start, end, label = name
    if label == "WORK_OF_ART":
        return name
    is_place = label == "NORP" or bool(known_place(doc[start:end].text))
    while end < ceiling and (step := _continuation(doc, Name(start, end, label), ceiling)):
        end += step
    if is_place and end > name.end:
        # "Texas Instruments" is one name; "French Foreign Minister" and "Dutch Norvik" are not.
        titled = end < len(doc) and word(doc[end]) in english.TITLES
        if titled or not all(is_common(t.text) for t in doc[name.end : end]):
            return name
        label = guess_label(doc, start, end)
    while start > floor and not is_place and _leads_in(doc[start - 1], Name(start, end, label)):
        start -= 1
    return Name(start, end, label)


def _continuation(doc: Doc, name: Name, ceiling: int) -> int:
    """How many of the next tokens belong to the name."""
    token = doc[name.end]
    if token.is_sent_start:
        return 0
    if name.label == "PERSON" and word(token) in english.GENERATIONS and has_capital(token):
        return 1
    after = doc[name.end + 1] if name.end + 1 < ceiling else None
    if after is not None and _is_hyphen(token) and is_name_part(after):
        return 0 if known_place(after.text) or known_place(doc[name.end - 1].text) else 2
    if (
        not is_name_part(token)
        or not doc[name.end - 1].whitespace_
        or is_legal_form(doc[name.end - 1])
    ):
        return 0
    if word(token) in english.TITLE_PARTS and any(
        word(t) in english.TITLES for t in doc[name.end + 1 : name.end + 3]
    ):
        return 0
    if name.label == "PERSON":
        return int(name.end - name.start == 1 and not token.is_upper)
    return int(not is_given_name(token.lower_) and is_common(token.text))


def _leads_in(token: Token, name: Name) -> bool:
    if not token.whitespace_ or token.nbor().is_sent_start:
        return False
    if name.label == "PERSON":
        if name.end - name.start == 1 and token.is_title and token.lower_ in english.ROYAL_TITLES:
            return True
        given = is_given_name(token.lower_) or (
            name.end - name.start == 1 and not is_common(token.text)
        )
        return given and token.is_title and is_name_part(token) and not known_place(token.text)
    return is_name_part(token) and token.pos_ == "PROPN" and not known_place(token.text)


def _is_hyphen(token: Token) -> bool:
    return token.text == "-" and not token.whitespace_ and not token.nbor(-1).whitespace_


def _joint_label(doc: Doc, left: Name, right: Name) -> str | None:
    """The label of two neighbouring names that are really one, or None."""
    between = doc[left.end : right.start]
    if len(between) > 2 or any(t.is_sent_start for t in doc[left.end : right.start + 1]):
        return None
    first, second = doc[left.start : left.end], doc[right.start : right.end]
    if len(between):
        if left.label == "PERSON" and all(token.text in english.PARTICLES for token in between):
            return "PERSON"
        opens = word(first[-1]) in ("bank", "university") and len(first) == 1
        return "ORG" if opens and between.text == "of" else None
    if known_place(doc[left.start : right.end].text):
        return guess_label(doc, left.start, right.end)
    if left.label == "NORP" or known_place(first.text) or is_legal_form(first[-1]):
        return None
    if len(first) == 1 and is_given_name(first[0].lower_) and len(second) <= 2:
        return "PERSON"
    if right.label == "PERSON":
        return (
            "PERSON"
            if left.label in ("PERSON", UNTYPED) and len(first) + len(second) == 2
            else None
        )
    compound = first[-1].dep_ == "compound" and right.start <= first[-1].head.i < right.end
    if compound and left.label == "GPE" and right.label == "ORG" and len(second) == 1:
        return "ORG"
    return None


def _with_companies(doc: Doc, names: list[Name]) -> list[Name]:
    """A legal form makes one company of the capitalised words before it."""
    covering = {index: name for name in names for index in range(name.start, name.end)}
    for token in doc:
        if (
            token.i
            and is_legal_form(token)
            and (start := _company_start(token, covering)) < token.i
        ):
            around = covering.get(token.i)
            end = around.end if around else token.i + 1
            company = Name(min(start, around.start) if around else start, end, "ORG")
            covering.update(dict.fromkeys(range(company.start, company.end), company))
    return sorted(set(covering.values()))


def _company_start(form: Token, covering: dict[int, Name]) -> int:
    doc, start = form.doc, form.i
    if (
        word(form) in ("company", "limited", "spa", "se", "sa", "ab", "lp", "co")
        and form.i not in covering
    ):
        # These have other meanings, so they only extend what is already a company.
        before = covering.get(form.i - 1) or (
            doc[form.i - 1].text in ("and", "&") and covering.get(form.i - 2)
        )
        if (
            not before
            or before.label not in ("ORG", "PERSON")
            or not form.whitespace_
            and doc[form.i + 1 : form.i + 2].text == "-"
        ):
            return start
    while start and not doc[start].is_sent_start:
        previous = doc[start - 1]
        partners = previous.text == "and" and word(doc[start]) in (
            "co",
            "company",
            "sons",
            "partners",
        )
        comma = previous.text == "," and start == form.i and word(form) in ("inc", "ltd", "llc")
        index = start - 2 if partners or comma or previous.text == "&" else start - 1
        if index < 0 or (is_legal_form(doc[index]) and index < form.i - 1):
            break
        if inside := covering.get(index):
            if (
                start < form.i
                and (inside.label == "NORP" or known_place(doc[inside.start : inside.end].text))
                and form.i in covering
                and covering[form.i].start == start
            ):
                break
            start = inside.start
        elif is_name_part(doc[index]):
            start = index
        else:
            break
    return start
