"""The relations that a user defines by their words, in `rules.toml`."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from spacy.tokens import Token

from kg_build.relations.assertion import has_ended
from kg_build.relations.clauses import Link
from kg_build.relations.found import SIGNATURES, Found
from kg_build.relations.names import Name, Names
from kg_build.relations.roles import roles

_BE = frozenset("be is are was were".split())
_SKIPPED = frozenset("a an the".split())
_ENDINGS = {"ies": "y", "ied": "y", "es": "", "s": "", "ed": "", "d": "", "ing": ""}


def rule_name(relation: str) -> str:
    return f"{relation} own"


class OwnRelations:
    """Matches the user's verbs and nouns, in whichever form they were typed."""

    def __init__(self, relations: dict[str, dict[str, Any]]) -> None:
        self._types = {}
        self._verbs: dict[str, list[tuple[str, list[str], bool]]] = defaultdict(list)
        self._nouns: dict[str, list[tuple[str, list[str], str | None]]] = defaultdict(list)
        for relation, rule in relations.items():
            usual = SIGNATURES.get(relation, ((), ()))
            self._types[relation] = rule.get("subject") or usual[0], rule.get("object") or usual[1]
            for phrase in rule.get("verbs", ()):
                words = [word for word in phrase.split() if word not in _SKIPPED] or [phrase]
                passive = words[0] in _BE and len(words) > 1
                verb, *rest = words[passive:]
                for form in _base_forms(verb):
                    self._verbs[form].append((relation, rest, passive))
            for phrase in rule.get("nouns", ()):
                words = phrase.replace("-", " ").split() or [phrase]
                preposition = words.pop() if len(words) > 1 and words[-1] in _PREPOSITIONS else None
                self._nouns[words[-1]].append((relation, words[:-1], preposition))

    def by_verb(self, link: Link) -> Iterator[Found]:
        words = link.phrase.split()
        passive = words[0] == "be" and len(words) > 1
        lemma, *rest = words[passive:]
        for relation, wanted, wants_passive in self._verbs.get(lemma) or self._verbs.get(
            link.verb.lower_, ()
        ):
            subject, target = link.subject, link.object
            # "Is supplied by" is the active verb, read backwards.
            if wanted[-1:] == ["by"] and not passive:
                subject, target, wanted = target, subject, wanted[:-1]
            elif wants_passive and not passive:
                continue
            same = len(wanted) == len(rest) and all(
                word in _base_forms(typed) for typed, word in zip(wanted, rest, strict=True)
            )
            if same and link.direct and self._fits(subject, relation, target):
                former = has_ended(link.verb, by_tense=False)
                yield Found(subject, relation, target, rule_name(relation), former)

    def by_noun(self, noun: Token, names: Names) -> Iterator[Found]:
        for relation, modifiers, preposition in self._nouns.get(noun.lower_) or self._nouns.get(
            noun.lemma_.lower(), ()
        ):
            for role in roles(noun, names):
                linked = role.how in ("", "'s", *([preposition] if preposition else _PREPOSITIONS))
                if linked and not role.of_a_part and role.modifiers.issuperset(modifiers):
                    if self._fits(role.holder, relation, role.target):
                        yield Found(
                            role.holder, relation, role.target, rule_name(relation), role.former
                        )

    def _fits(self, subject: Name, relation: str, target: Name) -> bool:
        subjects, objects = self._types[relation]
        return (not subjects or subject.kind in subjects) and (
            not objects or target.kind in objects
        )


_PREPOSITIONS = ("of", "for", "to", "at", "in", "with")


def _base_forms(word: str) -> set[str]:
    """Whatever lemma a typed word could be a form of. A wrong guess is no word, and never matches."""
    forms = {word, "have" if word == "has" else word}
    for ending, replacement in _ENDINGS.items():
        if (
            word.endswith(ending)
            and len(word) > len(ending) + 2
            and (ending != "d" or word.endswith("ed"))
        ):
            stem = word.removesuffix(ending) + replacement
            forms.add(stem)
            if ending == "ing":
                forms.add(stem + "e")
            if ending in ("ed", "ing") and stem[-1] == stem[-2]:
                forms.add(stem[:-1])
    return forms
