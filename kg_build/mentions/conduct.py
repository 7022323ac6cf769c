"""Whether an English sentence treats a name as a person, an organization or a place."""

from spacy.tokens import Span, Token

from kg_build.mentions import english
from kg_build.mentions.cues import Surroundings

_OWNED = ("poss", "compound", "nmod")


def shown_type(span: Span, likely: bool = False) -> str | None:
    """The type that its own sentence proves, or TEAM. With `likely`, the one that it suggests."""
    around = Surroundings(span)
    if likely:
        return _suggested(span.root, around)
    if around.title in english.OFFICES or _is_person(span.root, around):
        return "Person"
    if _is_organization(span.root, around):
        return "Organization"
    if span.root.dep_ == "nsubj" and span.root.head.lower_ == "borders":
        return "Place"
    cue = around.cue(sport=False)
    # "Faith in Quill" shows no place, unless the recogniser saw one too.
    return None if cue == "Place" and span.label_ == "PERSON" else cue


def _is_person(root: Token, around: Surroundings) -> bool:
    if around.possessive:
        return around.after[1] in english.OF_A_PERSON
    if root.dep_ not in english.SUBJECTS:
        return False
    verb = root.head
    founds = verb.lower_ == "founded" and root.dep_ == "nsubj" and _has_namesake_object(root)
    return founds or verb.lower_ in english.LIVING or around.personal


def _has_namesake_object(root: Token) -> bool:
    objects = (t for child in root.head.rights if child.dep_ == "dobj" for t in child.subtree)
    return any(token.text == root.text for token in objects)


def _is_organization(root: Token, around: Surroundings) -> bool:
    before, after, verb = around.before, around.after, root.head
    if before[-2] in ("shares", "stake") and before[-1] in ("in", "of"):
        return True
    if around.span.label_ in ("GPE", "LOC") and root.dep_ not in english.SUBJECTS:
        return False
    if root.dep_ in _OWNED:
        return after[around.possessive] in english.OF_A_COMPANY
    if before[-1] in ("of", "at") and before[-2] in english.OF_A_COMPANY:
        return True
    if root.dep_ in ("dobj", "nsubjpass") and verb.lower_ in ("founded", "incorporated"):
        return True
    if root.dep_ not in english.SUBJECTS:
        return False
    seated = not {"based", "headquartered"}.isdisjoint(after[:2])
    return seated or verb.lower_ == "employs"


def _suggested(root: Token, around: Surroundings) -> str | None:
    verb, after = root.head, around.after
    if around.title:
        return "Person"
    if around.before[-1] == "at" or around.definite:
        return "Organization"
    if root.dep_ in _OWNED and after[around.possessive] in english.OF_A_BUSINESS:
        return "Organization"
    if root.dep_ in ("dobj", "nsubjpass") and verb.lemma_ in ("acquire", "buy", "join", "own"):
        return "Organization"
    if root.dep_ not in english.SUBJECTS:
        return None
    objects = [child for child in verb.rights if child.dep_ == "dobj"]
    # A person says "it was"; a company says "it will".
    of_itself = after[1] == "its" or (after[1] == "it" and after[2] not in ("was", "is", "'s"))
    if (verb.lemma_ in english.TRADING and objects) or (after[0] == "said" and of_itself):
        return "Organization"
    quoted = verb.lemma_ == "say" and any(token.is_quote for token in root.sent)
    return "Person" if quoted or verb.lemma_ in english.BEHAVING else None
