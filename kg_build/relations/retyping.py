"""Correcting a name where its sentence leaves no doubt: "Quill, 52, who", "in Norvik, Ore."."""

import re

from spacy.tokens import Doc, Span, Token

from kg_build.mentions.english import bare
from kg_build.mentions.labels import label_of
from kg_build.mentions.people import is_given_name
from kg_build.mentions.places import known_place
from kg_build.relations import vocabulary
from kg_build.relations.datelines import addresses
from kg_build.relations.geography import is_city, is_country, is_region, is_state
from kg_build.relations.names import (
    DASHES,
    GROUP,
    LINKING,
    ORGANIZATION,
    PERSON,
    PLACE,
    POSSESSIVES,
    SUBJECTS,
    Name,
    Names,
)
from kg_build.relations.source_lines import source_lines
from kg_build.relations.vocabulary import words

BODY = re.compile(
    r"\b(Univer\w+|College|School of|Institute|Patrol|Committee|Ministry)\b"
    r"(?! (Park|Station|Avenue|Street|Road|City))"
)
FEATURE = re.compile(
    r"^(Fort|Camp|Mount|Lake|Port|Cape) \w+$|\w (Forest|Falls|Springs|County|Island|Beach)$"
)
AGES = range(5, 111)
# The name before one of these titles is an organization's: "Norvik chairman Ada Quill".
OFFICERS = words(
    """president boss chairman chairwoman ceo cfo employee executive founder correspondent striker
    midfielder goalkeeper winger"""
)
# Whatever one of these describes is a person.
HUMANS = (vocabulary.KILLERS | vocabulary.SPOUSES) | words(
    """spokesman spokeswoman spokesperson chairman chairwoman ceo cfo employee analyst economist
    strategist correspondent striker midfielder goalkeeper winger professor president candidate
    ambassador minister senator reporter editor lawyer attorney actor actress singer businessman
    businesswoman politician researcher scientist judge native resident author son"""
)
# No team or firm does these: "Quill, who headed".
CAREER = words("headed chaired studied taught died retired resigned")
OF_PEOPLE_ALONE = words("graduate emigrate resign teach testify")
OWN_PRONOUNS = words("he his him himself she her herself")
# Whoever has one of these is a person, and whatever has one of those is an organization.
KIN = vocabulary.SPOUSES | words("son daughter father mother brother career")
HEADS = words("ceo cfo chairman chairwoman founder co-founder subsidiary shareholders")
FIRMS = words("company firm corporation conglomerate manufacturer retailer airline subsidiary")
TIES = vocabulary.SPOUSES | vocabulary.KILLERS
AREAS = words("province city town village region county suburb island")
BEFORE_A_PLACE = re.compile(
    r"(born|raised|live[sd]?|living|reside[sd]|settled|based|headquartered|home) (in|near)"
    r"|(native|resident|mayor|north|south|east|west|outskirts) of"
    r"|(his|her|'s) native|(in|of|to) (downtown|suburban|northern|southern|eastern|western)"
)
AFTER_A_PLACE = re.compile(r"(a|another) native|(his|her) home(town)?")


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
    if name.kind != PLACE and _is_place(name, names):
        return PLACE
    if name.kind != ORGANIZATION and _is_organization(name, names):
        return ORGANIZATION
    if name.kind != PERSON and _could_be_a_person(name) and _is_person(name, names):
        return PERSON
    return None


def _is_place(name: Name, names: Names) -> bool:
    if vocabulary.INSTITUTION.search(name.text):
        return False
    earlier, before, after = (names.word(i) for i in (name.start - 2, name.start - 1, name.end))
    # "In Troms province", "a Halden native"
    if after.removesuffix("s") in ("province", "county") or AFTER_A_PLACE.fullmatch(
        f"{before} {after}"
    ):
        return not name.text.isupper()
    if _has_a_region(name, names) or _is_in_an_address(name, names):
        return True
    preposition = earlier if before == "the" else before
    # "Norvik Inc. of Halden", "Ada Quill, 52, of Halden"
    aged = earlier == "," and names.word(name.start - 3).isdecimal()
    seat = (aged or bare(earlier) in ("inc", "corp", "co", "ltd")) and name.text.istitle()
    return names.heads_phrase(name) and bool(
        BEFORE_A_PLACE.fullmatch(f"{earlier} {before}")
        or (preposition in ("in", "near", "of") and FEATURE.search(name.text))
        or (preposition == "in" and is_city(name))
        or (before == "of" and (earlier in AREAS or (seat and name.end - name.start == 1)))
    )


