"""Correcting a name where its sentence leaves no doubt: "Quill, 52, who", "in Norvik, Ore."."""

import re

from spacy.tokens import Doc, Span, Token

from kg_build.mentions.english import bare
from kg_build.mentions.labels import label_of
from kg_build.mentions.places import known_place
from kg_build.relations import vocabulary
from kg_build.relations.geography import is_city, is_country, is_region, is_state
from kg_build.relations.names import GROUP, LINKING, ORGANIZATION, PERSON, PLACE, SUBJECTS, Name, Names
from kg_build.relations.source_lines import source_lines
from kg_build.relations.vocabulary import noun_word, words

BODY = re.compile(r"\b(Univer\w+|College|School of|Institute|Patrol|Committee|Ministry)\b(?! (Park|Station|Avenue|Street|Road|City))")
FEATURE = re.compile(r"^(Fort|Camp|Mount|Lake|Port|Cape) \w+$|\w (Forest|Falls|Springs|County|Island|Beach)$")
AGES = range(5, 111)
# Roles that only a person has, and only in an organization.
OFFICERS = words(
    """spokesman spokeswoman spokesperson chairman chairwoman ceo cfo employee executive founder
    analyst economist strategist correspondent striker midfielder goalkeeper winger defender"""
)
HUMANS = (OFFICERS - {"executive", "founder"}) | vocabulary.KILLERS | vocabulary.SPOUSES | words(
    """professor president candidate ambassador minister senator reporter editor lawyer attorney
    actor actress singer businessman businesswoman politician researcher scientist judge
    native resident author"""
)
OF_A_PERSON = vocabulary.SPOUSES | vocabulary.KILLERS | words("murder assassination")
BETWEEN_PEOPLE = words("assassinate murder marry")
BEFORE_A_PLACE = ("born in", "born near", "lives in", "lived in", "based in", "native of", "headquartered in")


def split_source_lines(doc: Doc) -> None:
    for city, source in list(source_lines(doc)):
        overlapping = [s for s in doc.ents if s.start < source.end and city.start < s.end]
        if not any(span.id_ or span.kb_id_ for span in overlapping):
            doc.set_ents([*(s for s in doc.ents if s not in overlapping), city, source])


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
    if name.kind != ORGANIZATION and BODY.search(name.text) and name.kind in (PERSON, PLACE):
        return ORGANIZATION
    if name.kind != PLACE and _is_place(name, names):
        return PLACE
    if name.kind != ORGANIZATION and _is_organization(name, names):
        return ORGANIZATION
    if name.kind != PERSON and _could_be_a_person(name) and _is_person(name, names):
        return PERSON
    return None


def _is_place(name: Name, names: Names) -> bool:
    before = f"{names.word(name.start - 2)} {names.word(name.start - 1)}"
    if vocabulary.INSTITUTION.search(name.text):
        return False
    preposition = names.word(name.start - 1 - (names.word(name.start - 1) == "the"))
    if preposition in ("in", "near", "of") and FEATURE.search(name.text):
        return names.heads_phrase(name)
    if before in BEFORE_A_PLACE or (is_city(name) and preposition == "in"):
        return names.heads_phrase(name)
    # "In the province of Troms", "in Troms province"
    settlement = vocabulary.SETTLEMENTS - {"state", "capital", "peak"}
    if names.word(name.start - 1) == "of" and names.word(name.start - 2) in settlement:
        return names.heads_phrase(name)
    if names.word(name.end).removesuffix("s") in ("province", "county", "region", "settlement"):
        return name.kind != ORGANIZATION or not name.text.isupper()
    if names.word(name.end) in ("native", "resident") and names.word(name.start - 1) in ("a", "an"):
        return True
    # "Norvik Inc. of Halden", "Ada Quill, 52, of Halden"
    if names.word(name.start - 1) == "of" and name.end - name.start == 1 and not name.text.isupper():
        company = bare(names.word(name.start - 2)) in ("inc", "corp", "co", "ltd")
        aged = names.word(name.start - 2) == "," and names.word(name.start - 3).isdecimal()
        if company or aged:
            return names.heads_phrase(name)
    region = names.at(name.end + 1) if names.word(name.end) == "," else None
    # "Fort Halden, Salem, Ore."
    if region and not is_region(region) and names.word(region.end) == "," and _opens(name, names):
        region = names.at(region.end + 1)
    if not region or not (is_state(region) or is_country(region)):
        return False
    if not names.heads_phrase(region):
        return False
    # "Ada Quill, Ohio, voted" and "Norvik, Sweden and Halden" are no addresses.
    placed = names.word(name.start - 1) in ("in", "near", "at", "of", "from", "to")
    after = names.word(region.end)
    if _opens(name, names):
        return after in ("", ".", ";", "(", "-", "--", "—", "–", "_") or after.isspace()
    abbreviated = is_state(region) and "." in region.text
    return placed and (abbreviated or (names.word(name.start - 1) in ("in", "near") and after != "and"))


def _opens(name: Name, names: Names) -> bool:
    """At the start of a sentence, or of an item in a list of addresses."""
    start = name.start - (names.word(name.start - 1) == "and")
    return start == names.sentence(name.start).start or names.word(start - 1) in (";", ":")


def _is_organization(name: Name, names: Names) -> bool:
    after = [names.word(index) for index in range(name.end, name.end + 3)]
    if "headquartered" in after[:2]:
        return names.root(name).dep_ != "pobj"
    if name.kind == PLACE:
        return after == [",", "based", "in"] and names.root(name).dep_ == "nsubj"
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
    if root.dep_ in SUBJECTS:
        verb = root.head
        born = verb.lower_ == "born" and name.kind != ORGANIZATION
        jailed = verb.lemma_ in ("jail", "imprison") or (verb.lemma_ == "sentence" and "death" in names.sentence(root.i).text)
        # A team or a firm is a "who" too, in British news, but one that takes a plural verb.
        who = after[:2] == [",", "who"] and any(t.tag_ == "VBZ" or t.lower_ == "was" for t in doc[name.end : name.end + 4])
        if born or jailed or who:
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
    if after[0] == "," and names.word(name.start - 1) not in (*LINKING, "the", "from"):
        described = next((t for t in doc[name.end + 1 : name.end + 8] if _ends_title(t, names)), None)
        if described is not None and described.lower_ in HUMANS and not names.after_titles(described.i + 1):
            return not _introduces_someone(described, names)
    if root.dep_ in SUBJECTS and root.head.lemma_ == "be":
        return any(c.dep_ == "attr" and c.lower_ in HUMANS for c in root.head.rights)
    return False


def _ends_title(token: Token, names: Names) -> bool:
    """The last noun of a run of modifiers, or else the word that breaks the run."""
    if names.at(token.i) or token.tag_.startswith(("DT", "JJ", "HYPH", "CD")):
        return False
    following = token.doc[token.i + 1 : token.i + 2]
    return not (token.tag_.startswith("NN") and len(following) and following[0].tag_.startswith("NN"))


def _introduces_someone(noun: Token, names: Names) -> bool:
    """"At Norvik, the chairman said": the noun begins a clause or another name."""
    end = names.phrase_end(noun)
    other = names.after_titles(end + 1) if names.word(end) == "," else None
    return noun.dep_ in SUBJECTS or bool(other and other.kind == PERSON)
