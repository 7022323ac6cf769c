"""The English nouns that name a role, a tie or a kind of thing. Singular and in lower case."""

import re

from spacy.tokens import Token

from newsdata.text import words

HONORIFICS = words(
    "mr mrs ms miss dr sir dame lord lady prof professor rev lt col gen maj capt sgt cmdr adm"
)
FORMER = words(
    """former formerly ex late onetime erstwhile retired ousted sacked deposed previous then past
    fired slain"""
)
# With one of these, the role is not held: "the would-be president", "her alleged killer".
UNREAL = words(
    """alleged suspected accused purported supposed reputed rumoured rumored possible potential
    likely prospective future next would incoming elect designate aspiring presumed proposed fake
    fictional no not bogus phoney phony styled proclaimed called"""
)

LEADERS = words(
    """president chairman chairwoman chairperson chair chief ceo boss head leader chancellor
    governor commander director-general secretary-general supremo"""
)
# These lead only with the right word before them.
LEADERS_WITH = {
    "executive": words("chief"),
    "officer": words("executive"),
    "director": words("managing executive general"),
    "secretary": words("general"),
    "general": words("secretary director"),
    "minister": words("prime first chief"),
}
# A ruler with one of these is not the ruler.
DEPUTIES = words("vice deputy lieutenant lt assistant shadow junior crown")
# Any other word before a leader's title narrows it: "vice", "finance", "regional".
HARMLESS = FORMER | words(
    """new current acting interim outgoing longtime veteran founding chief executive managing
    general prime first co - party group company board national supreme embattled billionaire own
    director secretary incumbent controversial charismatic powerful popular newly elected appointed
    union club democratic republican"""
)
RULERS = words(
    """president premier king queen emperor emir sultan ruler dictator governor gov mayor monarch"""
)
OFFICIALS = words(
    """minister secretary ambassador envoy diplomat senator sen rep representative congressman
    congresswoman lawmaker legislator commissioner chancellor official general speaker judge
    prosecutor sheriff councilman councilwoman councillor assemblyman treasurer president leader
    politician delegate negotiator superintendent supervisor attorney"""
)
# Professions that are practised on an organization as often as in one. See `jobs.py`.
JOURNALISTS = words(
    "correspondent reporter journalist columnist writer critic commentator photographer newsman"
)
RESEARCHERS = words("analyst researcher scholar expert specialist historian forecaster consultant")
LAWYERS = words("attorney lawyer counsel solicitor barrister")
INVESTIGATORS = words("prosecutor judge justice investigator inspector detective auditor")
ACTIVISTS = words("activist campaigner")
# These need "at" or "for": a "Norvik dealer" or a "Norvik driver" may not be on its staff.
OUTSIDERS = words("partner associate dealer driver")
# After one of these words, the name says what the role deals with: "Norvik inquiry chairman".
DEALING_WITH = words(
    """victim victims survivor survivors hostage trial case inquiry probe investigation crash
    disaster scandal protest opposition rival boycott watchdog task sanctions monitoring war battle
    fight dispute talks"""
)
ENVOYS = words("envoy ambassador negotiator")
STAFF = JOURNALISTS.union(
    RESEARCHERS,
    LAWYERS,
    INVESTIGATORS,
    OUTSIDERS,
    words(
        """spokesman spokeswoman spokesperson employee worker staffer executive exec officer
    official director manager secretary treasurer administrator aide assistant adviser advisor
    economist strategist scientist engineer professor prof lecturer teacher instructor
    dean principal provost rector fellow headmaster headmistress headteacher agent editor presenter
    anchor anchorman host producer publisher broadcaster designer developer architect curator
    librarian doctor surgeon nurse pilot trader broker banker lobbyist representative commissioner
    superintendent supervisor coordinator co-ordinator organiser organizer controller vp cfo cto coo
    cio minister envoy ambassador negotiator speaker whip technician programmer accountant chef
    pastor trustee campaigner intern deputy general colonel sergeant lieutenant admiral gen col lt
    sgt capt maj cmdr adm trooper clerk cashier mechanic cleaner welder foreman salesman saleswoman
    receptionist paramedic firefighter pharmacist planner"""
    ),
)
PROFESSION_ENDINGS = ("ologist", "icist", "ician", "onomist", "chemist", "iatrist", "istorian")
COACHES = words("coach manager boss")
PLAYERS = words(
    """player captain skipper striker forward midfielder defender goalkeeper keeper winger wing back
    half prop hooker flanker lock centre center quarterback qb receiver linebacker cornerback tackle
    guard pitcher catcher outfielder infielder shortstop baseman goalie batsman bowler rookie
    international playmaker"""
)
MEMBERS = words(
    """member mp mep msp peer senator sen congressman congresswoman lawmaker legislator councillor
    candidate politician activist backbencher frontman singer vocalist guitarist bassist drummer"""
)
# Others whose nationality or town a story gives: "the Swiss sprinter".
PEOPLE = words(
    """citizen national actor actress author novelist poet playwright artist painter composer
    musician rapper filmmaker comedian businessman businesswoman billionaire tycoon entrepreneur
    magnate investor athlete sprinter runner swimmer cyclist driver golfer boxer wrestler footballer
    cricketer champion seed teenager veteran soldier astronaut cosmonaut dissident philosopher
    inventor model farmer rancher man woman star"""
)
OCCUPATIONS = LEADERS | RULERS | OFFICIALS | STAFF | COACHES | PLAYERS | MEMBERS | PEOPLE