def _has_a_region(name: Name, names: Names) -> bool:
    """True of "in Halden, Norway", and not of "Ada Quill, Ohio, voted" or "Norvik, Sweden and"."""
    region = names.at(name.end + 1) if names.word(name.end) == "," else None
    opens = _opens(name, names)
    # "Fort Halden, Salem, Ore."
    if opens and region and not is_region(region) and names.word(region.end) == ",":
        region = names.at(region.end + 1)
    if not region or not (is_state(region) or is_country(region)) or not names.heads_phrase(region):
        return False
    before, after = names.word(name.start - 1), names.word(region.end)
    abbreviated = is_state(region) and "." in region.text
    if opens:
        ends = after in ("", ".", ";", "(", *DASHES) or after.isspace()
        return ends and (abbreviated or name.kind != PERSON)
    if before in ("in", "near"):
        return abbreviated or after != "and"
    return abbreviated and before in ("at", "of", "from", "to")


def _is_in_an_address(name: Name, names: Names) -> bool:
    """As in "near Halden in southern Norway" and "born in Halden, Viken."."""
    if names.word(name.start - 1) in ("near", "in", "outside") and names.word(name.end) == "in":
        region = next(filter(None, map(names.at, range(name.end + 1, name.end + 4))), None)
        return bool(region and is_region(region) and " " not in name.text and name.text.istitle())
    town = names.at(name.start - 2) if names.word(name.start - 1) == "," else None
    if (
        not town
        or town.kind != PLACE
        or is_region(town)
        or names.word(name.end) not in (".", ",", ")")
    ):
        return False
    opening = f"{names.word(town.start - 2)} {names.word(town.start - 1)}"
    return bool(BEFORE_A_PLACE.fullmatch(opening)) and names.root(name).dep_ not in SUBJECTS


def _opens(name: Name, names: Names) -> bool:
    """At the start of a sentence, or of an item in a list of addresses."""
    start = name.start - (names.word(name.start - 1) == "and")
    return start == names.sentence(name.start).start or names.word(start - 1) in (";", ":")


def _is_organization(name: Name, names: Names) -> bool:
    after = [names.word(index) for index in range(name.end, name.end + 3)]
    if "headquartered" in after[:2]:
        return names.root(name).dep_ != "pobj"
    if _is_called_a_firm(name, names):
        return True
    if name.kind == PLACE:
        return after == [",", "based", "in"] and names.root(name).dep_ == "nsubj"
    if names.word(name.start - 1) == "based" and name.end - name.start == 1:
        return True
    if names.word(name.start - 1) == "founded" and names.root(name).dep_ == "dobj":
        return True
    holder = names.at(name.end + 1)
    return after[0] in OFFICERS and holder is not None and holder.kind == PERSON


def _is_called_a_firm(name: Name, names: Names) -> bool:
    """As in "the chairman of Norvik", "Norvik's founder" and "Norvik is a shipping company"."""
    if is_given_name(names.word(name.start)):
        return False
    if names.word(name.end) in POSSESSIVES:
        return names.word(name.end + 1) in HEADS
    if names.word(name.start - 1) == "of" and names.word(name.start - 2) in HEADS:
        # The chairman of a town is its club's, and the town stays a town.
        owned = names.word(name.start - 2) == "subsidiary"
        return (owned or name.kind != PLACE) and names.heads_phrase(name)
    return any(noun.lower_ in FIRMS for noun in _descriptions(name, names))


def _descriptions(name: Name, names: Names) -> list[Token]:
    """The nouns of "Norvik is a firm" and of "Norvik, a firm"."""
    root = names.root(name)
    said_to_be = root.head.rights if root.dep_ == "nsubj" and root.head.lemma_ == "be" else ()
    beside = root.rights if root.dep_ in SUBJECTS else ()
    nouns = [t for t in said_to_be if t.dep_ == "attr"] + [t for t in beside if t.dep_ == "appos"]
    return [noun for noun in nouns if not names.at(noun.i)]


def _could_be_a_person(name: Name) -> bool:
    parts = name.text.split()
    return (
        len(parts) <= 4
        and not name.text.isupper()
        and not vocabulary.ORGANIZATION_WORD.search(name.text)
    )


def _is_person(name: Name, names: Names) -> bool:
    checks = _acts_as_a_person, _is_called_a_person, _is_he_or_she
    return any(check(name, names) for check in checks)


