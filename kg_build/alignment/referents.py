"""What an article refers to, before we know which articles refer to the same thing."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from kg_build.alignment.names import core_words
from kg_build.alignment.persons import PersonName, person_name
from kg_build.alignment.votes import FIRM
from kg_build.mentions.places import Place


class Mention(NamedTuple):
    """A row of the mentions table, as alignment reads it."""

    row: int
    article_id: str
    field: str
    start: int
    end: int
    name: str
    type: str
    qid: str | None
    label: str | None
    language: str
    title: str | None
    cue: str | None
    definite: bool
    bracketed: bool
    given: bool


@dataclass(slots=True, eq=False)
class Referent:
    """The mentions in one article that name one thing."""

    article: str
    name: str
    """The fullest spelling."""
    key: str
    """What it shares with referents of the same name. See `key_of`."""
    position: int
    """How many of the article's mentions come before its first; headline mentions come last."""
    rows: list[int] = field(default_factory=list)
    votes: dict[str, int] = field(default_factory=dict)
    """The weight of the evidence for each type."""
    firm: tuple[str, ...] = ()
    """The types that more than the recogniser speaks for."""
    qid: str | None = None
    label: str | None = None
    gender: str | None = None
    definite: bool = False
    shortened: bool = False
    """Whether the article also calls this person by one name alone."""
    place: Place | None = None
    """The country or state that it is."""
    state: Place | None = None
    """The state that follows it, as in `Portland, Maine`."""
    short_for: "Referent | None" = None
    """The longer name in the article that it seems to stand for. Other articles may disagree."""

    @property
    def words(self) -> tuple[str, ...]:
        return core_words(self.name)

    @property
    def person(self) -> PersonName:
        return person_name(self.name)

    @property
    def type(self) -> str:
        return max(sorted(self.votes), key=self.votes.__getitem__)

    def count(self, kind: str, weight: int) -> None:
        self.votes[kind] = self.votes.get(kind, 0) + weight
        if weight >= FIRM and kind not in self.firm:
            self.firm += (kind,)

    def may_join(self, other: "Referent") -> bool:
        """Whether neither the publisher nor a title tells the two apart."""
        return all(
            None in pair or pair[0] == pair[1]
            for pair in ((self.qid, other.qid), (self.gender, other.gender))
        )

    def absorb(self, other: "Referent") -> None:
        """Take over another's mentions and evidence, which leaves it empty."""
        self.rows += other.rows
        other.rows = []
        self.votes = dict(Counter(self.votes) + Counter(other.votes))
        self.firm = tuple(sorted({*self.firm, *other.firm}))
        self.position = min(self.position, other.position)
        self.gender = self.gender or other.gender
        if other.qid:
            self.qid, self.label = other.qid, other.label


def key_of(name: str) -> str:
    """Spaces do not count: Wal-Mart is Walmart. Those between digits do."""
    words = core_words(name)
    return "".join(
        f" {word}" if word[0].isdigit() and words[i - 1][-1].isdigit() and i else word
        for i, word in enumerate(words)
    )
