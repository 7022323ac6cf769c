"""The English words that stand before, after and inside names. Lower case, with no full stops."""

from newsdata.text import words


def bare(word: str) -> str:
    """A word in the form that these lists use."""
    return word.lower().replace(".", "")


POSSESSIVE_S = ("'s", "’s")
POSSESSIVES = (*POSSESSIVE_S, "'", "’")
# The parser's labels for a verb's subject.
SUBJECTS = ("nsubj", "nsubjpass")

MALE_TITLES = words("mr mister sir lord king prince duke emperor sheikh pope")
FEMALE_TITLES = words("mrs ms miss dame lady baroness queen princess duchess empress madame")
HONORIFICS = words("mr mister mrs ms miss mx dr prof sir dame madame messrs rev")
# Part of the name, where one name follows: Prince Charles, Pope Francis.
ROYAL_TITLES = words(
    "king queen prince princess duke duchess emperor empress pope lord lady baroness sheikh"
)
PEERAGE = words("lord lady baroness")
# A capitalised word after one of these is a person, whatever the NER model thought.
OFFICES = HONORIFICS | words(
    """president chairman chairwoman ceo cfo minister secretary senator sen gov governor rep
    congressman congresswoman mayor ambassador commissioner spokesman spokeswoman spokesperson
    professor sgt sergeant lt lieutenant col capt adm det detective supt superintendent insp
    inspector constable councillor councilman councilwoman archbishop ayatollah taoiseach
    treasurer prosecutor reverend qb rb wr"""
)
# The added titles also begin other names (General Motors, Major League), so they count for less.
TITLES = OFFICES | words(
    """general gen major maj colonel captain admiral judge justice chief coach chancellor premier
    speaker leader director officer sheriff deputy attorney representative bishop cardinal father
    sister rabbi imam doctor executive manager editor founder agent commander cpl pte pvt mp vice
    prime"""
)
ROLES = (TITLES | words(
    """actor actress singer star striker midfielder defender goalkeeper keeper winger skipper boss
    analyst economist strategist author writer lawyer rapper quarterback pitcher player champion
    host presenter comedian reporter correspondent researcher scientist candidate lawmaker wife
    husband son daughter mother brother friend colleague teammate billionaire activist"""
)) - words("vice prime general major justice")  # fmt: skip
# What stands before an office in a longer title: Foreign Minister, Managing Director.
TITLE_PARTS = TITLES | words(
    """former acting senior assistant associate managing foreign finance financial operating
    defence defense interior home health education trade transport energy culture shadow first
    opposition majority minority press district state police head crown elect of staff"""
)
PARTIES = words("democrat republican conservative liberal socialist tory dem")
# The first word of a party or a faith: Social Democrats, Roman Catholic.
FACTIONS = words("liberal lib social christian free new roman orthodox sunni shia")
GENERATIONS = words("jr sr jnr snr junior ii iii iv")
DEGREES = words("md phd mp mps qc kc obe mbe cbe esq mep meps msp msps")
PARTICLES = words("van von der den de del della di da do dos du la le bin ibn al el abu ten ter")

LEGAL_FORMS = words(
    """inc incorporated corp corporation co company cos ltd limited llc llp lp plc ag gmbh sa nv bv
    ab asa a/s aps oyj spa pty pte kk se"""
)
# Words that a company's short name leaves out.
TRADE_WORDS = words(
    """group holding holdings international industries enterprises systems technologies technology
    motor motors airlines airways communications pharmaceuticals laboratories labs platforms
    computer electronics stores brands partners associates resources networks party fc"""
)
ORGANIZATION_HEADS = words(
    """academy administration agency airlines airways alliance army association authority bank
    board bureau club college commission committee company congress corporation council court
    department exchange federation force foundation fund group holdings hospital industries
    institute labs laboratories league ministry motors museum navy network office organisation
    organization parliament partners party police school senate service services society systems
    technologies trust union university fc united rovers wanderers"""
)
PLACE_HEADS = words(
    """airport arena avenue bay beach boulevard bridge canyon city coast county creek desert falls
    harbor harbour heights highway hills island islands lake mountain mountains ocean park province
    river road sea springs square stadium strait street township valley"""
)
EVENT_HEADS = words(
    """award awards bowl championship championships cup festival games marathon olympics open prix
    prize series slam summit war forum"""
)
EVENTS = words(
    """christmas easter halloween thanksgiving ramadan hanukkah diwali passover olympic olympics
    paralympics oscars grammys emmys baftas"""
)
# Alone, these name nothing, unless they are short for a name in the same article.
GENERIC = (
    (ORGANIZATION_HEADS | PLACE_HEADS | EVENT_HEADS | TRADE_WORDS)
    - words("congress senate parliament olympics army navy")
) | words(
    """government state federal national act bill cabinet center centre church district division
    north south east west western eastern northern southern central republic kingdom internet web
    net budget royal star edition metro game week day new"""
)
# Abbreviations that are not names.
SHORTHAND = words(
    """tv dj dvd cd pc gdp ok pm gmt bst est edt et pt agm ipo mvp diy suv dui faq id hd hdtv p2p 3d
    3g 4g 5g pda"""
)

