"""Wikidata's JSON, read as the triples of its own RDF form."""

import logging
from collections.abc import Iterator
from datetime import MAXYEAR, UTC, datetime
from itertools import takewhile
from typing import IO, Any

from kg_build.knowledge.importing.reading import (
    AddTriple,
    Period,
    UnreadableError,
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
# Each step below a year is ten times as coarse.
YEAR_PRECISION, DAY_PRECISION = 9, 11
ID_LETTERS = {"item": "Q", "property": "P"}
TAGGED = RDF + "langString"
NOT_WIKIDATA = (
    "neither a Wikidata entity (an object with `id` and `type`) nor JSON-LD (with `@context`)"
)


def read_dump(stream: IO[bytes], name: str, add: AddTriple) -> None:
    """Read a dump, one entity a line; or else one document, as Wikidata's API gives."""
    for line, entity in _entities(stream, name):
        if not isinstance(entity, dict) or not {"id", "type"} <= entity.keys():
            raise UnreadableError(NOT_WIKIDATA, line)
        try:
            if entity["type"] in ID_LETTERS:
                _add_entity(entity, add)
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            cause = f"entity {entity['id']} is not in Wikidata's JSON format ({error!r})"
            raise UnreadableError(cause, line) from error


def _entities(stream: IO[bytes], name: str) -> Iterator[tuple[int | None, Any]]:
    opening, count, closed = b"", 0, False
    for number, line in enumerate(iter(lambda: stream.readline(MAX_LINE_BYTES), b""), start=1):
        text = line.strip().removesuffix(b",")
        if text in (b"", b"[", b"]"):
            closed = closed or text == b"]"
            opening += b"" if count else line
            continue
        if len(line) == MAX_LINE_BYTES:
            raise UnreadableError(f"the line is over {MAX_LINE_BYTES >> 20} MiB long", number)
        try:
            value = parse_json(text, number)
        except UnreadableError:
            if not count:
                document = parse_json(opening + line + read_whole(stream))
                yield from ((None, entity) for entity in _listed(document))
                return
            if line.endswith(b"\n"):
                raise
            log.warning(f"{name} is cut off in line {number:,}; read the entities before it.")
            return
        for entity in _listed(value):
            count += 1
            yield number, entity
    if count and b"[" in opening and not closed:
        log.warning(f"{name} ends before its closing bracket; read its {count:,} entities.")


def _listed(value: Any) -> list[Any]:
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
        # JSON can spell half of a surrogate pair, which no file can hold.
        add(subject, predicate, text.encode(errors="replace").decode(), language.lower(), TAGGED)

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
        for value, period in _values(claims):
            content = value["value"]
            if value["type"] == "wikibase-entityid" and content["entity-type"] in ID_LETTERS:
                letter = ID_LETTERS[content["entity-type"]]
                target = content.get("id") or f"{letter}{content['numeric-id']}"
                add(subject, predicate, WD + target, None, None, period)
            elif value["type"] == "monolingualtext" and predicate in TEXT_ROLES:
                add_text(predicate, content["text"], content["language"])


def _values(claims: list[dict[str, Any]]) -> Iterator[tuple[dict[str, Any], Period]]:
    """A property's values of the best rank, and those that have ended, each with its period."""
    best = "preferred" if any(claim.get("rank") == "preferred" for claim in claims) else "normal"
    for claim in claims:
        rank, snak = claim.get("rank", "normal"), claim["mainsnak"]
        if rank == "deprecated" or snak["snaktype"] != "value":
            continue
        period = _period(claim.get("qualifiers") or {})
        if period.former or rank == best:
            yield snak["datavalue"], period


def _period(qualifiers: dict[str, Any]) -> Period:
    starts, ends = (qualifiers.get(name, ()) for name in (START_TIME, END_TIME))
    return Period(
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
    """Whether all of the day, month, year, decade or century in which it ends is over."""
    if end["snaktype"] != "value":
        return bool(end["snaktype"] == "somevalue")
    today = datetime.now(UTC).date()
    if date := _date(end):
        return date < today.isoformat()[: len(date)]
    (year, *_), precision = _time(end)
    span = 10 ** max(YEAR_PRECISION - precision, 0)
    return year // span < today.year // span


def _time(snak: dict[str, Any]) -> tuple[list[int], int]:
    """Year, month and day, and the precision, which says how many of them mean anything."""
    value = snak["datavalue"]["value"]
    parts = value["time"].partition("T")[0].rsplit("-", 2)
    return [int(part) for part in parts], value.get("precision", DAY_PRECISION)
