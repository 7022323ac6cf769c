"""What an article refers to, before we know which articles refer to the same thing."""

from collections import Counter
from dataclasses import dataclass

from kg_build.alignment.mention import Mention
from kg_build.alignment.names import core_words
from kg_build.alignment.persons import PersonName, person_name, title_gender
from kg_build.alignment.votes import FIRM
from kg_build.mentions.places import Place


@dataclass(slots=True, eq=False)
class Referent:
    """The mentions in one article that name one thing.

    An archive has millions of referents and few different values, so they share their values.
    Replace one; never change it.
    """

    article: str
    key: str
    """What it shares with referents of the same name. See `key_of`."""
    name: str
    """The fullest spelling."""
    words: tuple[str, ...]
    person: PersonName
    language: str
    size: int
    """Its mentions. One that was absorbed has none, and may still be another's `short_for`."""
    votes: dict[str, int]
    """The weight of the evidence for each type."""
    type: str
    firm: tuple[str, ...] = ()
    """The types that more than the recogniser speaks for."""
    qid: str | None = None
    label: str | None = None
    gender: str | None = None
    definite: bool = False
    team: bool = False
    in_body: bool = False
    """Whether it is named in the body, where a writer has room to say who is meant."""
    shortened: bool = False
    """Whether the article also calls this person by one name alone."""
    possessive: bool = False
    """Whether `'s` follows every mention, so that it may be part of the name."""
    sense: str | None = None
    """What the article says that it is. See `kg_build.mentions.senses`."""
    place: Place | None = None
    """The country or state that it is."""
    state: Place | None = None
    """The state that follows it, as in `Portland, Maine`."""
    short_for: "Referent | None" = None
    """The longer name in the article that it seems to stand for. Other articles may disagree."""
    group: str = ""
    """Empty until alignment across articles has decided."""

    def rename(self, name: str) -> None:
        self.name, self.words, self.person = name, core_words(name), person_name(name)

    def weigh(self, votes: dict[str, int], firm: tuple[str, ...]) -> None:
        """Replace the evidence, and the type that follows from it."""
        self.votes, self.firm = votes, firm
        if firm == ("Organization",):
            self.type = "Organization"
        elif len(votes) == 1:
            (self.type,) = votes
        else:
            self.type = max(sorted(votes), key=votes.__getitem__)

    def may_join(self, other: "Referent") -> bool:
        """Whether neither the publisher nor a title tells the two apart."""
        return all(
            None in pair or pair[0] == pair[1]
            for pair in ((self.qid, other.qid), (self.gender, other.gender))
        )


class Draft(Referent):
    """A referent while its article is being read."""

    __slots__ = "first_row", "position", "rows"

    def __init__(self, first: Mention, position: int, name: str, key: str) -> None:
        """`position` counts the article's mentions before its first. A headline's come last."""
        words, person = core_words(name), person_name(name)
        super().__init__(first.article_id, key, name, words, person, first.language, 0, {}, "")
        self.first_row, self.position = first.row, position
        self.rows: list[int] = []

    def add(self, mention: Mention, kind: str, weight: int) -> None:
        """Take in a mention, and its vote."""
        self.rows.append(mention.row)
        self.possessive = mention.possessive and (self.possessive or not self.size)
        self.sense = self.sense or mention.sense
        self.size += 1
        self.count(kind, weight)
        if mention.title:
            self.gender = self.gender or title_gender(mention.title)
        self.label = self.label or mention.label
        self.definite |= mention.definite
        self.in_body |= mention.field == "body"

    def count(self, kind: str, weight: int) -> None:
        firm = (*self.firm, kind) if weight >= FIRM and kind not in self.firm else self.firm
        self.weigh(self.votes | {kind: self.votes.get(kind, 0) + weight}, firm)

    def absorb(self, other: "Draft") -> None:
        """Take over another's mentions and evidence, which leaves it empty."""
        self.rows, self.size = self.rows + other.rows, self.size + other.size
        other.rows, other.size = [], 0
        votes = Counter(self.votes)
        votes.update(other.votes)
        self.weigh(dict(votes), tuple(sorted({*self.firm, *other.firm})))
        self.position = min(self.position, other.position)
        self.gender = self.gender or other.gender
        self.in_body |= other.in_body
        self.possessive &= other.possessive
        if other.qid:
            self.qid, self.label = other.qid, other.label
