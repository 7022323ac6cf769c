"""Typed relations that a noun states: a job, an office, a family tie, a kind of company or place."""

from collections.abc import Iterator

from spacy.tokens import Token

from kg_build.relations.found import Found, fits
from kg_build.relations.geography import is_country, is_nationality, is_school, is_state
from kg_build.relations.names import GROUP, ORGANIZATION, PERSON, PLACE, Names
from kg_build.relations.roles import FORMER, Role, roles


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


LEADERS = _words(
    """president chairman chairwoman chairperson chair chief ceo boss head leader chancellor
    governor commander director-general secretary-general supremo"""
)
# These lead only with the right word before them.
LEADERS_WITH = {
    "executive": _words("chief"),
    "officer": _words("executive"),
    "director": _words("managing executive general"),
    "secretary": _words("general"),
    "general": _words("secretary director"),
    "minister": _words("prime first chief"),
}
# Any other word before a leader's title narrows it: "vice", "finance", "regional".
HARMLESS = FORMER | _words(
    """new current acting interim outgoing longtime veteran founding chief executive managing general
    prime first co - party group company board national supreme embattled billionaire own director
    secretary incumbent controversial charismatic powerful popular newly elected appointed union club
    democratic republican the"""
)
RULERS = _words(
    "president premier king queen emperor emir sultan ruler dictator governor gov mayor monarch"
)
OFFICIALS = _words(
    """minister secretary ambassador envoy diplomat senator sen rep representative congressman
    congresswoman lawmaker legislator commissioner chancellor official general speaker judge
    prosecutor sheriff councilman councilwoman councillor assemblyman treasurer president leader
    politician delegate negotiator"""
)
STAFF = _words(
    """spokesman spokeswoman spokesperson employee worker staffer executive exec officer official
    director manager secretary treasurer administrator aide assistant adviser advisor consultant
    analyst economist strategist researcher scientist engineer professor prof lecturer teacher
    instructor dean principal provost rector fellow scholar expert specialist attorney lawyer counsel
    solicitor prosecutor judge justice investigator inspector detective agent correspondent reporter
    journalist editor columnist writer critic commentator presenter anchor host producer publisher
    broadcaster photographer designer developer architect curator librarian doctor surgeon nurse
    pilot trader broker dealer banker partner associate lobbyist representative commissioner
    superintendent supervisor coordinator co-ordinator organiser organizer controller vp cfo cto coo
    cio forecaster minister envoy ambassador negotiator speaker whip technician programmer
    accountant auditor chef pastor trustee campaigner intern vice-president vice-chairman deputy
    general colonel sergeant lieutenant admiral"""
)
PROFESSION_ENDINGS = ("ologist", "icist", "ician", "onomist", "chemist", "iatrist", "istorian")
COACHES = _words("coach manager boss")
PLAYERS = _words(
    """player captain skipper striker forward midfielder defender goalkeeper keeper winger wing back
    half prop hooker flanker lock centre center quarterback qb receiver linebacker cornerback tackle
    guard pitcher catcher outfielder infielder shortstop baseman goalie batsman bowler rookie
    international star ace playmaker"""
)
MEMBERS = _words(
    """member mp mep msp peer senator sen congressman congresswoman lawmaker legislator councillor
    candidate politician activist backbencher frontman singer vocalist guitarist bassist drummer"""
)
# People whose nationality a news story gives: "the Swiss sprinter".
PEOPLE = _words(
    """citizen national actor actress author novelist poet playwright artist painter composer
    musician rapper filmmaker film-maker comedian businessman businesswoman billionaire tycoon
    entrepreneur magnate investor athlete sprinter runner swimmer cyclist driver golfer boxer
    footballer cricketer champion seed teenager veteran soldier astronaut cosmonaut dissident
    philosopher inventor model"""
)
COMPANIES = _words(
    """company firm group giant maker carmaker automaker manufacturer producer retailer bank lender
    insurer airline carrier operator provider supplier conglomerate corporation business chain
    startup start-up broadcaster newspaper daily magazine publisher agency charity organization
    organisation institute university college school club studio label brewer utility network
    station consultancy regulator watchdog tank party union rival subsidiary unit developer"""
)
PARTS = _words("subsidiary unit division arm affiliate branch part offshoot")
SETTLEMENTS = _words(
    """capital city town village suburb district province region county state port island resort
    municipality borough neighborhood neighbourhood township hamlet commune area territory"""
)
SPOUSES = _words("wife husband spouse widow widower")
CHILDREN = _words("son daughter child")
PARENTS = _words("father mother parent dad mum mom")
GRADUATES = _words("graduate alumnus alumna alum student undergraduate")
FOUNDERS = _words("founder cofounder co-founder")
OWNERS = _words("owner co-owner proprietor")
RESIDENTS = _words("resident native")

_OCCUPATIONS = LEADERS | RULERS | OFFICIALS | STAFF | COACHES | PLAYERS | MEMBERS | PEOPLE
_ALL = _OCCUPATIONS.union(
    COMPANIES,
    PARTS,
    SETTLEMENTS,
    SPOUSES,
    CHILDREN,
    PARENTS,
    GRADUATES,
    FOUNDERS,
    OWNERS,
    RESIDENTS,
)
_OWN = ("", "'s", "of")


