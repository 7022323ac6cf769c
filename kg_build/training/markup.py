"""Reading the marked sentences of `sentences/`, whose README gives the format.

    python -m kg_build.training.markup FILE...

prints each faulty line, and counts the labels.
"""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from kg_build.model import labels

SENTENCES = Path(__file__).with_name("sentences")
TRIGGER = "t"
MARK = re.compile(r"\[([^\[\]|]+)\|([a-z]+)(\d+)\]")
CALL = re.compile(r"(\w+)\(([^()]*)\)")


class Mark(NamedTuple):
    """A span, in characters of its sentence."""

    start: int
    end: int
    type: str


class MarkedFact(NamedTuple):
    relation: str
    subject: Mark
    object: Mark
    status: str = "asserted"
    attributes: tuple[tuple[str, Mark], ...] = ()
    """Pairs of `role`, `of`, `share`, `since` or `until`, and its span."""


class MarkedEvent(NamedTuple):
    kind: str
    trigger: Mark
    status: str
    arguments: tuple[tuple[str, Mark], ...]


@dataclass
class MarkedSentence:
    text: str
    marks: list[Mark]
    facts: list[MarkedFact] = field(default_factory=list)
    events: list[MarkedEvent] = field(default_factory=list)
    same: list[tuple[Mark, Mark]] = field(default_factory=list)


def read_line(line: str) -> MarkedSentence:
    """Raises a ValueError that says what is wrong with the line."""
    marked, _, statements = line.partition(" ## ")
    text, marks = _without_marks(marked.strip())
    sentence = MarkedSentence(text, list(marks.values()))
    for statement in filter(None, statements.replace(" ", "").split(";")):
        try:
            if call := CALL.fullmatch(statement):
                name, arguments = call[1], call[2].split(",")
                if name in labels.EVENT_KINDS:
                    sentence.events.append(_event(name, arguments, marks))
                else:
                    sentence.facts.append(_fact(name, arguments, marks))
            else:
                first, second = (_mark(key, marks, labels.PARTIES) for key in statement.split("="))
                sentence.same.append((first, second))
        except ValueError as error:
            raise ValueError(f"{statement}: {error}") from None
    for key, mark in marks.items():
        if mark.type not in labels.PARTIES and not re.search(rf"\b{key}\b", statements):
            raise ValueError(f"no fact or event uses {key}")
    return sentence


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """A file's lines, without comments. An empty one ends a passage."""
    for number, line in enumerate(path.read_text("utf-8").splitlines(), 1):
        if not line.startswith("#"):
            yield number, line.strip()


def _without_marks(marked: str) -> tuple[str, dict[str, Mark]]:
    text, position, marks = "", 0, {}
    for match in MARK.finditer(marked):
        words, kind, key = match[1], match[2], match[2] + match[3]
        if kind not in (*labels.SPAN_TYPES, TRIGGER):
            raise ValueError(f"{key} has an unknown type")
        if key in marks:
            raise ValueError(f"{key} marks two spans")
        if words != words.strip() or (kind == TRIGGER and " " in words):
            raise ValueError(f"{key} has a space at its edge, or is a trigger of several words")
        text += marked[position : match.start()]
        marks[key] = Mark(len(text), len(text) + len(words), kind)
        text, position = text + words, match.end()
    text += marked[position:]
    if re.search(r"[\[\]]|\|[a-z]+\d|##", text):
        raise ValueError("a mark is broken or nested")
    return text, marks


def _mark(key: str, marks: dict[str, Mark], types: tuple[str, ...]) -> Mark:
    if key not in marks:
        raise ValueError(f"no span is marked {key}")
    if marks[key].type not in types:
        raise ValueError(f"{key} must be one of: {', '.join(dict.fromkeys(types))}")
    return marks[key]


def _fact(relation: str, arguments: list[str], marks: dict[str, Mark]) -> MarkedFact:
    if relation not in labels.RELATIONS or len(arguments) < 2:
        raise ValueError("unknown relation or kind, or too few spans")
    subjects, objects = labels.SIGNATURES[relation]
    subject, target = _mark(arguments[0], marks, subjects), _mark(arguments[1], marks, objects)
    if subject == target:
        raise ValueError("both ends are the same span")
    status, attributes = "asserted", []
    for argument in arguments[2:]:
        name, _, key = argument.rpartition("=")
        if argument in labels.FACT_STATUSES:
            status = argument
        elif name in ("since", "until"):
            attributes.append((name, _mark(key, marks, ("date",))))
        elif relation == "HOLDS":
            attributes.append(("of", _mark(key, marks, labels.PARTIES)))
        else:
            mark = _mark(key, marks, (*labels.POSTS, "share"))
            attributes.append(("share" if mark.type == "share" else "role", mark))
    return MarkedFact(relation, subject, target, status, tuple(attributes))


def _event(kind: str, arguments: list[str], marks: dict[str, Mark]) -> MarkedEvent:
    trigger = _mark(arguments[0], marks, (TRIGGER, "role", "detail"))
    status, found = "happened", []
    for argument in arguments[1:]:
        name, _, keys = argument.partition("=")
        absent = {"actor": labels.WITHOUT_ACTOR, "target": labels.WITHOUT_TARGET}.get(name, ())
        if argument in labels.EVENT_STATUSES:
            status = argument
        elif name not in labels.ARGUMENTS or kind in absent:
            raise ValueError(f"{kind} takes no '{name}'")
        else:
            found += [(name, _mark(key, marks, labels.ARGUMENTS[name])) for key in keys.split("+")]
    return MarkedEvent(kind, trigger, status, tuple(found))


def main(paths: list[Path]) -> int:
    counts: Counter[str] = Counter()
    for path in paths:
        for number, line in numbered_lines(path):
            try:
                sentence = read_line(line)
            except ValueError as error:
                print(f"{path}:{number}: {error}")
                counts["faulty lines"] += 1
                continue
            counts["sentences"] += bool(line)
            counts["words"] += len(sentence.text.split())
            counts.update(mark.type for mark in sentence.marks)
            counts.update(name for fact in sentence.facts for name in (fact.relation, fact.status))
            counts.update(name for e in sentence.events for name in (e.kind, f"event {e.status}"))
    print(", ".join(f"{name} {count}" for name, count in counts.most_common()))
    return bool(counts["faulty lines"])


if __name__ == "__main__":
    sys.exit(main([Path(name) for name in sys.argv[1:]]))
