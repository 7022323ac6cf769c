"""Taking English titles out of names."""

from spacy.tokens import Doc

from kg_build.mentions import english
from kg_build.mentions.labels import UNTYPED
from kg_build.mentions.people import is_given_name
from kg_build.mentions.spans import Name, guess_label, has_capital, word


def without_title(doc: Doc, name: Name) -> list[Name]:
    """`Norvik Chairman Ada Quill` is a company and a person."""
    start, end, _ = name
    if end - start > 1 and _ends_in_title(doc, name):
        return _before_title(doc, start, end)
    for index in range(end - 2, start - 1, -1):
        if _is_title(doc, index, name):
            return [*_before_title(doc, start, index + 1), Name(index + 1, end, "PERSON")]
    return [name]


def _ends_in_title(doc: Doc, name: Name) -> bool:
    """`Norvik Chairman`, but not `Notre Dame`, `Hun Sen` or `John Constable`."""
    last, following = doc[name.end - 1], doc[name.end : name.end + 1].text
    if word(last) not in english.OFFICES or _is_inner_dame(doc, last.i, name):
        return False
    if following.istitle() or last.is_upper or word(last.nbor(-1)) in english.TITLE_PARTS:
        return True
    if word(last) in english.ABBREVIATIONS | english.HONORIFICS:
        named = following == "." and not any(t.is_sent_start for t in doc[name.end : name.end + 2])
        return last.text.endswith(".") or (named and name.end + 1 < len(doc))
    return not (name.label == "PERSON" and is_given_name(doc[name.start].lower_))


def _is_inner_dame(doc: Doc, index: int, name: Name) -> bool:
    """Inside a name, `Dame` is a title only before a first name, which it always takes."""
    following = doc[index + 1 : index + 2].text.lower()
    return index > name.start and word(doc[index]) == "dame" and not is_given_name(following)


def _is_title(doc: Doc, index: int, name: Name) -> bool:
    title, following = word(doc[index]), doc[index + 1]
    if not has_capital(following) or _is_inner_dame(doc, index, name):
        return False
    full_name = name.end - index > 2 and is_given_name(following.lower_)
    if title in english.ROYAL_TITLES:
        return full_name and title in english.PEERAGE
    if name.label == "PERSON":
        return title in english.TITLES or (full_name and title in english.ROLES | english.PARTIES)
    return title in english.OFFICES and guess_label(doc, index + 1, name.end) == "PERSON"


def _before_title(doc: Doc, start: int, end: int) -> list[Name]:
    """The employer, country or party before a title that runs to `end`, if there is one."""
    if word(doc[end - 1]) in english.PARTIES:
        return [Name(end - 1, end, "NORP")]
    end -= 1
    while start < end and (
        word(doc[end - 1]) in english.TITLE_PARTS or not has_capital(doc[end - 1])
    ):
        end -= 1
    if start == end:
        return []
    label = guess_label(doc, start, end)
    return [Name(start, end, "ORG" if label == UNTYPED else label)]
