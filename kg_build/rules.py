"""A workspace's `rules.toml`: the user's own names and relation types."""

import re
from collections.abc import Sequence
from pathlib import Path
from textwrap import shorten
from typing import Annotated, Any, NamedTuple, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)

from newsdata.errors import NewskgError, unknown
from newsdata.graph_schema import RESERVED_EDGES
from newsdata.ontology import ENTITY_TYPES, OPEN_RELATION, RELATION_TYPES
from newsdata.settings import Section, parse_toml

RESERVED = (*RESERVED_EDGES, OPEN_RELATION)
RELATION_NAME = re.compile(r"[A-Z][A-Z0-9]*(_[A-Z0-9]+)*")
LONGEST_RELATION_NAME = 60
LONGEST_PHRASE = 4
FEWEST_EXAMPLES, MOST_EXAMPLES = 3, 200
# In characters. The model reads one sentence at a time.
LONGEST_EXAMPLE = 600
EXAMPLE_MARK = re.compile(
    r"\[\s*([^\[\]|]*?\w[^\[\]|]*?)\s*\|\s*(subject|object)\s*\]", re.IGNORECASE
)


class MarkedExample(NamedTuple):
    """A sentence without its marks, and the offsets of the two names that were marked."""

    text: str
    subject: tuple[int, int]
    object: tuple[int, int]


def read_example(marked: str) -> MarkedExample:
    text, position, ends = "", 0, []
    marked = " ".join(marked.split())
    for mark in EXAMPLE_MARK.finditer(marked):
        text += marked[position : mark.start()]
        ends.append((mark[2].lower(), (len(text), len(text) + len(mark[1]))))
        text, position = text + mark[1], mark.end()
    text += marked[position:]
    if sorted(role for role, _ in ends) != ["object", "subject"]:
        raise ValueError(
            f"'{shorten(marked, 60)}' must mark one subject and one object, as in "
            "'[Norvik|subject] supplies engines to [Halden|object].'"
        )
    if len(text) > LONGEST_EXAMPLE:
        raise ValueError(
            f"'{shorten(marked, 60)}' has over {LONGEST_EXAMPLE} characters. Give one sentence."
        )
    return MarkedExample(text, **dict(ends))


def _example(marked: str) -> str:
    read_example(marked)
    return marked


def _entity_type(name: str) -> str:
    if name.capitalize() not in ENTITY_TYPES:
        raise ValueError(str(unknown("entity type", name, ENTITY_TYPES)))
    return name.capitalize()


def _relation_name(name: str) -> str:
    if not RELATION_NAME.fullmatch(name) or len(name) > LONGEST_RELATION_NAME:
        raise ValueError(
            f"'{name}' cannot name a relation. Use up to {LONGEST_RELATION_NAME} capitals, "
            "digits and underscores, as in SUPPLIES or PARTNER_OF."
        )
    if name in RESERVED:
        raise ValueError(f"The graph uses {name} for itself. Choose another name.")
    return name


def _phrase(text: str) -> str:
    words = text.lower().split()
    if not 1 <= len(words) <= LONGEST_PHRASE:
        raise ValueError(f"'{text}' must have 1 to {LONGEST_PHRASE} words, as in 'invest in'.")
    return " ".join(words)


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


EntityType = Annotated[str, AfterValidator(_entity_type)]
RelationName = Annotated[str, AfterValidator(_relation_name)]
EntityTypes = Annotated[Sequence[EntityType], BeforeValidator(_listed)]
Phrases = Annotated[Sequence[Annotated[str, AfterValidator(_phrase)]], BeforeValidator(_listed)]
Examples = Annotated[Sequence[Annotated[str, AfterValidator(_example)]], BeforeValidator(_listed)]


