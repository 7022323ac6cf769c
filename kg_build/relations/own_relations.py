"""The relations that a user defines by their words, in `rules.toml`."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

from spacy.tokens import Token

from kg_build.mentions.english import HONORIFICS
from kg_build.mentions.labels import CONCEPT
from kg_build.relations.assertion import has_ended, is_asserted
from kg_build.relations.candidates import Candidate, Wording
from kg_build.relations.clauses import Link, asserted_links, prepositions, subjects_of
from kg_build.relations.names import Name, Names
from newsdata.ontology import LOOSELY_TYPED, RELATION_TYPES
from newsdata.text import words

OWN = "own"
DEFAULT_CONFIDENCE = 0.7
FORMS_OF_BE = words("be is are was were")
ARTICLES = words("a an the")
PREPOSITIONS = ("of", "for", "to", "at", "in", "with")
FORMER = words("former ex onetime erstwhile previous")
# "Is a supplier", "was named supplier", "works as a supplier"
BECOMING = words("be become remain name appoint make serve work act join")


class VerbPhrase(NamedTuple):
    relation: str
    rest: list[str]
    """The words after the verb."""
    passive: bool


class NounPhrase(NamedTuple):
    relation: str
    modifiers: list[str]
    prepositions: tuple[str, ...]


class OwnRelations:
    """Matches the user's verbs and nouns, in whichever form they were typed."""

    def __init__(self, relations: dict[str, dict[str, Any]]) -> None:
        self._types = {}
        self._confidences = {
            name: rule.get("confidence", DEFAULT_CONFIDENCE) for name, rule in relations.items()
        }
        self._verbs: dict[str, list[VerbPhrase]] = defaultdict(list)
        self._nouns: dict[str, list[NounPhrase]] = defaultdict(list)
        for relation, rule in relations.items():
            known = None if relation in LOOSELY_TYPED else RELATION_TYPES.get(relation)
            usual = (known.subjects, known.objects) if known else ((), ())
            self._types[relation] = rule.get("subject") or usual[0], rule.get("object") or usual[1]
            for phrase in rule.get("verbs", ()):
                parts = [word for word in phrase.split() if word not in ARTICLES] or [phrase]
                passive = parts[0] in FORMS_OF_BE and len(parts) > 1
                verb, *rest = parts[passive:]
                for form in _base_forms(verb):
                    self._verbs[form].append(VerbPhrase(relation, rest, passive))
            for phrase in rule.get("nouns", ()):
                parts = phrase.replace("-", " ").split() or [phrase]
                linked = len(parts) > 1 and parts[-1] in PREPOSITIONS
                prepositions = (parts.pop(),) if linked else PREPOSITIONS
                self._nouns[parts[-1]].append(NounPhrase(relation, parts[:-1], prepositions))

    def __call__(self, names: Names) -> Iterator[Candidate]:
        for link in asserted_links(names) if self._verbs else ():
            yield from self._by_verb(link, names)
        for sentence in names.sentences_to_read() if self._nouns else ():
            for token in sentence:
                if not names.at(token.i):
                    yield from self._by_noun(token, names)

    def _by_verb(self, link: Link, names: Names) -> Iterator[Candidate]:
        parts = link.phrase.split()
        passive = parts[0] == "be" and len(parts) > 1
        lemma, *rest = parts[passive:]
        phrases = self._verbs.get(lemma) or self._verbs.get(link.verb.lower_, [])
        for relation, wanted, wants_passive in phrases if link.direct else ():
            stated = link
            # "Is supplied by" is the active verb, read backwards.
            if wanted[-1:] == ["by"] and not passive:
                stated, wanted = (
                    link._replace(subject=link.object, object=link.subject),
                    wanted[:-1],
                )
            elif wants_passive and not passive:
                continue
            pairs = zip(wanted, rest, strict=False)
            same = len(wanted) == len(rest) and all(b in _base_forms(a) for a, b in pairs)
            if same and self._fits(stated.subject, relation, stated.object, names):
                yield Candidate(
                    stated.subject, relation, stated.object, self._confidences[relation],
                    stated.wording(names), OWN, has_ended(link.verb),
                )  # fmt: skip

    def _by_noun(self, noun: Token, names: Names) -> Iterator[Candidate]:
        phrases = self._nouns.get(noun.lower_) or self._nouns.get(noun.lemma_.lower(), [])
        if not phrases or noun.pos_ not in ("NOUN", "PROPN", "ADJ"):
            return
        start = _phrase_start(noun, names)
        modifiers = {token.lower_ for token in noun.doc[start : noun.i]}
        holders, verb = _holders(noun, start, names)
        former = bool(modifiers & FORMER) or (verb is not None and _is_past(verb))
        for relation, wanted, linking in phrases:
            for holder, target in product(holders, _targets(noun, start, linking, names)):
                if modifiers.issuperset(wanted) and self._fits(holder, relation, target, names):
                    here = [n if n.start >= noun.sent.start else None for n in (holder, target)]
                    spans = [names.span(n) if n else noun.doc[noun.i : noun.i + 1] for n in here]
                    yield Candidate(
                        holder, relation, target, self._confidences[relation],
                        Wording(spans[0], spans[1], verb, noun), OWN, former,
                    )  # fmt: skip

    def _fits(self, subject: Name, relation: str, target: Name, names: Names) -> bool:
        """The recogniser often slips on one mention, so a name has any type that it has nearby."""
        sides = zip((subject, target), self._types[relation], strict=True)
        return all(not kinds or names.kinds_of(name) & {*kinds, CONCEPT} for name, kinds in sides)


