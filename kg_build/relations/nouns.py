"""Typed relations that a noun states: a job, an office, a family tie, a kind of firm or place."""

from collections.abc import Iterator

from spacy.tokens import Token

from kg_build.mentions.labels import CONCEPT, GROUP, ORGANIZATION, PERSON, PLACE
from kg_build.relations import vocabulary as v
from kg_build.relations.found import Found
from kg_build.relations.geography import (
    can_contain,
    is_country,
    is_demonym,
    is_nationality,
    is_party,
    is_region,
    is_school,
)
from kg_build.relations.jobs import is_insider
from kg_build.relations.names import Name, Names
from kg_build.relations.roles import UNDERSTOOD, Role, roles
from newsdata.text import words

# A relation and the kind of rule that found it. A leading "-" turns the relation around.
Reading = tuple[str, str] | None

OWN = ("", "'s", "of")
LONGEST_PERSONAL_NAME = 3
THINGS = v.COMPANIES | v.PARTS | v.SETTLEMENTS
# The place is what these cover or have won, not where they are from.
ABOUT_A_PLACE = words("correspondent editor expert specialist champion teacher coach manager boss")
# What these are "of" may be a work or a subject, so it must be known for an organization.
CREATORS = words("director producer writer host presenter developer designer critic expert")
# "Home Affairs Minister" names a portfolio, however much it looks like an organization.
PORTFOLIOS = words("affairs justice home finance agriculture trade health education state circuit")
NOT_KIN = words("step god grand foster founding spiritual screen stage tv film movie work")
CHANCELLORIES = ("Germany", "German", "Austria", "Austrian")
PERSONAL_STAFF = words("spokesman spokeswoman spokesperson employee attorney lawyer aide adviser")
# Before one of these, a "place" is more likely a team or a firm that the recogniser mistook.
CORPORATE = v.PLAYERS.union(
    v.LEADERS, v.MEMBERS, words("executive director analyst employee worker star cfo engineer")
)


def noun_facts(noun: Token, word: str, names: Names) -> Iterator[Found]:
    known = word in v.ROLE_NOUNS or v.is_profession(word)
    in_law = (names.word(noun.i + 1), names.word(noun.i + 2)) == ("-", "in")
    if in_law or not (known or _describes_someone(noun)):
        return
    found = list(roles(noun, names))
    employed = any(role.target.kind == ORGANIZATION for role in found)
    for role in found:
        if reading := _read(word, role, employed) if known else _by_unknown_noun(role):
            relation, rule = reading[0].lstrip("-"), reading[1]
            subject, target = role[:2] if relation == reading[0] else (role.target, role.holder)
            # "The former Swiss champion" is still Swiss.
            lasting = relation in ("CITIZEN_OF", "BASED_IN") and word not in ("citizen", "national")
            lasting = lasting or role.how == "from"
            former = (role.former and not lasting) or word in ("widow", "widower")
            yield Found(subject, relation, target, f"{relation} {rule}", former)


def _read(word: str, role: Role, employed: bool) -> Reading:
    holder, target = role.holder, role.target
    if role.how == UNDERSTOOD:
        staff = holder.kind == PERSON and (word in v.STAFF or word in v.LEADERS)
        return ("WORKS_FOR", "context") if staff else None
    last = target.text.lower().replace("-", " ").split()[-1:]
    if word in v.OFFICIALS and not role.how and not PORTFOLIOS.isdisjoint(last):
        return None
    unsure = holder.kind == CONCEPT and word not in THINGS and target.kind != CONCEPT
    unsure = unsure and holder.end - holder.start <= LONGEST_PERSONAL_NAME
    if holder.kind == PERSON or unsure:
        if is_party(target) or (target.kind in (PLACE, GROUP) and target.label != "FAC"):
            return _towards_place(word, role, employed)
        if _is_employer(target, word):
            relation = _towards_organization(word, role)
            return (relation, "title") if relation else None
    relation = _between_others(word, role)
    return (relation, "noun") if relation else None


def _describes_someone(noun: Token) -> bool:
    """No list has every trade: "Quill is a Norwegian judoka"."""
    indefinite = noun.left_edge.lower_ in ("a", "an")
    return indefinite and noun.tag_ == "NN" and noun.dep_ in ("appos", "attr")


def _by_unknown_noun(role: Role) -> Reading:
    national = role.how == "" and not role.of_a_part and is_nationality(role.target)
    return ("CITIZEN_OF", "title") if national and role.holder.kind == PERSON else None


def _is_employer(target: Name, word: str) -> bool:
    if target.kind == PERSON:
        return word in PERSONAL_STAFF
    # A title, a building or a product is often the recogniser's guess at a firm or a paper.
    if target.kind != ORGANIZATION:
        return word in v.LEADERS | v.FOUNDERS | (v.STAFF - CREATORS - v.OFFICIALS)
    return True


def _leads(word: str, role: Role) -> bool:
    if role.of_a_part or role.how not in (*OWN, "at") or not role.modifiers <= v.HARMLESS:
        return False
    # "Norvik commander Ada Quill" is one of many.
    if word == "commander" and not role.how:
        return False
    return word in v.LEADERS or bool(role.modifiers & v.LEADERS_WITH.get(word, frozenset()))


