"""A legal form, such as `Inc`, makes one company of the capitalised words before it."""

from spacy.strings import get_string_id
from spacy.tokens import Doc, Token

from kg_build.mentions import english
from kg_build.mentions.places import known_place
from kg_build.mentions.spans import Name, is_legal_form, is_name_part, word

# The other forms have further meanings, so they only extend what is a name already.
UNMISTAKABLE = frozenset(
    {"inc", "incorporated", "corp", "corporation", "ltd", "llc", "llp", "plc", "gmbh"}
)
_FORMS = frozenset(
    get_string_id(spelling)
    for form in english.LEGAL_FORMS
    for spelling in (form, form + ".", ".".join(form), ".".join(form) + ".")
)


def with_companies(doc: Doc, names: list[Name]) -> list[Name]:
    covering = {index: name for name in names for index in range(name.start, name.end)}
    for index, lower in enumerate(doc.to_array("LOWER").tolist()):
        if (
            index
            and lower in _FORMS
            and is_legal_form(form := doc[index])
            and _ends_a_company(form, covering)
        ):
            own = covering.get(form.i, Name(form.i, form.i + 1, "ORG"))
            start = min(_first_word(form, covering), own.start)
            if start < form.i and own.label != "WORK_OF_ART":
                covering.update(dict.fromkeys(range(start, own.end), Name(start, own.end, "ORG")))
    return sorted(set(covering.values()))


def _ends_a_company(form: Token, covering: dict[int, Name]) -> bool:
    if word(form) in UNMISTAKABLE:
        return True
    following = form.doc[form.i + 1 : form.i + 2].text
    continues = following.istitle() and english.bare(following) not in english.LEGAL_FORMS
    if following == "-" or (continues and form.i not in covering):
        return False  # Co-operative, Co Durham.
    before = covering.get(form.i - 1 - (form.nbor(-1).text in ("and", "&")))
    return before is not None and before.label in ("ORG", "PERSON")


def _first_word(form: Token, covering: dict[int, Name]) -> int:
    doc, start = form.doc, form.i
    while start and not doc[start].is_sent_start:
        index = start - 2 if _links(doc[start - 1], doc[start]) else start - 1
        if index < 0 or (is_legal_form(doc[index]) and index < form.i - 1):
            break
        inside = covering.get(index)
        if inside is None and not is_name_part(doc[index]):
            break
        # "Dutch" is no part of "Dutch Norvik Ltd" if the recogniser kept the two apart.
        origin = inside and (
            inside.label == "NORP" or known_place(doc[inside.start : inside.end].text)
        )
        if origin and start < form.i and start in covering:
            break
        start = inside.start if inside else index
    return start


def _links(token: Token, following: Token) -> bool:
    if token.text == "and":
        return word(following) in ("co", "company", "sons", "partners")
    return token.text == "&" or (token.text == "," and word(following) in ("inc", "ltd", "llc"))
