"""What the English words around a name say about it."""

from spacy.strings import get_string_id
from spacy.tokens import Doc, Span

from kg_build.mentions import english
from kg_build.mentions.labels import TEAM, UNTYPED

# An article is about a team sport if it has this many different words of one.
SPORT_WORDS_NEEDED = 3

_SPORT = frozenset(map(get_string_id, english.TEAM_SPORT | english.PLAYERS))
_QUOTES = "\"'“”‘’"


def is_about_team_sport(doc: Doc) -> bool:
    return len(_SPORT.intersection(doc.to_array("LOWER").tolist())) >= SPORT_WORDS_NEEDED


class Surroundings:
    """The three words on each side of a name, in lower case, without quotes."""

    def __init__(self, span: Span) -> None:
        self.span = span
        doc = span.doc
        sides = doc[max(span.start - 3, 0) : span.start], doc[span.end : span.end + 3]
        before, after = ([t.lower_ for t in side if t.text not in _QUOTES] for side in sides)
        self.before, self.after = ["", "", *before], [*after, "", "", ""]

    @property
    def bracketed(self) -> bool:
        return self.before[-1] in ("(", "（") and self.after[0] in (")", "）")

    @property
    def definite(self) -> bool:
        return self.before[-1] == "the" and self.span.root.dep_ not in ("compound", "nmod", "amod")

    @property
    def possessive(self) -> bool:
        return self.after[0] in english.POSSESSIVE_S

    @property
    def title(self) -> str | None:
        before = self.before
        # The tokenizer leaves the full stop on `Mr.` but takes it off `Sgt.`
        abbreviated = before[-1] == "." and before[-2] in english.OFFICES and len(before[-2]) <= 4
        title = english.bare(before[-2] if abbreviated else before[-1])
        if title == "dame" and before[-2] == "notre":
            return None
        # In "will miss Norvik" the word is a verb.
        return title if title in english.ROLES and self.span[0].nbor(-1).pos_ != "VERB" else None

    @property
    def personal(self) -> bool:
        """As in "Quill said she" and "Quill sold her shares"."""
        root = self.span.root
        following = root.doc[root.head.i + 1 : root.head.i + 2].text
        if root.dep_ != "nsubj" or root.head.i < root.i:
            return False
        if following in ("he", "she"):
            return root.head.lemma_ in ("say", "add", "admit", "insist")
        # In "Norvik hired her" and "Norvik rejected his claim" the pronoun is someone else.
        own = following in ("his", "her") and root.head.nbor().dep_ == "poss"
        return own and root.head.lemma_ not in english.COMMENTING | english.ANSWERING

    def cue(self, sport: bool) -> str | None:
        """The entity type that the words point to, or TEAM."""
        label, title, before, after = self.span.label_, self.title, self.before[-1], self.after
        if title in english.OFFICES or (title and label == "PERSON"):
            return "Person"
        if self.bracketed and self._abbreviates_ordinary_words():
            return "Concept"
        if label != "NORP" and self._is_team(sport):
            return TEAM
        aged = after[0] == after[2] == "," and after[1].isdigit() and len(after[1]) <= 2
        if label not in ("GPE", "LOC", "NORP", "ORG") and (aged or "who" in after[:2]):
            return "Person"
        if label == "PERSON" and self.personal:
            return "Person"
        if before in english.BEFORE_ORGANIZATION or after[0] in english.AFTER_ORGANIZATION:
            return "Organization"
        if label not in ("GPE", "LOC", "NORP") and self._is_called_it():
            return "Organization"
        if label in ("PERSON", UNTYPED) and self._is_platform():
            return "Organization"
        return "Place" if self._is_place() else None

    def _is_called_it(self) -> bool:
        """As in "Norvik sold its ships"."""
        root = self.span.root
        if root.dep_ != "nsubj" or self.span.label_ in ("PRODUCT", "WORK_OF_ART", "EVENT", "LAW"):
            return False
        following = root.doc[root.head.i + 1 : root.head.i + 2].text
        # A person may speak of something else's affairs: "Quill praised its staff".
        return following == "its" and root.head.lemma_ not in english.COMMENTING

    def _is_platform(self) -> bool:
        """As in "posted on Chirp" and "her Chirp account"."""
        if len(self.span) > 1:
            return False
        if self.after[0] in ("account", "app", "users", "feed"):
            return True
        root = self.span.root
        through = root.dep_ == "pobj" and self.before[-1] in ("on", "via")
        return through and root.head.head.lemma_ in english.POSTING

    def _abbreviates_ordinary_words(self) -> bool:
        """As in "gross domestic product (GDP)"."""
        span = self.span
        words = span.doc[max(span.start - 1 - len(span.text), 0) : span.start - 1]
        letters = "".join(token.text[0] for token in words)
        return letters.upper() == span.text and letters[1:].islower()

    def _is_team(self, sport: bool) -> bool:
        span, following = self.span, self.after[self.possessive]
        if following in english.PLAYERS:
            return span.label_ != "PERSON" or not self.possessive
        if not sport or span.label_ not in ("GPE", "LOC", "ORG"):
            return False
        if following in english.OF_A_TEAM or self.before[-1] in ("against", "v", "vs", "versus"):
            return True
        root = span.root
        return root.dep_ in ("nsubj", "nsubjpass", "dobj") and root.head.lemma_ in english.PLAYING

    def _is_place(self) -> bool:
        span, root = self.span, self.span.root
        if root.dep_ not in ("pobj", "dobj") or span.label_ not in ("GPE", "LOC", "PERSON"):
            return False
        verb = root.head.head if root.head.lower_ in ("to", "from") else root.head
        travelled = verb.lemma_ in english.TRAVEL and span.label_ != "PERSON"
        return travelled or self.before[-1] in english.BEFORE_PLACE
