"""A row of the mentions table, as alignment reads it."""

from typing import NamedTuple


class Mention(NamedTuple):
    """`row` is its place in the table. `kg_build.mentions.rows` explains the evidence columns."""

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
    possessive: bool
    own_s: bool
    sense: str | None
    bracketed: bool
    plural: bool
    given: bool
