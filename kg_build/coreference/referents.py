"""The people and things that an article names, and what it says each of them is."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from spacy.tokens import Doc, Span, Token

from kg_build.coreference import nouns
from kg_build.coreference.nouns import GENDER_OF_TITLE, noun_of
from kg_build.mentions.english import GENERATIONS, HONORIFICS
from kg_build.mentions.gazetteers import place_named, usual_gender
from kg_build.mentions.labels import entity_type
from kg_build.model import component, labels  # noqa: F401 - registers `doc._.predictions`
from kg_build.model.decoding import LIKELY

PERSON = "per"
ORGANIZATIONS = ("org", "team")
# The types of a referent without a name, other than a person.
THING, THINGS = "thing", "things"
# In tokens: "the chairman of the Norvik pension fund, Sir".
LONGEST_POST = 14
_KIND_OF_TYPE = {"team": nouns.TEAM, "work": nouns.WORK, "prod": nouns.PRODUCT, "evt": nouns.EVENT}
_MODIFIERS = ("compound", "amod", "nmod", "nummod", "poss", "npadvmod")


class Description(NamedTuple):
    """A noun and the words that narrow it, in lower case: "the Tory leader"."""

    noun: str
    modifiers: frozenset[str]


class Mention(NamedTuple):
    token: int
    sentence: int
    weight: float
    """How prominent its place in the sentence is."""
    quoted: bool
    speaks: bool


@dataclass(eq=False)
class Referent:
    """One person or thing. One without names, such as "a spokesman", can still be a pronoun's."""

    type: str
    names: list[Span] = field(default_factory=list)
    gender: str | None = None
    descriptions: set[Description] = field(default_factory=set)
    mentions: list[Mention] = field(default_factory=list)
    """Those that have been read so far."""
    name_words: set[str] = field(default_factory=set)
    represents: "Referent | None" = None
    """The organization that an unnamed spokesman or a statement speaks for."""

    def kinds(self) -> set[str]:
        """What sort of thing it is known to be: a company, a party, a film."""
        if self.type == "loc":
            place = place_named(self.names[0].text)
            if place is None:
                return {nouns.TOWN}
            return {nouns.COUNTRY} if place.country == place.name else set()
        if self.type in _KIND_OF_TYPE:
            return {_KIND_OF_TYPE[self.type]}
        described = {nouns.KIND_OF_NOUN.get(one.noun) for one in self.descriptions}
        named = {nouns.KIND_IN_NAME.get(word) for word in self.name_words}
        return {kind for kind in (described if any(described) else named) if kind}


def description_of(noun: Token, end: int | None = None) -> Description:
    """The description that a noun heads, with its "of" phrase unless that reaches `end`."""
    parts = [child for child in noun.lefts if child.dep_ in _MODIFIERS]
    parts += [
        child
        for child in noun.rights
        if child.lower_ in ("of", "for") and (end is None or child.right_edge.i < end)
    ]
    return _description(noun, (token for part in parts for token in part.subtree))


def _description(noun: Token, modifiers: Iterable[Token]) -> Description:
    word, *others = (nouns.SYNONYMS.get(one, one) for one in map(noun_of, (noun, *modifiers)))
    return Description(word, frozenset(others) - nouns.VAGUE - {word})


def named_referents(doc: Doc) -> dict[int, Referent]:
    """The referent of each token that is in a name."""
    names = [span for span in doc.ents if entity_type(span.label_)]
    predicted = {node.start: node.type for one in doc._.predictions for node in one.spans}
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    for name in names:
        kind = predicted.get(name.start, "")
        known = kind if kind in labels.NAMES else labels.TYPE_OF_LABEL.get(name.label_, "misc")
        votes[name.text][known] += 1
    at: dict[int, Referent] = {}
    by_word: dict[str, list[Referent]] = defaultdict(list)
    # Full names come first, so that a surname in the headline finds its owner.
    for name in sorted(names, key=lambda name: len(name) == 1):
        kind, own = votes[name.text].most_common(1)[0][0], _words(name)
        referent = _owner(name, kind, by_word[own[0]]) or Referent(kind)
        for word in {*own, _initials(name)} - referent.name_words:
            by_word[word].append(referent)
        referent.name_words.update(own, [_initials(name)])
        referent.names.append(name)
        referent.gender = _titled_gender(name) or referent.gender
        referent.descriptions.update(_descriptions(name))
        at.update(dict.fromkeys(range(name.start, name.end), referent))
    for referent in set(at.values()):
        if referent.type == PERSON and not referent.gender:
            referent.gender = _likely_gender(referent)
        referent.names.sort(key=lambda name: name.start)
    _add_posts(doc, at)
    return at


def _words(name: Span) -> list[str]:
    return [noun_of(token) for token in name if not token.is_punct] or [name.text]


def _initials(name: Span) -> str:
    initials = "".join(token.lower_[0] for token in name if token.text[0].isupper())
    return initials if len(initials) > 1 else _words(name)[0]


