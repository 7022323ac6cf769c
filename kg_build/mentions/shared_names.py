"""Typing `Dell` in an article that has both Michael Dell and Dell Inc., one mention at a time.

Both models lean towards one type for a name throughout an article, so a few rules decide here.
"""

from spacy.tokens import Doc, Span

from kg_build.mentions import english
from kg_build.mentions.spans import NameSpan, is_legal_form, word
from newsdata.text import words

# What follows the name, or its `'s`.
_OF_A_PERSON = words("wife husband widow son daughter father mother brother sister career death")
_OF_A_COMPANY = words(
    """shares stock shareholders employees customers executives ceo chairman chairwoman founder
    spokesman spokeswoman subsidiary unit division headquarters revenue earnings sales profit
    profits factory plant board products"""
)
# The verb of which it is the subject.
_PERSONAL_VERBS = words("born died dies married divorced graduated lives lived resigned retired")
_CORPORATE_VERBS = words("based headquartered employs makes sells manufactures recalled acquired")


def settle_shared_names(doc: Doc, names: list[NameSpan]) -> list[NameSpan]:
    """The names, with a new label for each use of a word that a person and a company share."""
    people: dict[str, int] = {}
    companies: dict[str, int] = {}
    for start, end, label in names:
        if label == "PERSON" and end - start > 1:
            people.setdefault(doc[end - 1].text, start)
        elif label == "ORG" and end - start > 1:
            for short in _short_names(doc[start:end]):
                companies.setdefault(short, start)
    shared = people.keys() & companies.keys()
    settled = []
    for name in names:
        text = doc[name.start].text
        if name.end - name.start == 1 and text in shared and name.label in ("PERSON", "ORG"):
            known = [people[text] < name.start, companies[text] < name.start]
            only_known = None if known[0] == known[1] else "PERSON" if known[0] else "ORG"
            label = _shown_label(doc[name.start : name.end]) or only_known or name.label
            name = name._replace(label=label)
        settled.append(name)
    return settled


def _short_names(company: Span) -> set[str]:
    """The single words that a company goes by. Nobody calls the Quill Foundation `Quill`."""
    core = [t.text for t in company if t.is_title and word(t) not in english.TRADE_WORDS]
    core = [text for text in core if english.bare(text) not in english.LEGAL_FORMS]
    is_company = is_legal_form(company[-1]) or word(company[-1]) in english.TRADE_WORDS
    return set(core) if is_company and len(core) <= 2 else set()


def _shown_label(name: Span) -> str | None:
    """The label that the words around a one-word name show, if they do."""
    doc, token = name.doc, name[0]
    before = ["", "", *map(word, doc[max(name.start - 2, 0) : name.start])]
    after = [t.lower_ for t in doc[name.end : name.end + 2] if t.text not in english.POSSESSIVE_S]
    if before[-1] in english.OFFICES or not _OF_A_PERSON.isdisjoint(after[:1]):
        return "PERSON"
    if before[-1] in ("of", "at", "in") and before[-2] in _OF_A_COMPANY:
        return "ORG"
    if token.dep_ not in english.SUBJECTS:
        return "ORG" if not _OF_A_COMPANY.isdisjoint(after[:1]) else None
    verb, following = token.head.lower_, doc[token.head.i + 1 : token.head.i + 2].text
    if verb in _PERSONAL_VERBS or following in ("he", "she", "his", "her"):
        return "PERSON"
    return "ORG" if verb in _CORPORATE_VERBS or following == "its" else None
