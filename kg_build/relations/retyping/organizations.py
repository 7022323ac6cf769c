"""Words that prove a name an organization's: "Norvik chairman Ada Quill", "Norvik, a firm"."""

from spacy.tokens import Token

from kg_build.mentions.english import POSSESSIVES, SUBJECTS
from kg_build.mentions.gazetteers import is_given_name
from kg_build.mentions.labels import PERSON, PLACE
from kg_build.relations.names import Name, Names
from newsdata.text import words

# The name before one of these titles is an organization's: "Norvik chairman Ada Quill".
OFFICERS = words(
    """president boss chairman chairwoman ceo cfo employee executive founder correspondent striker
    midfielder goalkeeper winger"""
)
# Whatever has one of these is an organization.
HEADS = words("ceo cfo chairman chairwoman founder co-founder subsidiary shareholders")
FIRMS = words("company firm corporation conglomerate manufacturer retailer airline subsidiary")
TRADERS = FIRMS | words("publisher carmaker automaker lender insurer brewer bookmaker chain")


def is_organization(name: Name, names: Names) -> bool:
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
    # "The publisher Norvik". A person would have a first name or a title.
    if name.kind == PERSON and " " not in name.text and names.word(name.start - 1) in TRADERS:
        return True
    if names.word(name.end) in POSSESSIVES:
        return names.word(name.end + 1) in HEADS
    if names.word(name.start - 1) == "of" and names.word(name.start - 2) in HEADS:
        # The chairman of a town is its club's, and the town stays a town.
        owned = names.word(name.start - 2) == "subsidiary"
        return (owned or name.kind != PLACE) and names.heads_phrase(name)
    return any(noun.lower_ in FIRMS for noun in descriptions(name, names))


def descriptions(name: Name, names: Names) -> list[Token]:
    """The nouns of "Norvik is a firm" and of "Norvik, a firm"."""
    root = names.root(name)
    said_to_be = root.head.rights if root.dep_ == "nsubj" and root.head.lemma_ == "be" else ()
    beside = root.rights if root.dep_ in SUBJECTS else ()
    nouns = [t for t in said_to_be if t.dep_ == "attr"] + [t for t in beside if t.dep_ == "appos"]
    return [noun for noun in nouns if not names.at(noun.i)]