# A full stop after one of these need not end a sentence.
ABBREVIATIONS = LEGAL_FORMS | words(
    """mrs messrs mme mlle prof profs rev hon sen sens rep reps gov govs pres gen maj col capt adm
    lieut cmdr brig det supt insp const atty amb asst sec ste bros dept univ assn assoc natl intl
    inst comm ave ind mfg elec amer tex calif penn wash mass conn fla ore ill vol fig"""
)

# The lower-case words that a name may hold.
CONNECTORS = PARTICLES | words("of the for and & on in at upon y et des")
OPENERS = words("the a an this that but and when while if as why how what")
WEEKDAYS = words("monday tuesday wednesday thursday friday saturday sunday")
CALENDAR = WEEKDAYS | words(
    """january february march april may june
    july august september october november december jan feb mar apr jun jul aug sep sept oct nov
    dec"""
)

# After one of these a nationality says nothing of its country: Canadian dollars, French fries.
NOT_NATIONAL = words(
    """dollar dlr franc peso rupee krone kroner krona kronor dinar dirham riyal lira
    lire yen yuan rand rouble ruble shilling guilder cent fries toast oven cheese flu
    shepherd bulldog yogurt sausage"""
)

# Nouns that describe an organization: "the retailer Norvik".
BEFORE_ORGANIZATION = words(
    """firm company giant maker group retailer carmaker automaker airline lender bank insurer
    manufacturer broadcaster operator subsidiary startup charity agency club conglomerate"""
)
PLAYERS = words(
    """striker midfielder defender goalkeeper keeper winger skipper flanker prop hooker batsman
    bowler wicketkeeper quarterback linebacker pitcher"""
)

# In a headline, NAME_OPENERS keep their capital before a name, and NAME_CLOSERS after one.
NAME_OPENERS = ROYAL_TITLES | words(
    """new north south east west fort lake mount port saint st red white blue green golden long
    little grand great united general central royal las los la el de van bill mark will rob pat ray
    frank jack"""
)
NAME_CLOSERS = (
    (ORGANIZATION_HEADS | PLACE_HEADS | EVENT_HEADS | LEGAL_FORMS)
    - words("police open series games war service services office board force company limited")
) | words("state tech center centre house palace tower united day times post news act")

# Names made of ordinary words alone, which a headline in Title Case would otherwise hide.
_PLAIN_NAMES = """White House,Wall Street,Downing Street,Supreme Court,High Court,Capitol Hill
World Cup,World Series,Super Bowl,World War,Cold War,Civil War,Premier League,Champions League
Major League,Grand Prix,Grand Slam,US Open,Golden Globes,Academy Awards,Black Friday,Cyber Monday
Veterans Day,Memorial Day,Labor Day,Independence Day,New Year,United States,United Kingdom
United Nations,European Union,World Bank,World Health Organization,World Trade,Red Cross
Federal Reserve,Federal Trade Commission,State Department,Justice Department,Home Office
Foreign Office,Secret Service,National Guard,Coast Guard,Air Force,Border Patrol,Social Security
Islamic State,Middle East,West Bank,Salt Lake,Long Island,Long Beach,Green Bay,Bay Area,Twin Cities
Silicon Valley,Times Square,Central Park,Grand Canyon,National Park,Golden State,Big Ten
General Motors,General Electric,Best Buy,Home Depot,Whole Foods,Burger King,Star Wars,Star Trek
Game of Thrones,Fox News,High School,City Council,City Hall"""
PLAIN_NAMES = _PLAIN_NAMES.replace("\n", ",").split(",")