def noun_word(token: Token) -> str:
    """A noun as the word lists have it. Taggers leave a capitalised plural as it stands."""
    word = token.lower_.rstrip(".").removeprefix("ex-")
    if word in _ALL or token.tag_ not in ("NNS", "NNPS"):
        return word
    return token.lemma_.lower() if token.tag_ == "NNS" else word.removesuffix("s")


def noun_facts(noun: Token, word: str, names: Names) -> Iterator[Found]:
    if word not in _ALL and not word.endswith(PROFESSION_ENDINGS):
        return
    if [names.word(noun.i + 1), names.word(noun.i + 2)] == ["-", "in"]:
        return
    found = list(roles(noun, names))
    employed = any(role.target.kind == ORGANIZATION for role in found)
    for role in found:
        holder, target = role.holder, role.target
        if holder.kind == PERSON and target.kind in (PLACE, GROUP):
            relation, rule = _towards_place(word, role, employed)
        elif holder.kind == PERSON and target.kind == ORGANIZATION:
            relation, rule = _towards_organization(word, role), "title"
        else:
            relation, rule = _between_others(word, role), "noun"
        if relation.startswith("-"):
            relation, holder, target = relation[1:], target, holder
        if relation:
            former = role.former or word in ("widow", "widower")
            # "The former Swiss champion" is still Swiss.
            if relation in ("CITIZEN_OF", "BASED_IN") and word not in ("citizen", "national"):
                former = False
            yield Found(holder, relation, target, f"{relation} {rule}", former)


def _leads(word: str, role: Role) -> bool:
    if role.of_a_part or role.how not in (*_OWN, "at") or not role.modifiers <= HARMLESS:
        return False
    if word == "director" and role.how == "of" and not role.modifiers:
        return False
    return word in LEADERS or bool(role.modifiers & LEADERS_WITH.get(word, frozenset()))


def _towards_organization(word: str, role: Role) -> str:
    if role.how not in (*_OWN, "at", "for", "with", "in", "from", "on"):
        return ""
    if word in FOUNDERS:
        return "FOUNDED" if role.how in _OWN and not role.of_a_part else ""
    if word in OWNERS:
        return "OWNS" if role.how in _OWN and not role.of_a_part else ""
    if word in GRADUATES:
        return "EDUCATED_AT"
    if _leads(word, role):
        return "LEADS"
    if word in MEMBERS or word in PLAYERS:
        return "MEMBER_OF"
    if word in ("critic", "partner", "expert", "ambassador", "envoy") and role.how in ("of", "on"):
        return ""
    if word in LEADERS or word in STAFF or word in COACHES or word.endswith(PROFESSION_ENDINGS):
        return "WORKS_FOR"
    return ""


def _towards_place(word: str, role: Role, employed: bool) -> tuple[str, str]:
    target = role.target
    nation = is_country(target) or is_nationality(target)
    if "born" in role.modifiers or role.of_a_part or (target.kind == GROUP and not nation):
        return "", ""
    if word in RESIDENTS and target.kind == PLACE and role.how in _OWN:
        return ("BORN_IN" if word == "native" else "LIVES_IN"), "noun"
    if word in GRADUATES and is_school(target):
        return "EDUCATED_AT", "title"
    if employed or role.how not in (*_OWN, "from"):
        return "", ""
    if word in RULERS and role.modifiers <= HARMLESS and role.how != "from":
        if target.kind == GROUP or nation or word not in ("president",):
            return "LEADS", "office"
    if word == "minister" and _leads(word, role):
        return "LEADS", "office"
    # A team goes by the name of its town or country.
    if target.kind == PLACE and role.how != "from":
        if word in COACHES or (word in ("chairman", "owner") and not nation):
            return ("OWNS" if word == "owner" else "WORKS_FOR"), "team"
        if word in PLAYERS:
            return "MEMBER_OF", "team"
    if (
        nation
        and word not in COACHES
        and word not in ("correspondent", "editor", "expert", "champion")
    ):
        if word in _OCCUPATIONS or word.endswith(PROFESSION_ENDINGS):
            return "CITIZEN_OF", "office" if word in OFFICIALS else "title"
    if not nation and word in OFFICIALS and (is_state(target) or role.how != "of"):
        return "LIVES_IN", "office"
    return "", ""


def _between_others(word: str, role: Role) -> str:
    """A leading "-" means that the relation runs from the target to the holder."""
    holder, target, how = role.holder, role.target, role.how
    if role.of_a_part:
        return ""
    if holder.kind == target.kind == PERSON and how in ("'s", "of"):
        if role.modifiers & {"step", "god", "grand", "foster", "founding", "spiritual"}:
            return ""
        if word in SPOUSES:
            return "SPOUSE_OF"
        return "CHILD_OF" if word in CHILDREN else "-CHILD_OF" if word in PARENTS else ""
    if holder.kind == target.kind == ORGANIZATION and how in _OWN:
        if word in PARTS:
            return "SUBSIDIARY_OF"
        if word == "parent" or (word in COMPANIES and role.modifiers & {"parent", "holding"}):
            return "-SUBSIDIARY_OF"
        return "OWNS" if word in OWNERS else ""
    if holder.kind == ORGANIZATION and word in COMPANIES and word not in PARTS:
        if (target.kind == PLACE or is_nationality(target)) and how in ("", "'s", "in", "from"):
            return "BASED_IN"
    if word in SETTLEMENTS and holder.kind == PLACE and not is_country(holder):
        if fits(holder, "LOCATED_IN", target) and how in (*_OWN, "in"):
            return "LOCATED_IN"
    return ""
