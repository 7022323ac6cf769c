"""The relations that a user defines by their words, in `rules.toml`."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from spacy.tokens import Token

from kg_build.mentions.labels import CONCEPT
from kg_build.relations.assertion import has_ended
from kg_build.relations.clauses import Link
from kg_build.relations.found import SIGNATURES, Found
from kg_build.relations.names import Name, Names
from kg_build.relations.roles import roles
from newsdata.text import words

FORMS_OF_BE = words("be is are was were")
ARTICLES = words("a an the")
PREPOSITIONS = ("of", "for", "to", "at", "in", "with")


class VerbPhrase(NamedTuple):
    relation: str
    rest: list[str]
    """The words after the verb."""
    passive: bool


class NounPhrase(NamedTuple):
    relation: str
    modifiers: list[str]
    prepositions: tuple[str, ...]


def rule_name(relation: str) -> str:
    return f"{relation} own"


class OwnRelations:
    """Matches the user's verbs and nouns, in whichever form they were typed."""

    def __init__(self, relations: dict[str, dict[str, Any]]) -> None:
        self._types = {}
        self._verbs: dict[str, list[VerbPhrase]] = defaultdict(list)
        self._nouns: dict[str, list[NounPhrase]] = defaultdict(list)
        for relation, rule in relations.items():
            usual = SIGNATURES.get(relation, ((), ()))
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

    def by_verb(self, link: Link, names: Names) -> Iterator[Found]:
        parts = link.phrase.split()
        passive = parts[0] == "be" and len(parts) > 1
        lemma, *rest = parts[passive:]
        phrases = self._verbs.get(lemma) or self._verbs.get(link.verb.lower_, [])
        for relation, wanted, wants_passive in phrases if link.direct else ():
            subject, target = link.subject, link.object
            # "Is supplied by" is the active verb, read backwards.
            if wanted[-1:] == ["by"] and not passive:
                subject, target, wanted = target, subject, wanted[:-1]
            elif wants_passive and not passive:
                continue
            pairs = zip(wanted, rest, strict=False)
            same = len(wanted) == len(rest) and all(b in _base_forms(a) for a, b in pairs)
            if same and self._fits(subject, relation, target, names):
                former = has_ended(link.verb, by_tense=False)
                yield Found(subject, relation, target, rule_name(relation), former)

    def by_noun(self, noun: Token, names: Names) -> Iterator[Found]:
        phrases = self._nouns.get(noun.lower_) or self._nouns.get(noun.lemma_.lower(), [])
        for relation, modifiers, prepositions in phrases:
            for role in roles(noun, names):
                linked = role.how in ("", "'s", *prepositions) and not role.of_a_part
                fits = self._fits(role.holder, relation, role.target, names)
                if linked and fits and role.modifiers.issuperset(modifiers):
                    yield Found(
                        role.holder, relation, role.target, rule_name(relation), role.former
                    )

    def _fits(self, subject: Name, relation: str, target: Name, names: Names) -> bool:
        """The recogniser often slips on one mention, so a name has any type that it has nearby."""
        sides = zip((subject, target), self._types[relation], strict=True)
        return all(not kinds or names.kinds_of(name) & {*kinds, CONCEPT} for name, kinds in sides)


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