def _owner(name: Span, kind: str, candidates: list[Referent]) -> Referent | None:
    """The referent that a name repeats, shortens or lengthens."""
    own, gender = _words(name), _titled_gender(name)
    fitting = []
    for referent in candidates:
        first = _words(referent.names[0])
        surname = next((word for word in reversed(first) if word not in GENERATIONS), "")
        if referent.type == PERSON and (kind == PERSON or own == [surname]):
            known = referent.gender or _likely_gender(referent)
            fits = set(own) <= referent.name_words or set(first) <= set(own)
            fits &= not (gender and known and gender != known)
        elif kind in ORGANIZATIONS and referent.type in ORGANIZATIONS:
            shared = min(len(own), len(first))
            fits = own[:shared] == first[:shared] or own == [_initials(referent.names[0])]
        else:
            fits = own == first
        if fits:
            fitting.append(referent)
    # Of two people with one surname, the bare surname is usually the one who was named first.
    return fitting[0] if fitting else None


def _titled_gender(name: Span) -> str | None:
    """By a title before a name, or at its start: "Mrs Quill", "Prince Charles"."""
    words = name.doc[max(name.start - 1, 0) : name.start + (len(name) > 1)]
    titles = map(noun_of, words)
    return next((GENDER_OF_TITLE[title] for title in titles if title in GENDER_OF_TITLE), None)


def _likely_gender(person: Referent) -> str | None:
    described = {nouns.GENDER_OF_NOUN.get(one.noun) for one in person.descriptions} - {None}
    if len(described) == 1:
        return described.pop()
    full = max(person.names, key=len)
    return usual_gender(full[0].lower_) if len(full) > 1 else None


def described_name(noun: Token, at: dict[int, Referent]) -> Token | None:
    """The name that a noun stands beside: "the chairman, Ada Quill," or "Quill, the chairman"."""
    is_person = nouns.is_person_noun(noun)
    beside = [noun.head] if noun.dep_ in ("appos", "compound", "nmod") else []
    beside += [c for c in noun.rights if c.dep_ == "appos" and not is_person]
    for other in beside:
        referent = at.get(other.i)
        if not referent or referent.type == "nat" or (referent.type == PERSON) != is_person:
            continue
        if referent.type != "loc" or noun_of(noun) in nouns.KIND_OF_NOUN:
            return other
    return _person_after(noun, at) if is_person else None


def _person_after(noun: Token, at: dict[int, Referent]) -> Token | None:
    """As in "The chairman of Norvik, Ada Quill, said", however the parser hung the name."""
    doc = noun.doc
    for token in doc[noun.i + 1 : noun.i + LONGEST_POST]:
        if token.i in at and at[token.i].type == PERSON:
            last = [word for word in doc[noun.i : token.i] if noun_of(word) not in HONORIFICS][-1:]
            end = next(name.end for name in at[token.i].names if token.i < name.end)
            owns = any(word.tag_ == "POS" for word in doc[end : end + 1])
            follows = all(word.text == "," or word.pos_ in ("NOUN", "PROPN") for word in last)
            follows &= not any(
                word.pos_ in ("NOUN", "PROPN") and word.is_lower for word in doc[end : end + 1]
            )
            return token if follows and not owns else None
        # The name in "a spokesman for the minister, Ada Quill," is the minister's.
        is_another = token.i not in at and nouns.is_person_noun(token) and token.dep_ != "conj"
        if is_another and noun_of(token) not in HONORIFICS and token.dep_ != "compound":
            break
        if token.pos_ in ("VERB", "AUX") or token.is_sent_start or token.is_quote:
            break
        if token.pos_ == "CCONJ" and not any(
            nouns.is_person_noun(t) and t.is_lower for t in doc[token.i + 1 : token.i + 3]
        ):
            break
    return None


def _descriptions(name: Span) -> Iterator[Description]:
    """What the words beside a name say that it is."""
    doc, root = name.doc, name.root
    start = name.start
    while start and noun_of(doc[start - 1]) in HONORIFICS:
        start -= 1
    title = doc[start - 1] if start else None
    if title is not None and (
        title.pos_ in ("NOUN", "PROPN") or title.lower_ in (nouns.AGE, "giant")
    ):
        yield _description(title, doc[min(root.left_edge.i, title.left_edge.i) : start])
    for child in root.rights:
        if child.dep_ == "appos" and child.like_num:
            yield Description(nouns.AGE, frozenset((child.text, "year")))
        elif child.dep_ == "appos":
            yield from map(description_of, (child, *child.conjuncts))
    if root.dep_ == "appos" and root.head.dep_ != "pobj":
        yield description_of(root.head, end=name.start)
    if root.dep_ == "nsubj" and root.head.lemma_ == "be":
        yield from (description_of(child) for child in root.head.rights if child.dep_ == "attr")


def _add_posts(doc: Doc, at: dict[int, Referent]) -> None:
    """Add the offices and roles that the model gives to names, each with whose post it is."""
    for prediction in doc._.predictions:
        for fact in prediction.facts:
            holder = at.get(fact.subject.start)
            if not holder or fact.confidence < LIKELY or fact.status not in ("asserted", "ended"):
                continue
            held = fact.relation == "HOLDS"
            owner = fact.of if held else fact.object
            for post in (fact.object,) if held else fact.posts:
                words = [
                    *doc[post.start : post.end],
                    *(doc[owner.start : owner.end] if owner else ()),
                ]
                noun, modifiers = _description(doc[post.start : post.end].root, words)
                former = {"former"} if fact.status == "ended" else set()
                holder.descriptions.add(Description(noun, modifiers | former))
