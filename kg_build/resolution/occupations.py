"""Which field of work a role belongs to: `goalkeeper` to sport, `finance director` to business.

Two people with one name and different fields are probably namesakes. Only a role that is listed
here may describe a person, so the lists must hold nothing that could harm anyone.
"""

from itertools import takewhile

from kg_build.mentions import english
from kg_build.resolution.memory import name_cache
from newsdata.text import words

SPORT, BUSINESS = "sport", "business"
# By the last word of the role. A word such as `director` or `president` fits many fields, and is
# left out.
_ROLES = {
    SPORT: " ".join(english.PLAYERS)
    + """ footballer cricketer golfer boxer athlete sprinter runner swimmer cyclist jockey skier
    coach referee umpire fly-half scrum-half full-back fullback linebacker shortstop outfielder""",
    BUSINESS: """analyst banker trader accountant auditor entrepreneur businessman businesswoman
    investor strategist broker ceo cfo economist""",
    "politics": """minister secretary mp mep msp senator sen congressman congresswoman mayor
    councillor politician lawmaker ambassador diplomat premier taoiseach""",
    "arts": """actor actress singer songwriter rapper musician guitarist drummer pianist violinist
    composer conductor comedian dancer painter sculptor artist novelist poet playwright film-maker
    filmmaker frontman soprano tenor""",
    "media": "journalist reporter correspondent editor presenter broadcaster columnist",
    "law": "judge lawyer barrister solicitor attorney prosecutor magistrate coroner",
    "police": "detective constable sheriff superintendent policeman policewoman",
    "science": """professor scientist researcher physicist chemist biologist astronomer historian
    lecturer engineer astronaut""",
    "medicine": "doctor surgeon nurse dentist physician psychiatrist midwife pharmacist",
    "school": "teacher headmaster headmistress headteacher",
    "religion": "bishop archbishop priest vicar pastor rabbi imam cardinal",
    "trade": """farmer plumber electrician builder carpenter mechanic chef baker butcher fisherman
    firefighter pilot shopkeeper""",
}
_FIELDS = {role: field for field, roles in _ROLES.items() for role in words(roles)}
# "Finance director" and "chief executive" are business roles, whatever their last word.
_IN_BUSINESS = words("executive finance financial managing marketing sales investment operating")
_POSTS = words("executive director officer chief manager head")
_LISTED = {*_FIELDS, *_IN_BUSINESS, *_POSTS, *english.TITLE_PARTS}
_INITIALS = words("ceo cfo mp mep msp")
# One person often works in both of these fields, at once or in turn.
_RELATED = [
    *({"politics", field} for field in (BUSINESS, "law", "media", "science", "medicine", "police")),
    *({"media", field} for field in (SPORT, "arts", BUSINESS, "science")),
    *({"science", field} for field in (BUSINESS, "medicine", "school", "law")),
    {BUSINESS, "law"},
    {"law", "police"},
]


@name_cache
def field_of(role: str) -> str | None:
    """The field of a role in lower case, such as `professor of law`, or None if it is unclear."""
    parts = _main_words(role)
    if not parts:
        return None
    if parts[-1] in _POSTS and not _IN_BUSINESS.isdisjoint(parts):
        return BUSINESS
    return _FIELDS.get(parts[-1])


@name_cache
def listed_role(role: str) -> str | None:
    """The listed words of a role: `finance director` for `disgraced finance director`."""
    kept = list(takewhile(_LISTED.__contains__, reversed(_main_words(role))))[::-1]
    if not field_of(" ".join(kept)):
        return None
    kept = [word.upper() if word in _INITIALS else word for word in kept if word != "former"]
    return "former " * role.startswith("former ") + " ".join(kept)


def _main_words(role: str) -> list[str]:
    return english.bare(role).partition(" of ")[0].partition(" for ")[0].split()


def are_related(field: str, other: str) -> bool:
    return {field, other} in _RELATED