def _is_he_or_she(name: Name, names: Names) -> bool:
    """As in "Quill sold her shares", where nobody else is in sight for the pronoun to mean."""
    root, number = names.root(name), names.sentence_number(name.start)
    if root.dep_ not in SUBJECTS or root.conjuncts or names.word(name.start - 1) == "the":
        return False
    nearby = [
        other for named in names.by_sentence[max(number - 1, 0) : number + 1] for other in named
    ]
    if any(other.kind == PERSON for other in nearby):
        return False
    for token in names.doc[name.end : names.sentences[number].end]:
        if token.lower_ in OWN_PRONOUNS:
            return token.dep_ in ("poss", *SUBJECTS)
        # "Norvik dismissed a driver after he"
        if token.pos_ == "NOUN" and token.dep_ in ("dobj", "appos", *SUBJECTS):
            return False
    return False


def _acts_as_a_person(name: Name, names: Names) -> bool:
    root = names.root(name)
    verb = root.head
    details = {child.lower_ for child in verb.children}
    shot_dead = verb.lemma_ == "shoot" and not details.isdisjoint(("fatally", "dead"))
    harmed = shot_dead or verb.lemma_ in ("assassinate", "murder", "jail", "imprison")
    if root.dep_ in ("dobj", "nsubjpass") and (harmed or verb.lemma_ == "marry"):
        return True
    if root.dep_ not in SUBJECTS:
        return False
    after = [names.word(name.end), names.word(name.end + 1)]
    # A team or a firm is a "who" too, in British news, but one that takes a plural verb.
    singular = any(t.tag_ == "VBZ" or t.lower_ == "was" for t in root.doc[name.end : name.end + 4])
    return (
        (verb.lemma_ in OF_PEOPLE_ALONE and not any(c.dep_ == "dobj" for c in verb.rights))
        or verb.lemma_ == "marry"
        or (verb.lower_ in ("lives", "lived", "resides", "resided") and "in" in details)
        or (verb.lower_ == "sentenced" and "death" in names.sentence(root.i).text)
        or ((verb.lower_ == "born" or shot_dead) and name.kind != ORGANIZATION)
        or (after == [",", "who"] and (singular or names.word(name.end + 2) in CAREER))
        or (after[0] in ("said", "says") and after[1] in ("he", "she"))
    )


def _is_called_a_person(name: Name, names: Names) -> bool:
    doc = names.doc
    after = [names.word(index) for index in range(name.end, name.end + 3)]
    if after[0] == after[2] == "," and after[1].isdecimal() and int(after[1][:4]) in AGES:
        return True
    # "Quill's killer", and not "Norvik's killer app"
    if after[0] in ("'s", "’s") and (
        after[1] in TIES | KIN or after[1] in ("murder", "assassination")
    ):
        return not any(t.tag_ in ("NN", "NNS") for t in doc[name.end + 2 : name.end + 3])
    # "Her husband Quill", "the widow of Quill"
    if names.word(name.start - 1 - (names.word(name.start - 1) == "of")) in TIES:
        return names.heads_phrase(name) and name.kind != PLACE
    # "Quill, a former professor", where the name does not merely end a longer phrase.
    if after[0] == "," and names.word(name.start - 1) not in (*LINKING, "the", "from"):
        noun = next((t for t in doc[name.end + 1 : name.end + 8] if _ends_title(t, names)), None)
        if noun is not None and noun.lower_ in HUMANS and not names.after_titles(noun.i + 1):
            return not _introduces_someone(noun, names)
    return any(noun.lower_ in HUMANS for noun in _descriptions(name, names))


def _ends_title(token: Token, names: Names) -> bool:
    """The last noun of a run of modifiers, or else the word that breaks the run."""
    if names.at(token.i) or token.tag_.startswith(("DT", "JJ", "HYPH", "CD")):
        return False
    following = token.doc[token.i + 1 : token.i + 2]
    return not (
        token.tag_.startswith("NN") and len(following) and following[0].tag_.startswith("NN")
    )


def _introduces_someone(noun: Token, names: Names) -> bool:
    """In "At Norvik, the chairman said", the noun begins a clause or another name."""
    end = names.phrase_end(noun)
    other = names.after_titles(end + 1) if names.word(end) == "," else None
    return noun.dep_ in SUBJECTS or bool(other and other.kind == PERSON)
