"""Reads Wikidata's JSON, and gives the triples that Wikidata's RDF has for the same data.

In Wikidata's terms, a claim is a statement, and a snak is one property with its value.
"""

import logging
from collections.abc import Iterator
from datetime import MAXYEAR, UTC, datetime
from itertools import takewhile
from typing import IO, Any

from kg_build.knowledge.importing.reading import (
    AddTriple,
    BadFileError,
    Validity,
    parse_json,
    read_whole,
)
from kg_build.knowledge.vocabulary import (
    RDF,
    RDFS,
    SCHEMA,
    SITELINKS,
    SKOS,
    TEXT_ROLES,
    WD,
    WDT,
    XSD,
)

log = logging.getLogger(__name__)

MAX_LINE_BYTES = 256 << 20
START_TIME, END_TIME = "P580", "P582"
# Wikidata's codes for the precision of a time. 8 is a decade, 7 a century, and so on.
YEAR_PRECISION, DAY_PRECISION = 9, 11
ID_LETTERS = {"item": "Q", "property": "P"}
LANG_STRING = RDF + "langString"
NOT_WIKIDATA = (
    "neither a Wikidata entity (an object with `id` and `type`) nor JSON-LD (with `@context`)"
)


def read_dump(stream: IO[bytes], name: str, add: AddTriple) -> None:
    """Read a dump with one entity on each line, or one JSON document as Wikidata's API gives."""
    for line, entity in _entities(stream, name):
        if not isinstance(entity, dict) or not {"id", "type"} <= entity.keys():
            raise BadFileError(NOT_WIKIDATA, line)
        try:
            if entity["type"] in ID_LETTERS:
                _add_entity(entity, add)
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            cause = f"entity {entity['id']} is not in Wikidata's JSON format ({error!r})"
            raise BadFileError(cause, line) from error


def _entities(stream: IO[bytes], name: str) -> Iterator[tuple[int | None, Any]]:
    """Each entity with its line number, which is None if the file had to be read whole."""
    opening, count, closed = b"", 0, False
    for number, line in enumerate(iter(lambda: stream.readline(MAX_LINE_BYTES), b""), start=1):
        text = line.strip().removesuffix(b",")
        if text in (b"", b"[", b"]"):
            closed = closed or text == b"]"
            opening += b"" if count else line
            continue
        if len(line) == MAX_LINE_BYTES:
            raise BadFileError(f"the line is over {MAX_LINE_BYTES >> 20} MiB long", number)
        try:
            value = parse_json(text, number)
        except BadFileError:
            if not count:
                document = parse_json(opening + line + read_whole(stream))
                yield from ((None, entity) for entity in _entities_in(document))
                return
            if line.endswith(b"\n"):
                raise
            log.warning(f"{name} is cut off in line {number:,}; read the entities before it.")
            return
        for entity in _entities_in(value):
            count += 1
            yield number, entity
    if count and b"[" in opening and not closed:
        log.warning(f"{name} ends before its closing bracket; read its {count:,} entities.")


def _entities_in(value: Any) -> list[Any]:
    """The entities in a JSON value: an answer of the API, a list, or a single entity."""
    if isinstance(value, dict) and isinstance(value.get("entities"), dict):
        found = value["entities"].values()
        return [
            entity for entity in found if not (isinstance(entity, dict) and "missing" in entity)
        ]
    return value if isinstance(value, list) else [value]


def _add_entity(entity: dict[str, Any], add: AddTriple) -> None:
    subject = WD + entity["id"].upper()

    def part(name: str) -> dict[str, Any]:
        # Older dumps write an empty object as [].
        return entity.get(name) or {}

    def add_text(predicate: str, text: str, language: str) -> None:
        # JSON can hold half of a surrogate pair, which cannot be stored as UTF-8.
        storable = text.encode(errors="replace").decode()
        add(subject, predicate, storable, language.lower(), LANG_STRING)

    for language, label in part("labels").items():
        add_text(RDFS + "label", label["value"], language)
    for language, description in part("descriptions").items():
        add_text(SCHEMA + "description", description["value"], language)
    for language, aliases in part("aliases").items():
        for alias in aliases:
            add_text(SKOS + "altLabel", alias["value"], language)
    if sitelinks := len(part("sitelinks")):
        add(subject, SITELINKS, str(sitelinks), None, XSD + "integer")
    for property_id, claims in part("claims").items():
        predicate = WDT + property_id.upper()
        for value, validity in _values(claims):
            content = value["value"]
            if value["type"] == "wikibase-entityid" and content["entity-type"] in ID_LETTERS:
                letter = ID_LETTERS[content["entity-type"]]
                target = content.get("id") or f"{letter}{content['numeric-id']}"
                add(subject, predicate, WD + target, None, None, validity)
            elif value["type"] == "monolingualtext" and predicate in TEXT_ROLES:
                add_text(predicate, content["text"], content["language"])


def _values(claims: list[dict[str, Any]]) -> Iterator[tuple[dict[str, Any], Validity]]:
    """A property's values that have the best rank or have ended, each with its dates."""
    best = "preferred" if any(claim.get("rank") == "preferred" for claim in claims) else "normal"
    for claim in claims:
        rank, snak = claim.get("rank", "normal"), claim["mainsnak"]
        if rank == "deprecated" or snak["snaktype"] != "value":
            continue
        validity = _validity(claim.get("qualifiers") or {})
        if validity.former or rank == best:
            yield snak["datavalue"], validity


def _validity(qualifiers: dict[str, Any]) -> Validity:
    starts, ends = (qualifiers.get(name, ()) for name in (START_TIME, END_TIME))
    return Validity(
        former=any(map(_has_passed, ends)),
        since=min(filter(None, map(_date, starts)), default=None),
        until=max(filter(None, map(_date, ends)), default=None),
    )


def _date(snak: dict[str, Any]) -> str | None:
    """ISO text that is as exact as the value: `2004`, `2004-12` or `2004-12-15`."""
    if snak["snaktype"] != "value":
        return None
    (year, *rest), precision = _time(snak)
    if precision < YEAR_PRECISION or abs(year) > MAXYEAR:
        return None
    known = takewhile(bool, rest[: precision - YEAR_PRECISION])
    return "-" * (year < 0) + "-".join([f"{abs(year):04}", *(f"{part:02}" for part in known)])


def _has_passed(end: dict[str, Any]) -> bool:
    """Whether an end time is past. All of its day, month, year, decade or century must be over."""
    if end["snaktype"] != "value":
        return bool(end["snaktype"] == "somevalue")
    today = datetime.now(UTC).date()
    if date := _date(end):
        return date < today.isoformat()[: len(date)]
    (year, *_), precision = _time(end)
    span = 10 ** max(YEAR_PRECISION - precision, 0)
    return year // span < today.year // span


def _time(snak: dict[str, Any]) -> tuple[list[int], int]:
    """Year, month and day, and the precision, which says how many of the three are known."""
    value = snak["datavalue"]["value"]
    parts = value["time"].partition("T")[0].rsplit("-", 2)
    return [int(part) for part in parts], value.get("precision", DAY_PRECISION)
