"""Span repair that extends: completing English names that the NER model cut short or cut in two."""

from spacy.strings import get_string_id
from spacy.tokens import Doc, Span, Token

from kg_build.mentions import english
from kg_build.mentions.gazetteers import is_given_name, is_place_and_given_name, known_place
from kg_build.mentions.labels import UNTYPED
from kg_build.mentions.spans import (
    NameSpan,
    guess_label,
    has_capital,
    is_legal_form,
    is_name_part,
    opens_sentence,
    word,
)
from kg_build.mentions.spellings import capitalised, is_common

# These legal forms always show a company. Others, such as `Co`, have more meanings, so they only
# extend a span that is already a name.
UNMISTAKABLE = frozenset(
    {"inc", "incorporated", "corp", "corporation", "ltd", "llc", "llp", "plc", "gmbh"}
)
_FORMS = frozenset(
    get_string_id(spelling)
    for form in english.LEGAL_FORMS
    for spelling in (form, form + ".", ".".join(form), ".".join(form) + ".")
)


def extend_spans(doc: Doc, names: list[NameSpan]) -> list[NameSpan]:
    """Extend each span over the rest of its name, and join neighbours. The spans must be sorted."""
    result: list[NameSpan] = []
    for index, name in enumerate(names):
        floor = result[-1].end if result else 0
        ceiling = names[index + 1].start if index + 1 < len(names) else len(doc)
        name = _extended(doc, name, floor, ceiling)
        if result and (label := _joint_label(doc, result[-1], name)):
            name = NameSpan(result.pop().start, name.end, label)
        result.append(name._replace(label="PERSON") if _is_named_like_a_place(doc, name) else name)
    return result


def _is_named_like_a_place(doc: Doc, name: NameSpan) -> bool:
    """Whether a person's first name is also a place.

    True in `Paris Hilton opened a shop`, but not in `the Paris Hilton` or `Georgia Power said`.
    """
    span = doc[name.start : name.end]
    if len(span) != 2 or not is_place_and_given_name(span[0].lower_) or known_place(span.text):
        return False
    last = span[1]
    surname = last.is_title and capitalised(last.text) >= 8 and not last.text.endswith("s")
    acts = last.dep_ == "nsubj" and last.n_lefts == 1
    return surname and acts and guess_label(doc, name.start, name.end) == UNTYPED


def _extended(doc: Doc, name: NameSpan, floor: int, ceiling: int) -> NameSpan:
    """Extend one span in both directions, within the tokens `floor` to `ceiling`."""
    start, end, label = name
    if label == "WORK_OF_ART":
        return name
    is_place = label == "NORP" or bool(known_place(doc[start:end].text))
    while end < ceiling and (step := _continuation(doc, NameSpan(start, end, label), ceiling)):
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
    while start > floor and not is_place and _belongs_before(doc[start - 1], end - start, label):
        start -= 1
    return NameSpan(start, end, label)


def _continuation(doc: Doc, name: NameSpan, ceiling: int) -> int:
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


def _belongs_before(token: Token, length: int, label: str) -> bool:
    """Whether the token before a name of `length` tokens belongs to the name."""
    if not token.whitespace_ or token.nbor().is_sent_start:
        return False
    alone = length == 1
    if label == "PERSON" and alone and _is_place_as_first_name(token):
        return True
    if known_place(token.text):
        return False
    if label != "PERSON":
        number = token.like_num and token.is_title and not opens_sentence(token)  # Six Nations.
        return number or (is_name_part(token) and token.pos_ == "PROPN")
    if alone and token.is_title and token.lower_ in english.ROYAL_TITLES:
        return True
    given = is_given_name(token.lower_) or (alone and not is_common(token.text))
    return given and token.is_title and is_name_part(token)


def _is_place_as_first_name(token: Token) -> bool:
    return token.is_title and token.dep_ == "compound" and is_place_and_given_name(token.lower_)


def _is_hyphen(token: Token) -> bool:
    return token.text_with_ws == "-" and not token.nbor(-1).whitespace_


def _joint_label(doc: Doc, left: NameSpan, right: NameSpan) -> str | None:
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
    """As `_joint_label`, for two names with no token between them."""
    place = known_place(first.text)
    if right == "NORP" and len(first) == 1 and not place and not known_place(second.text):
        # Liberal Democrats, but not Senate Democrats.
        return "NORP" if left == "NORP" or first[0].lower_ in english.FACTIONS else None
    if left == "NORP" or is_legal_form(first[-1]):
        return None
    plural = len(second) == 1 and second.text.istitle() and second.text.endswith("s")
    is_country = place and place.country == place.name
    if left == "GPE" and plural and right != "PERSON" and not is_country:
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


def extend_to_legal_forms(doc: Doc, names: list[NameSpan]) -> list[NameSpan]:
    """Make one company of a legal form, such as `Inc`, and the capitalised words before it."""
    covering = {index: name for name in names for index in range(name.start, name.end)}
    for index, lower in enumerate(doc.to_array("LOWER").tolist()):
        form = doc[index] if index and lower in _FORMS else None
        if form is not None and is_legal_form(form) and _ends_a_company(form, covering):
            own = covering.get(form.i, NameSpan(form.i, form.i + 1, "ORG"))
            start = min(_first_word(form, covering), own.start)
            if start < form.i and own.label != "WORK_OF_ART":
                company = NameSpan(start, own.end, "ORG")
                covering.update(dict.fromkeys(range(start, own.end), company))
    return sorted(set(covering.values()))


def _ends_a_company(form: Token, covering: dict[int, NameSpan]) -> bool:
    if word(form) in UNMISTAKABLE:
        return True
    following = form.doc[form.i + 1 : form.i + 2].text
    continues = following.istitle() and english.bare(following) not in english.LEGAL_FORMS
    if following == "-" or (continues and form.i not in covering):
        return False  # Co-operative, Co Durham.
    before = covering.get(form.i - 1 - (form.nbor(-1).text in ("and", "&")))
    return before is not None and before.label in ("ORG", "PERSON")


def _first_word(form: Token, covering: dict[int, NameSpan]) -> int:
    """The index of the first token of the company's name."""
    doc, start = form.doc, form.i
    while start and not doc[start].is_sent_start:
        index = start - 2 if _is_connector(doc[start - 1], doc[start]) else start - 1
        if index < 0 or (is_legal_form(doc[index]) and index < form.i - 1):
            break
        inside = covering.get(index)
        if inside is None and not is_name_part(doc[index]):
            break
        # "Dutch" is no part of "Dutch Norvik Ltd" if the NER model kept the two apart.
        origin = inside and (
            inside.label == "NORP" or known_place(doc[inside.start : inside.end].text)
        )
        if origin and start < form.i and start in covering:
            break
        start = inside.start if inside else index
    return start


def _is_connector(token: Token, following: Token) -> bool:
    if token.text == "and":
        return word(following) in ("co", "company", "sons", "partners")
    return token.text == "&" or (token.text == "," and word(following) in ("inc", "ltd", "llc"))