def _towards_organization(word: str, role: Role) -> str | None:
    if role.how not in (*OWN, "at", "for", "with", "in", "from", "on"):
        return None
    if role.target.kind == PERSON and role.how not in (*OWN, "for"):
        return None
    if word in v.FOUNDERS or word in v.OWNERS:
        whole = role.how in OWN and not role.of_a_part
        return ("FOUNDED" if word in v.FOUNDERS else "OWNS") if whole else None
    if word in v.GRADUATES:
        # "A student of the Mafia" has it as a subject.
        studied = word == "student" and role.how in ("of", "on") and not is_school(role.target)
        return None if studied else "EDUCATED_AT"
    if role.target.kind != PERSON and not is_insider(word, role):
        return None
    if _leads(word, role):
        return "LEADS"
    if word in v.MEMBERS or word in v.PLAYERS:
        return "MEMBER_OF"
    if word in ("ambassador", "envoy") and role.how == "of":
        return None
    return "WORKS_FOR" if word in v.LEADERS or word in v.COACHES or v.is_profession(word) else None


def _towards_place(word: str, role: Role, employed: bool) -> Reading:
    target = role.target
    nation = is_country(target) or is_nationality(target)
    if "born" in role.modifiers or role.of_a_part:
        return None
    # "The German publisher Norvik" may be a firm, whatever the recogniser took it for.
    if word in v.COMPANIES and " " not in role.holder.text:
        return None
    if is_party(target) and role.how in OWN:
        if word == "leader" and _leads(word, role):
            return "LEADS", "party"
        political = word in v.OFFICIALS | v.MEMBERS | v.RULERS | v.LEADERS or word.startswith(
            "spokes"
        )
        return ("MEMBER_OF", "party") if political else None
    if target.kind == GROUP and not nation:
        return None
    if word in v.RESIDENTS and target.kind == PLACE and role.how in OWN:
        return ("BORN_IN" if word == "native" else "LIVES_IN"), "noun"
    if word in v.GRADUATES and is_school(target):
        return "EDUCATED_AT", "title"
    if employed or role.how not in (*OWN, "from", "for", "in"):
        return None
    return _heading_a_place(word, role, nation) or _coming_from_a_place(word, role, nation)


def _heading_a_place(word: str, role: Role, nation: bool) -> Reading:
    if role.how not in OWN:
        return None
    rules = word in v.RULERS and (nation or word != "president") and not role.modifiers & v.DEPUTIES
    # A "Norwegian bank governor" rules no place.
    rules = rules and (role.modifiers <= v.HARMLESS or not role.compound)
    governs = word == "minister" or (word == "chancellor" and role.target.text in CHANCELLORIES)
    if rules or (governs and _leads(word, role)):
        return "LEADS", "office"
    # A team goes by the name of its town or country.
    if role.target.kind == PLACE:
        if word in v.COACHES or (word == "chairman" and not is_region(role.target)):
            return "WORKS_FOR", "team"
        if word in v.PLAYERS:
            return "MEMBER_OF", "team"
    return None


def _coming_from_a_place(word: str, role: Role, nation: bool) -> Reading:
    target, how = role.target, role.how
    if not (word in v.OCCUPATIONS or v.is_profession(word)):
        return None
    regional = word in v.STAFF - v.OFFICIALS and target.kind == PLACE and nation and not how
    studied = word in v.JOURNALISTS | v.RESEARCHERS and not is_demonym(target) and how != "in"
    if how != "from" and (word in ABOUT_A_PLACE or regional or studied):
        return None
    rule = "office" if word in v.OFFICIALS else "title"
    if nation:
        return ("CITIZEN_OF", rule) if how not in ("for", "in") else None
    if word == "officer" and "police" not in role.modifiers:
        return None
    local = how in ("", "in") and word not in CORPORATE and "spokes" not in word
    if target.label == "GPE" and (rule == "office" or how == "from" or local):
        return "LIVES_IN", rule
    return None


def _between_others(word: str, role: Role) -> str | None:
    holder, target, how = role.holder, role.target, role.how
    if role.of_a_part:
        return None
    kinds = {holder.kind, target.kind} - {CONCEPT}
    if kinds == {PERSON} and how in ("'s", "of") and not is_demonym(holder):
        if role.modifiers & NOT_KIN:
            return None
        if word in v.SPOUSES:
            return "SPOUSE_OF"
        return "CHILD_OF" if word in v.CHILDREN else "-CHILD_OF" if word in v.PARENTS else None
    if kinds == {ORGANIZATION} and how in OWN:
        if word in v.PARTS and (word != "part" or holder.kind == target.kind):
            return "SUBSIDIARY_OF"
        if word == "parent" or (word in v.COMPANIES and role.modifiers & {"parent", "holding"}):
            return "-SUBSIDIARY_OF"
        return "OWNS" if word in v.OWNERS else None
    if holder.kind in (ORGANIZATION, CONCEPT) and word in v.COMPANIES:
        placed = target.kind == PLACE or (is_demonym(target) and "language" not in role.modifiers)
        return "BASED_IN" if placed and how in ("", "'s", "in", "from") else None
    if word in v.SETTLEMENTS and holder.kind == PLACE and how in (*OWN, "in"):
        placed = is_demonym(target) or (target.kind == PLACE and (bool(how) or is_region(target)))
        return "LOCATED_IN" if placed and can_contain(target, holder) else None
    return None
