"""The guard: checks that a user's query is read-only and of a safe size, before a store sees it.

A store's read mode stops writes, but does not stop access to files, URLs, procedures or server
commands. The guard looks for those among the query's tokens, so words in strings and comments do
not count. Each engine then checks its own parse of the query, and runs it in read mode.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date, time, timedelta
from difflib import get_close_matches
from itertools import pairwise
from typing import Any

from newsdata.errors import NewskgError
from newsdata.text import words

_OPENINGS = words("MATCH OPTIONAL WITH UNWIND RETURN CALL")

# Keywords that may come before a bracket or after a variable. Write keywords are allowed here,
# because each engine refuses writes by its own parse of the query.
_KEYWORDS = _OPENINGS | words(
    """
    ALL AND ANY AS ASC ASCENDING BY CASE CONTAINS CREATE DELETE DESC DESCENDING DETACH DISTINCT ELSE
    END ENDS FILTER FOREACH FROM GROUP GROUPS IN INSERT IS LIMIT MERGE NOT OFFSET OR ORDER PATH
    PATHS REMOVE SET SHORTEST SKIP STARTS THEN UNION WHEN WHERE XOR
    """
)

PROCEDURES = words("db.labels db.relationshiptypes db.propertykeys")

_TEMPORAL = ("date", "datetime", "localdatetime", "localtime", "time")

# Cypher 5's built-in functions, except those about files (`file`, `linenumber`) and databases.
FUNCTIONS = words(
    """
    all any exists isempty none single allshortestpaths shortestpath
    char_length character_length coalesce elementid endnode head id last length nullif properties
    randomuuid size startnode timestamp type valuetype
    toboolean tobooleanornull tofloat tofloatornull tointeger tointegerornull tostring
    tostringornull tobooleanlist tofloatlist tointegerlist tostringlist
    avg collect count max min percentilecont percentiledisc stdev stdevp sum
    keys labels nodes range reduce relationships reverse tail
    abs ceil floor isnan rand round sign e exp log log10 sqrt
    acos asin atan atan2 cos cot degrees haversin pi radians sin tan
    btrim left lower ltrim normalize replace right rtrim split substring tolower toupper trim upper
    datetime.fromepoch datetime.fromepochmillis
    duration duration.between duration.indays duration.inmonths duration.inseconds
    point point.distance point.withinbbox vector.similarity.cosine vector.similarity.euclidean
    """
) | {
    kind + variant
    for kind in _TEMPORAL
    for variant in ("", ".realtime", ".statement", ".transaction", ".truncate")
}

MAX_CHARACTERS = 100_000
MAX_NESTING = 60
# Neo4j takes minutes to plan thousands of clauses, or thousands of operators in a row, and its time
# limit does not stop the planner.
MAX_CLAUSES = 100
MAX_CHAIN = 200

_TOKEN = re.compile(
    r"""(?P<skip> \s+ | //[^\r\n]* | /\*.*?\*/ )
      | (?P<text> '(?:[^'\\]|\\.)*' | "(?:[^"\\]|\\.)*" )
      | (?P<name> (?:`[^`]*`)+ | \w+ )
      | (?P<symbol> (?!/\*) [-+*/%^=<>!~|&?.,:;$()\[\]{}] )""",
    re.VERBOSE | re.DOTALL,
)
# Neo4j expands these escapes before it parses. So one could end a string or a comment, and the
# guard would not notice.
_ASCII_ESCAPE = re.compile(r"\\u+00[0-7][0-9a-fA-F]")
# An escaped lone surrogate. Escaped backslashes and whole pairs match first, and so are allowed.
_LONE_SURROGATE = re.compile(
    r"\\\\ | \\ud[89ab]\w\w\\ud[c-f]\w\w | (\\ud[89a-f][0-9a-f]{2})", re.VERBOSE | re.IGNORECASE
)
# The tokens before the label in `USING INDEX e:Entity(id)`, which looks like a function call.
_INDEX_HINT = re.compile(r"(^| )USING ((RANGE|TEXT|POINT) )?INDEX (SEEK )?\w+ :$", re.IGNORECASE)
_TEXT = "''"
_CLAUSES = _OPENINGS - {"OPTIONAL"}
_BREAKS = _CLAUSES | {",", "WHERE", "WHEN", "THEN", "ELSE", "UNION"}
_LOGIC = frozenset({"AND", "OR", "XOR", "NOT"})
_OPERATORS = frozenset({*"+-*/%^=<>|.[", "IS", "IN"})


def check(query: str, parameters: Collection[str]) -> None:
    """Raise unless the query only reads the graph, and has all of its parameters."""
    tokens = tokenize(query)
    while tokens[-1:] == [";"]:
        tokens.pop()
    if not tokens:
        raise NewskgError("The query is empty. Try: MATCH (e:Entity) RETURN e.name LIMIT 10")
    if ";" in tokens:
        raise NewskgError("The query holds several statements. Run them one at a time.")
    _check_size(tokens)
    _check_clauses(tokens)
    _check_calls(tokens)
    wanted = {unquoted(name) for sign, name in pairwise(tokens) if sign == "$"}
    if missing := sorted(name for name in wanted - set(parameters) if name != "("):
        raise NewskgError(
            f"The query needs a value for {', '.join(f'${name}' for name in missing)}.",
            terminal=f"Give it as a parameter (on the command line, -p {missing[0]}=VALUE).",
            web=f'Give it in the parameters, as JSON: {{"{missing[0]}": "VALUE"}}.',
        )


def check_value(name: str, value: Any, depth: int = 0) -> None:
    """Refuse a parameter that Cypher has no type for, with one message for both engines."""
    if depth > MAX_NESTING:
        raise NewskgError(f"The parameter '{name}' nests over {MAX_NESTING} deep.")
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        value = [*value, *value.values()]
    if isinstance(value, list | tuple):
        for item in value:
            check_value(name, item, depth + 1)
    elif isinstance(value, int):
        if not -(2**63) <= value < 2**63:
            raise NewskgError(f"The parameter '{name}' is too large for Cypher. Pass it as text.")
    elif isinstance(value, str):
        check_text(value, f"The parameter '{name}'")
    elif not isinstance(value, float | date | time | timedelta | None):
        raise NewskgError(
            f"The parameter '{name}' is a {type(value).__name__}. Pass text, a number, a boolean, "
            "a date or time, or a list or map of them."
        )


def check_text(text: str, what: str) -> None:
    try:
        text.encode()
    except UnicodeEncodeError:
        raise NewskgError(f"{what} is not valid text. Pass it as UTF-8.") from None


def refusal(what: str) -> NewskgError:
    """The error for a query that is not read-only. `what` says what the query does."""
    return NewskgError(
        f"Queries are read-only, and this one {what}. Use MATCH and RETURN; to change the graph,",
        terminal="use `newskg merge`, `split` or `reject`.",
        web="use the explorer's Corrections page.",
    )


def tokenize(query: str) -> list[str]:
    """Names and symbols, without comments. Any text between quotes becomes `''`."""
    if len(query) > MAX_CHARACTERS:
        raise NewskgError(
            f"The query has over {MAX_CHARACTERS:,} characters. Pass long values as parameters."
        )
    if escape := _ASCII_ESCAPE.search(query):
        raise NewskgError(
            f"The query holds the escape {escape[0]}. Write the character itself, or pass the "
            "text as a parameter."
        )
    check_text(query, "The query")
    if half := next(filter(None, _LONE_SURROGATE.findall(query)), None):
        raise NewskgError(f"The query's {half} is half of a character. Write the character itself.")
    tokens, position = [], 0
    while position < len(query):
        token = _TOKEN.match(query, position)
        if token is None:
            line = query.count("\n", 0, position) + 1
            found = "/*" if query[position] == "/" else query[position]
            problem = "is never closed" if found in ("/*", "'", '"', "`") else "is not Cypher"
            raise NewskgError(
                f"Invalid Cypher on line {line}: {found!r} {problem}. "
                "Text goes between straight quotes, or in a parameter."
            )
        if token.lastgroup != "skip":
            tokens.append(_TEXT if token.lastgroup == "text" else token[0])
        position = token.end()
    return tokens


def is_name(token: str) -> bool:
    return token[0] in "`_" or token[0].isalnum()


def unquoted(token: str) -> str:
    return token[1:-1].replace("``", "`") if token[0] == "`" else token


@dataclass
class _Level:
    """An open bracket or CASE. It counts chained conditions, and the operators in the last one."""

    opener: str
    conditions: int = 0
    operators: int = 0


def _check_size(tokens: list[str]) -> None:
    levels, clauses = [_Level("")], 0
    for before, word in pairwise(["", *map(str.upper, tokens)]):
        if (before == "." and is_name(word)) or (word == "WITH" and before in ("STARTS", "ENDS")):
            continue
        level = levels[-1]
        clauses += word in _CLAUSES
        if word in _BREAKS:
            level.conditions = level.operators = 0
        elif word in _LOGIC and before != "IS":
            level.conditions, level.operators = level.conditions + 1, 0
        level.operators += word in _OPERATORS
        if word in ("(", "[", "{", "CASE"):
            levels.append(_Level(word))
        elif word == "END" and level.opener == "CASE":
            levels.pop()
        elif word in (")", "]", "}"):
            # A map's key may be called `case`, and then has no END.
            while len(levels) > 1 and levels.pop().opener == "CASE":
                pass
        if len(levels) > 1 + MAX_NESTING:
            raise NewskgError(f"The query nests over {MAX_NESTING} deep. Simplify it.")
        if max(level.conditions, level.operators) > MAX_CHAIN:
            raise NewskgError(
                f"The query has over {MAX_CHAIN} operators in a row. For many values, use IN "
                "with a list."
            )
    if clauses > MAX_CLAUSES:
        raise NewskgError(f"The query has over {MAX_CLAUSES} clauses. Use UNWIND with a list.")


def _check_clauses(tokens: list[str]) -> None:
    words = [token.upper() for token in tokens]
    for index, (word, following) in enumerate(pairwise(words)):
        if word == "CSV" and following in ("FROM", "WITH") and words[index - 1].endswith("LOAD"):
            raise refusal("reads a file or URL with LOAD CSV")
        if word not in ("CALL", "SHOW", "TERMINATE", "USE") or not is_name(following):
            continue
        name, _ = _dotted_name(tokens, index + 1)
        # Before a keyword, as in `RETURN show ORDER BY ...`, the word is only a variable.
        if name.upper() in _KEYWORDS and following != "ALL" and following == name.upper():
            continue
        if word != "CALL":
            raise refusal(f"uses {word}, which is for administering a server")
        if name.lower() not in PROCEDURES:
            raise refusal(f"calls the procedure {name}")
    if words[0] not in _OPENINGS:
        if words[0] in _KEYWORDS or not get_close_matches(words[0], _OPENINGS):
            raise refusal(f"starts with {tokens[0]}")
        nearest = get_close_matches(words[0], _OPENINGS)[0]
        raise NewskgError(f"Invalid Cypher: it starts with {tokens[0]}. Did you mean {nearest}?")


def _check_calls(tokens: list[str]) -> None:
    """Allow only built-in functions. Plug-ins and ArcadeDB add some that run code or read files."""
    index = 0
    while index < len(tokens):
        if not is_name(tokens[index]):
            index += 1
            continue
        start, first = index, tokens[index]
        name, index = _dotted_name(tokens, index)
        if tokens[index : index + 1] != ["("] or name.isdigit():
            continue
        before = " ".join(tokens[max(start - 6, 0) : start])
        is_syntax = name == first and (name.upper() in _KEYWORDS or _INDEX_HINT.search(before))
        if not is_syntax and name.lower() not in FUNCTIONS | PROCEDURES:
            nearest = get_close_matches(name.lower(), FUNCTIONS, n=1, cutoff=0.75)
            raise NewskgError(
                f"Unknown function '{name}'. Queries are read-only, and may call only Cypher's "
                "built-in functions." + (f" Did you mean '{nearest[0]}'?" if nearest else "")
            )


def _dotted_name(tokens: list[str], index: int) -> tuple[str, int]:
    """The dotted name that starts at a token, and the index of the token after it."""
    parts = [tokens[index]]
    while index + 2 < len(tokens) and tokens[index + 1] == "." and is_name(tokens[index + 2]):
        index += 2
        parts.append(tokens[index])
    return ".".join(map(unquoted, parts)), index + 1
