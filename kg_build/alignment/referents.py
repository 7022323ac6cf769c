"""What an article refers to, before we know which articles refer to the same thing."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache
from sys import intern

from kg_build.alignment.mention import Mention
from kg_build.alignment.names import REMEMBERED, core_words, name_key
from kg_build.alignment.persons import PersonName, person_name, title_gender
from kg_build.alignment.votes import FIRM
from kg_build.mentions.places import Place


@dataclass(slots=True, eq=False)
class Referent:
    """The mentions in one article that name one thing."""

    article: str
    language: str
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
    team: bool = False
    in_body: bool = False
    """Whether it is named in the body, where a writer has room to say who is meant."""
    shortened: bool = False
    """Whether the article also calls this person by one name alone."""
    place: Place | None = None
    """The country or state that it is."""
    state: Place | None = None
    """The state that follows it, as in `Portland, Maine`."""
    short_for: "Referent | None" = None
    """The longer name in the article that it seems to stand for. Other articles may disagree."""

    def __post_init__(self) -> None:
        # An archive has millions of referents, and few different strings.
        self.article, self.language = intern(self.article), intern(self.language)
        self.name, self.key = intern(self.name), intern(self.key)

    @property
    def words(self) -> tuple[str, ...]:
        return core_words(self.name)

    @property
    def person(self) -> PersonName:
        return person_name(self.name)

    @property
    def type(self) -> str:
        if self.firm == ("Organization",):
            return "Organization"
        return max(sorted(self.votes), key=self.votes.__getitem__)

    def add(self, mention: Mention, kind: str, weight: int) -> None:
        """Take in a mention, and its vote."""
        self.rows.append(mention.row)
        self.count(kind, weight)
        self.gender = self.gender or title_gender(mention.title)
        self.label = self.label or mention.label
        self.definite |= mention.definite
        self.in_body |= mention.field == "body"

    def count(self, kind: str, weight: int) -> None:
        self.votes[intern(kind)] = self.votes.get(kind, 0) + weight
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
        self.in_body |= other.in_body
        if other.qid:
            self.qid, self.label = other.qid, other.label


@lru_cache(REMEMBERED)
def key_of(name: str) -> str:
    """What blocks a name. Only spaces between digits count, so that Wal-Mart is Walmart."""
    return re.sub(r"(?<!\d) | (?!\d)", "", name_key(name))
