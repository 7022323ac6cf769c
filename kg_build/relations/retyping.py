"""Correcting a name's type where its sentence leaves no doubt: "Quill, 52, who", "Norvik, Ore."."""

from spacy.tokens import Doc, Span

from kg_build.mentions.labels import label_of
from kg_build.mentions.places import known_place
from kg_build.relations import vocabulary
from kg_build.relations.geography import is_country, is_state
from kg_build.relations.names import GROUP, ORGANIZATION, PERSON, PLACE, Name, Names
from kg_build.relations.vocabulary import noun_word, words

AGES = range(5, 111)
# Roles that only a person has, and only in an organization.
OFFICERS = words(
    """spokesman spokeswoman spokesperson chairman chairwoman ceo cfo employee executive founder
    analyst economist strategist correspondent striker midfielder goalkeeper winger defender"""
)
HUMANS = (OFFICERS - {"executive", "founder"}) | vocabulary.KILLERS | vocabulary.SPOUSES | words(
    """professor president candidate ambassador minister senator reporter editor lawyer attorney
    actor actress singer businessman businesswoman politician researcher scientist judge"""
)
OF_A_PERSON = vocabulary.SPOUSES | vocabulary.KILLERS | words("murder assassination")
BETWEEN_PEOPLE = words("assassinate murder marry")
BEFORE_A_PLACE = ("born in", "born near", "lives in", "lived in", "based in", "native of", "headquartered in")


def retype(names: Names) -> bool:
    """Relabel `doc.ents`, and say whether anything changed. A type that was given to us stays."""
    proven: dict[str, str] = {}
    local: dict[int, str] = {}
    for name in (name for sentence in names.by_sentence for name in sentence):
        if name.kind != GROUP and not known_place(name.text) and (kind := _proven(name, names)):
            local[name.start] = kind
            # A town and its team may share a name; a person's name is one thing throughout.
            if kind == PERSON:
                proven[name.text] = kind
    doc: Doc = names.doc
    spans, changed = [], False
    for span in doc.ents:
        kind = local.get(span.start) or proven.get(span.text)
        current = names.at(span.start)
        if kind and current and current.kind != kind and not span.id_:
            span, changed = Span(doc, span.start, span.end, label_of(kind), kb_id=span.kb_id), True
        spans.append(span)
    if changed:
        doc.set_ents(spans)
    return changed


def _proven(name: Name, names: Names) -> str | None:
    if name.kind != PLACE and _is_place(name, names):
        return PLACE
    if name.kind != ORGANIZATION and _is_organization(name, names):
        return ORGANIZATION
    if name.kind != PERSON and _could_be_a_person(name) and _is_person(name, names):
        return PERSON
    return None


def _is_place(name: Name, names: Names) -> bool:
    before = f"{names.word(name.start - 2)} {names.word(name.start - 1)}"
    if before in BEFORE_A_PLACE and not vocabulary.INSTITUTION.search(name.text):
        return names.heads_phrase(name)
    region = names.at(name.end + 1) if names.word(name.end) == "," else None
    if not region or not (is_state(region) or is_country(region)):
        return False
    if vocabulary.INSTITUTION.search(name.text) or not names.heads_phrase(region):
        return False
    # "Ada Quill, Ohio, voted" and "Norvik, Sweden and Halden" are no addresses.
    opens = name.start == names.sentence(name.start).start
    placed = names.word(name.start - 1) in ("in", "near", "at", "of", "from", "to")
    after = names.word(region.end)
    if opens:
        return after in ("", ".", ";", "(", "-", "--", "—", "–", "_") or after.isspace()
    abbreviated = is_state(region) and "." in region.text
    return placed and (abbreviated or (names.word(name.start - 1) in ("in", "near") and after != "and"))


def _is_organization(name: Name, names: Names) -> bool:
    after = [names.word(index) for index in range(name.end, name.end + 3)]
    if name.kind == PLACE:
        return False
    if "headquartered" in after[:2] or after[:2] == ["is", "headquartered"]:
        return True
    # "Norvik president Ada Quill", and not "Quill spokesman Tom Reed", who speaks for a person.
    role = after[0] in OFFICERS | {"president", "boss"} and not after[0].startswith("spokes")
    holder = names.at(name.end + 1)
    return role and bool(holder and holder.kind == PERSON) and after[0] not in ("analyst", "economist")


def _could_be_a_person(name: Name) -> bool:
    parts = name.text.split()
    return len(parts) <= 4 and not name.text.isupper() and not vocabulary.ORGANIZATION_WORD.search(name.text)


def _is_person(name: Name, names: Names) -> bool:
    doc, root = names.doc, names.root(name)
    after = [names.word(index) for index in range(name.end, name.end + 3)]
    if after[0] == after[2] == "," and after[1].isdecimal() and int(after[1][:4]) in AGES:
        return True
    if after[:2] == ["was", "born"] and after[2] in ("in", "on", "near") and name.kind != ORGANIZATION:
        return True
    if after[0] in ("said", "says") and after[1] in ("he", "she"):
        return root.dep_ == "nsubj"
    if after[0] in ("'s", "’s") and after[1] in OF_A_PERSON:
        return True
    if root.head.lemma_ in BETWEEN_PEOPLE and root.dep_ in ("dobj", "nsubjpass"):
        return True
    if root.head.lemma_ == "shoot" and any(c.lower_ in ("fatally", "dead") for c in root.head.children):
        return root.dep_ in ("dobj", "nsubjpass") or (root.dep_ == "nsubj" and name.kind != ORGANIZATION)
    if name.start and noun_word(doc[name.start - 1]) in vocabulary.KILLERS | vocabulary.SPOUSES:
        return names.heads_phrase(name)
    # "Quill, a former professor", where the name does not merely end a longer phrase.
    if root.dep_ in ("nsubj", "nsubjpass"):
        described = [c for c in root.rights if c.dep_ == "appos" and after[0] == ","]
        if root.head.lemma_ == "be":
            described += [c for c in root.head.rights if c.dep_ == "attr"]
        return any(c.lower_ in HUMANS for c in described)
    return False
