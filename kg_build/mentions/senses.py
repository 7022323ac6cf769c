"""Fine-grained entity types, from the English noun that describes a name: "the AFP news agency".

Such a type is called a sense here. Entity resolution uses it to separate things with the same name.
"""

from typing import TYPE_CHECKING

from kg_build.mentions import english
from newsdata.text import words

if TYPE_CHECKING:
    from spacy.tokens import Span

PEOPLE, TEAM = "people", "team"
# An abbreviation of ordinary words: "gross domestic product (GDP)".
TERM = "term"
# For each sense, the nouns that say what a thing is, and the nouns for those who belong to one.
_NOUNS = {
    "media": (
        "news newspaper magazine broadcaster newswire radio television press broadcasting",
        "journalist reporter correspondent photographer",
    ),
    "police": ("police constabulary", "detective detectives"),
    "military": ("army navy forces militia", "troops soldiers"),
    "party": ("party", "mp mps"),
    "school": ("university college school", ""),
    "company": ("company firm retailer maker manufacturer airline insurer", "shares shareholders"),
    TEAM: ("club", " ".join(english.PLAYERS)),
    PEOPLE: ("people minority tribe ethnic", "refugees"),
    "storm": ("hurricane typhoon cyclone", ""),
    "planet": ("planet comet asteroid", ""),
    "river": ("river rainforest", "basin"),
}
_KINDS = {noun: sense for sense, (kinds, _) in _NOUNS.items() for noun in words(kinds)}
_MEMBERS = {noun: sense for sense, (_, members) in _NOUNS.items() for noun in words(members)}
_AFTER_ANY_NAME = (TEAM, PEOPLE, "river")
# Pairs of senses that one thing can have. For example, a company may run a newspaper, and a school
# may have a team.
_COMPATIBLE = [
    {"company", "media"},
    {"company", "school"},
    *({TEAM, sense} for sense in ("company", "media", "school", "police", "military", "party")),
    {"party", "military"},
    {"party", PEOPLE},
]


def sense_of(span: "Span") -> str | None:
    """The sense that the words beside a name give it, if they do."""
    doc = span.doc
    before = doc[span.start - 1].text if span.start else ""
    if before == "(" and _abbreviates_ordinary_words(span):
        return TERM
    after = [token.text for token in doc[span.end : span.end + 5]] + ["", ""]
    sense = _KINDS.get(after[0]) or _MEMBERS.get(after[0])
    # The name in "London police" or "Norvik magazine" says where or whose it is, not what.
    if sense and (span.text.isupper() or sense in _AFTER_ANY_NAME or after[0] == "shares"):
        return sense
    if before == "agency" and doc[max(span.start - 2, 0)].lower_ in ("news", "press"):
        return "media"
    # "Told the police Quill had left": the noun describes the name only if they form one phrase.
    described = span.start and doc[span.start - 1].dep_ in ("compound", "nmod")
    if before in _KINDS and (described or span.root.dep_ == "appos") and before != "news":
        return _KINDS[before]
    if after[0] == "," and after[1] in ("a", "an", "the") and span.root.dep_ != "pobj":
        nouns = [child for child in span.root.rights if child.dep_ == "appos"]
        for noun in nouns:
            return "media" if noun.nbor(-1).text == "news" else _KINDS.get(noun.text)
    # "A witness told AFP". Other bodies have an article: "told the FBI".
    return "media" if before == "told" and span.text.isupper() else None


def _abbreviates_ordinary_words(span: "Span") -> bool:
    spelled = span.doc[max(span.start - 1 - len(span.text), 0) : span.start - 1]
    letters = "".join(token.text[0] for token in spelled)
    return letters.upper() == span.text and letters[1:].islower()


def sense_in_name(name_words: tuple[str, ...]) -> str | None:
    """The sense that a full name shows in its own words: Australian Federal Police."""
    head = name_words[: name_words.index("of")] if "of" in name_words[1:] else name_words
    sense = _KINDS.get(head[-1]) if len(name_words) > 1 else None
    return None if sense == PEOPLE else sense


def conflict(one: str | None, other: str | None) -> bool:
    """Whether one thing cannot have both senses."""
    return None not in (one, other) and one != other and {one, other} not in _COMPATIBLE
