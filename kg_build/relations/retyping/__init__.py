"""Correcting a name where its sentence leaves no doubt: "Quill, 52, who", "in Norvik, Ore."."""

import re

from spacy.tokens import Doc, Span

from kg_build.mentions.gazetteers import known_place
from kg_build.mentions.labels import GROUP, ORGANIZATION, PERSON, PLACE, label_of
from kg_build.relations.datelines import addresses
from kg_build.relations.names import Name, Names
from kg_build.relations.retyping.organizations import is_organization
from kg_build.relations.retyping.people import is_person
from kg_build.relations.retyping.places import is_place
from kg_build.relations.source_lines import source_lines

BODY = re.compile(
    r"\b(Univer\w+|College|School of|Institute|Patrol|Committee|Ministry)\b"
    r"(?! (Park|Station|Avenue|Street|Road|City))"
)


def mark_opening_lines(doc: Doc) -> None:
    """Put the names of datelines and source lines in the place of whatever was found there."""
    marked: dict[int, Span] = {}
    for spans in (*addresses(doc), *source_lines(doc)):
        line = doc[spans[0].start : spans[-1].end]
        if not any(token.ent_id or token.ent_kb_id or token.i in marked for token in line):
            marked.update((token.i, span) for span in spans for token in span)
    if marked:
        kept = [span for span in doc.ents if not any(token.i in marked for token in span)]
        doc.set_ents([*kept, *(span for index, span in marked.items() if index == span.start)])


def retype(names: Names) -> bool:
    """Relabel `doc.ents`, and say whether anything changed. A type that was given to us stays."""
    named = [name for sentence in names.by_sentence for name in sentence]
    surnames = {n.text.split()[-1] for n in named if n.kind == PERSON and " " in n.text.strip()}
    kinds: dict[int, str] = {}
    for name in named:
        settled = name.kind == GROUP or (name.kind == PERSON and name.text in surnames)
        if not settled and not known_place(name.text) and (kind := _proven(name, names)):
            kinds[name.start] = kind
    # A town and its team may share a name; a person's name is one thing throughout.
    people = {name.text for name in named if kinds.get(name.start) == PERSON}
    kinds = {n.start: PERSON for n in named if n.text in people and n.kind != PERSON} | kinds
    if kinds:
        spans = list(names.doc.ents)
        for span in spans:
            if span.start in kinds and not span.id_:
                span.label_ = label_of(kinds[span.start])
        names.doc.set_ents(spans)
    return bool(kinds)


def _proven(name: Name, names: Names) -> str | None:
    if name.kind != ORGANIZATION and BODY.search(name.text) and name.kind in (PERSON, PLACE):
        return ORGANIZATION
    if name.kind != PLACE and is_place(name, names):
        return PLACE
    if name.kind != ORGANIZATION and is_organization(name, names):
        return ORGANIZATION
    if name.kind != PERSON and is_person(name, names):
        return PERSON
    return None