COMPANIES = words(
    """company firm group giant maker carmaker automaker manufacturer producer retailer bank lender
    insurer airline carrier operator provider supplier conglomerate corporation business chain
    startup broadcaster newspaper daily magazine publisher agency charity organization organisation
    institute university college school club studio label brewer utility network station consultancy
    regulator watchdog tank party union rival developer"""
)
PARTS = words("subsidiary unit division arm affiliate branch part offshoot")
SETTLEMENTS = words(
    """capital city town village suburb district province region county state port island resort
    municipality borough neighborhood neighbourhood township hamlet commune area territory peak
    mountain lake river republic section hotel park"""
)
SPOUSES = words("wife husband spouse widow widower")
CHILDREN = words("son daughter child")
PARENTS = words("father mother parent dad mum mom")
GRADUATES = words("graduate alumnus alumna alum student undergraduate")
FOUNDERS = words("founder cofounder co-founder")
OWNERS = words("owner co-owner proprietor")
RESIDENTS = words("resident native")
KILLERS = words("assassin killer murderer slayer")

ROLE_NOUNS = OCCUPATIONS.union(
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


# Names of things that stay in one place, unlike a team "in Rome" or a company "in China".
_BUILDINGS = """church|cathedral|hotel|prison|penitentiary|jail|plant|depot|base|station|stadium
    |airport|factory|seashore|park|mall"""
_SEATED = r"""univer\w+|college|school|academy|institut\w+|cent(er|re|ro)s?|laborator\w+|labs?
    |court|embassy|foundation|observatory|service|office|department|association|society|commission
    |committee|tech|council|bureau|agency|inc|corp|co|ltd|hospital|clinic|museum|library|gallery
    |theat(er|re)"""
_TRADING = "company|group|bank|party|club|times|post|news|united|city|fc|&"
BUILDING = re.compile(rf"\b({_BUILDINGS})$", re.IGNORECASE | re.VERBOSE)
INSTITUTION = re.compile(rf"\b({_BUILDINGS}|{_SEATED})\b", re.IGNORECASE | re.VERBOSE)
ORGANIZATION_WORD = re.compile(
    rf"\b({_BUILDINGS}|{_SEATED}|{_TRADING})\b", re.IGNORECASE | re.VERBOSE
)


def is_profession(word: str) -> bool:
    return word in STAFF or word.endswith(PROFESSION_ENDINGS)


def noun_word(token: Token) -> str:
    """A noun as these lists have it. Taggers leave a capitalised plural as it stands."""
    word = token.lower_.rstrip(".").removeprefix("ex-")
    if word in ROLE_NOUNS or token.tag_ not in ("NNS", "NNPS"):
        return word
    return token.lemma_.lower() if token.tag_ == "NNS" else word.removesuffix("s")
