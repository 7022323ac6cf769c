"""Named queries: the files in `queries/`. Each declares its parameters in its opening comment:

// What the query answers.
// $entity (entity): a required parameter.
// $limit (integer = 20): one with a default. `null` makes it optional.
"""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from functools import cache, partial
from importlib.resources import files
from itertools import takewhile
from typing import Any

from newsdata.errors import NewskgError, unknown
from newsdata.ontology import ENTITY_TYPES, EVENT_KINDS, EVENT_STATUSES
from newsdata.text import fold
from newsdata.times import aware

MAX_NUMBER = 10**9
MAX_WORDS = 20
ORDERS = "latest", "earliest", "largest"
_APOSTROPHE = "['’]"
_DECLARATION = re.compile(r"\$(\w+) \((\w+)(?: = (\S+))?\): (.+)")


def _number(value: Any) -> float:
    number = float(value)
    if not (math.isfinite(number) and 0 <= number <= MAX_NUMBER):
        raise ValueError
    return number


def _integer(value: Any) -> int:
    if not _number(value).is_integer():
        raise ValueError
    return int(float(value))


def _time(value: Any) -> datetime:
    if isinstance(value, date) and not isinstance(value, datetime):
        value = datetime.combine(value, time())
    if not isinstance(value, datetime):
        text = str(value).strip()
        if re.fullmatch(r"\d{4}(-\d\d)?", text):
            text = f"{text}-01-01"[:10]
        value = datetime.fromisoformat(text)
    return aware(value).astimezone(UTC)


def _boolean(value: Any) -> bool:
    return bool(("false", "true").index(str(value).strip().lower()))


def _choice(what: str, choices: Sequence[str], value: Any) -> str:
    name = re.sub(r"[\s-]+", "_", str(value).strip().lower())
    if name not in choices:
        raise unknown(what, str(value), choices)
    return name


def _choices(what: str, choices: Sequence[str], value: Any) -> list[str] | None:
    """Several choices, from a list or from text with commas between them. None means any."""
    texts = [value] if isinstance(value, str) else value
    names = (name for text in texts for name in str(text).split(","))
    return [_choice(what, choices, name) for name in names] or None


def _word_patterns(value: Any) -> list[str]:
    """A Java regular expression for each word or "quoted phrase". It matches a whole text.

    A word must start a word of the text, so `sue` finds "sued" and does not find "issue".
    """
    terms = [phrase or word for phrase, word in re.findall(r'"([^"]*)"|([^\s"]+)', str(value))]
    spellings = [r"\s+".join(map(re.escape, term.split())) for term in terms if term.strip()]
    if not 0 < len(spellings) <= MAX_WORDS:
        raise ValueError
    return [rf"(?isU).*(?<!\w){re.sub(_APOSTROPHE, _APOSTROPHE, each)}.*" for each in spellings]


def _name(value: Any) -> str:
    if not (name := fold(str(value))):
        raise ValueError
    return name


def _entity_type(value: Any) -> str:
    name = str(value).strip().capitalize().replace("Organisation", "Organization")
    if name not in ENTITY_TYPES:
        raise unknown("entity type", str(value), ENTITY_TYPES)
    return name


# For each kind of parameter: its parser, and what a valid value looks like. The store also checks
# that an entity, an article, a fact or a story exists.
KINDS: dict[str, tuple[Callable[[Any], Any], str]] = {
    "entity": (str, "a name or an id"),
    "article": (str, "an article's id"),
    "fact": (str, "a fact's id"),
    "story": (str, "a story's id"),
    "text": (str, "text"),
    "name": (_name, "a name, or part of one"),
    "type": (_entity_type, "an entity type"),
    "kinds": (partial(_choices, "event kind", EVENT_KINDS), "kinds of event"),
    "statuses": (partial(_choices, "status", EVENT_STATUSES), "statuses"),
    "order": (partial(_choice, "order", ORDERS), "an order"),
    "words": (_word_patterns, f"from 1 to {MAX_WORDS} words or quoted phrases"),
    "boolean": (_boolean, "true or false"),
    "integer": (_integer, f"a whole number from 0 to {MAX_NUMBER:,}"),
    "number": (_number, f"a number from 0 to {MAX_NUMBER:,}"),
    "time": (_time, "a date or time such as 2025-03, 2025-03-31 or 2025-03-31T18:00+01:00"),
}


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: str
    description: str
    required: bool
    default: str | None

    def read(self, value: Any) -> Any:
        """Convert a value, which may be text, to this parameter's kind."""
        convert, expected = KINDS[self.kind]
        try:
            return convert(value)
        except (ValueError, TypeError, OverflowError):
            raise NewskgError(f"{self.name} must be {expected}, not '{value}'.") from None


@dataclass(frozen=True)
class NamedQuery:
    name: str
    description: str
    parameters: tuple[Parameter, ...]
    text: str

    def bind(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """A value for every parameter, from those given and the defaults."""
        names = [parameter.name for parameter in self.parameters]
        for name in given:
            if name not in names:
                raise unknown(f"{self.name} parameter", name, names)
        values = {}
        for parameter in self.parameters:
            value = given.get(parameter.name)
            if value is None and parameter.required:
                raise NewskgError(
                    f"The query '{self.name}' needs -p {parameter.name}=VALUE: "
                    f"{parameter.description}"
                )
            value = parameter.default if value is None else value
            values[parameter.name] = None if value is None else parameter.read(value)
        return values


@cache
def named_queries() -> Mapping[str, NamedQuery]:
    paths = sorted(files("cypher").joinpath("queries").iterdir(), key=lambda path: path.name)
    queries = [
        parse_query(path.name.removesuffix(".cypher"), path.read_text(encoding="utf-8"))
        for path in paths
    ]
    return {query.name: query for query in queries}


def named_query(name: str) -> NamedQuery:
    queries = named_queries()
    if query := queries.get(name.replace("-", "_")):
        return query
    raise unknown("query", name, queries)


def parse_query(name: str, text: str) -> NamedQuery:
    """A query, with the description and the parameters that its opening comment declares."""
    description, parameters = [], []
    for comment in takewhile(lambda line: line.startswith("// "), text.splitlines()):
        if (declared := _DECLARATION.fullmatch(comment[3:])) and declared[2] in KINDS:
            key, kind, default, meaning = declared.groups()
            value = None if default == "null" else default
            parameters.append(Parameter(key, kind, meaning, default is None, value))
        else:
            description.append(comment[3:])
    return NamedQuery(name, " ".join(description), tuple(parameters), text)