class RelationRule(Section):
    """The words that state a relation, and what follows from it."""

    subject: EntityTypes = ()
    """The entity types that the subject may have. By default, any."""
    object: EntityTypes = ()
    """The entity types that the object may have. By default, any."""
    verbs: Phrases = ()
    """As in "A supplies B" or "A invests in B": `supply`, `invest in`. Passives are understood."""
    nouns: Phrases = ()
    """What the subject is to the object: `supplier`, for "A, a supplier of B"."""
    examples: Examples = ()
    """Sentences that state it: "[Norvik|subject] supplies engines to [Halden|object]."."""
    counterexamples: Examples = ()
    """Sentences, marked the same way, that look as if they stated it and do not."""
    confidence: float = Field(0.7, gt=0, le=1)
    """The share of these facts that you expect to be right."""
    symmetric: bool = False
    """Whether A -> B gives B -> A."""
    inverse: RelationName | None = None
    """The relation that B has to A."""
    transitive: bool = False
    """Whether A -> B -> C gives A -> C."""

    @model_validator(mode="after")
    def _not_symmetric_and_inverse(self) -> Self:
        if self.symmetric and self.inverse:
            raise ValueError("A symmetric relation is its own inverse. Keep one of the two keys.")
        return self

    @model_validator(mode="after")
    def _enough_examples(self) -> Self:
        if (self.examples or self.counterexamples) and len(set(self.examples)) < FEWEST_EXAMPLES:
            raise ValueError(f"Give at least {FEWEST_EXAMPLES} different `examples`. Ten do well.")
        if len(self.examples) + len(self.counterexamples) > MOST_EXAMPLES:
            raise ValueError(f"Give at most {MOST_EXAMPLES} examples and counterexamples.")
        return self


class Rules(Section):
    names: dict[str, EntityType] = Field(default_factory=dict)
    """Names that spaCy misses or mistypes, each with its entity type."""
    relations: dict[RelationName, RelationRule] = Field(default_factory=dict)
    """New relation types, or further words for the built-in ones."""

    @field_validator("names")
    @classmethod
    def _tidy_names(cls, names: dict[str, str]) -> dict[str, str]:
        if not all(name.strip() for name in names):
            raise ValueError("A name is empty. Remove its line.")
        return {" ".join(name.split()): kind for name, kind in names.items()}

    @model_validator(mode="after")
    def _every_relation_can_occur(self) -> Self:
        known = {*RELATION_TYPES, *(rule.inverse for rule in self.relations.values())}
        for name, rule in self.relations.items():
            if not (rule.verbs or rule.nouns or rule.examples or name in known):
                raise ValueError(f"Nothing states {name}. Give it `examples`, `verbs` or `nouns`.")
        return self

    def for_parsing(self) -> dict[str, dict[str, Any]]:
        """The settings in `relations` that affect relation extraction, as plain values."""
        keys = {"subject", "object", "verbs", "nouns", "confidence"}
        taught = keys | {"examples", "counterexamples", "symmetric"}
        return {
            name: rule.model_dump(mode="json", include=taught if rule.examples else keys)
            for name, rule in sorted(self.relations.items())
            if rule.verbs or rule.nouns or rule.examples
        }


def parse_rules(contents: bytes | None, path: Path) -> Rules:
    """The rules in a file's contents, or no rules for None. `path` is only for error messages."""
    try:
        return Rules.model_validate(parse_toml(contents or b"", path))
    except ValidationError as error:
        raise NewskgError(f"{path}: {_first_problem(error)}") from None


def _first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    place = [part for part in problem["loc"] if isinstance(part, str) and part != "[key]"]
    if problem["type"] == "extra_forbidden":
        choices = (RelationRule if len(place) > 1 else Rules).model_fields
        message = str(unknown("key", place.pop(), choices))
    elif place[:1] == ["names"] and isinstance(problem["input"], dict) and len(place) > 1:
        message = 'Put a name with a dot in quotes, as in "Norvik.com" = "Organization".'
    else:
        message = problem["msg"].removeprefix("Value error, ").rstrip(".") + "."
    return f"{'.'.join(place)}: {message}" if place else message