def _phrase_start(noun: Token, names: Names) -> int:
    """The first token of "Norvik's former main supplier". Parsers garble titles, so tags decide."""
    doc, start = noun.doc, noun.i
    tags = ("NN", "JJ", "VBN", "HYPH", "CD", "POS", "DT", "PRP$", "RB")
    while not doc[start].is_sent_start and doc[start].tag_ not in ("DT", "PRP$"):
        if not (names.at(start - 1) or doc[start - 1].tag_.startswith(tags)):
            break
        start -= 1
    return start


def _targets(noun: Token, start: int, linking: tuple[str, ...], names: Names) -> list[Name]:
    """Norvik, in "a supplier to Norvik", "Norvik's supplier" and "a Norvik supplier"."""
    heads = [head for word, head in prepositions(noun) if word in linking]
    if noun.dep_ == "pobj" and noun.head.lower_ == "as":
        heads += [head for word, head in prepositions(noun.head.head) if word in linking]
    after = [name for head in heads for name in names.all_meant(head)]
    before = (t for t in noun.doc[start : noun.i] if names.at(t.i) or t.tag_ == "PRP$")
    return after or [name for token in before if (name := names.meant(token))][-1:]


def _holders(noun: Token, start: int, names: Names) -> tuple[list[Name], Token | None]:
    """Who is called by a noun, and the verb that says so if there is one."""
    following = noun.i + 1 + (names.word(noun.i + 1).rstrip(".") in HONORIFICS)
    if name := names.at(following):
        return names.all_meant(names.root(name)) if noun.tag_ == "NNS" else [name], None
    while noun.dep_ == "conj" and not names.at(noun.head.i):
        noun = noun.head
    verb = noun.head.head if noun.head.lower_ == "as" else noun.head
    if noun.dep_ == "nsubj" and verb.lemma_ == "be":
        found = [n for c in verb.rights if c.dep_ == "attr" for n in names.all_meant(c)]
    elif verb.lemma_ in BECOMING and (noun.dep_ in ("attr", "oprd") or verb != noun.head):
        objects = [c for c in verb.rights if c.dep_ == "dobj" and verb.lemma_ != "join"]
        found = names.all_meant(objects[0]) if objects else subjects_of(verb, names)
    else:
        found = []
    if found:
        return found if is_asserted(verb) else [], verb
    # "Halden, a supplier to Norvik" and "Norvik's supplier, Halden"
    before = names.at(start - 2) if names.word(start - 1) == "," else None
    name = names.meant(noun)
    if name is None and noun.dep_ == "appos":
        name = before or names.described(noun)
    return [name] if name else [], None


def _is_past(verb: Token) -> bool:
    return has_ended(verb) or (verb.lemma_ in ("be", "serve", "work") and verb.tag_ == "VBD")


def _base_forms(word: str) -> set[str]:
    """Every lemma that a typed word could be a form of. A wrong guess seldom spells a verb."""
    forms = {word, "have" if word == "has" else word}
    if word.endswith(("ies", "ied")):
        forms.add(word[:-3] + "y")
    for ending in ("s", "es", "ed", "ing"):
        stem = word.removesuffix(ending)
        if stem != word and len(stem) > 1:
            forms |= {stem} if ending.endswith("s") else {stem, stem + "e"}
            if stem[-1] == stem[-2]:
                forms.add(stem[:-1])
    return forms
