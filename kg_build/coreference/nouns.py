"""The English words that refer back to a name, and what each can stand for."""

import re

from spacy.tokens import Token

from kg_build.mentions import english
from newsdata.text import words

MALE, FEMALE = "male", "female"
GENDER_OF_PRONOUN = dict.fromkeys(words("he him his"), MALE) | dict.fromkeys(("she", "her"), FEMALE)
NEUTER, PLURAL = words("it its"), words("they them their")
SPEAKER = words("i me my")
FIRST_PERSON = SPEAKER | words("we us our")
PRONOUNS = frozenset(GENDER_OF_PRONOUN) | NEUTER | PLURAL | FIRST_PERSON

GENDER_OF_TITLE = dict.fromkeys(english.MALE_TITLES, MALE)
GENDER_OF_TITLE |= dict.fromkeys(english.FEMALE_TITLES, FEMALE)
_MALE = words(
    "man boy father son brother husband uncle boyfriend widower spokesman businessman congressman"
)
_FEMALE = words(
    """woman girl mother daughter sister wife aunt girlfriend widow actress spokeswoman chairwoman
    businesswoman congresswoman"""
)
GENDER_OF_NOUN = GENDER_OF_TITLE | dict.fromkeys(_MALE, MALE) | dict.fromkeys(_FEMALE, FEMALE)

# A writer uses one of these for the person in hand, without saying first that it fits them.
PLAYING = english.PLAYERS | words("player forward centre half back lock youngster teenager")
CALLINGS = PLAYING | words(
    """actor actress singer star rapper musician artist author writer novelist comedian presenter
    filmmaker entertainer songwriter guitarist drummer performer champion medallist athlete runner
    sprinter hurdler jumper seed international veteran billionaire millionaire tycoon mogul magnate
    businessman businesswoman entrepreneur legend icon winner holder old one two three"""
)
# The noun of "the 24-year-old".
AGE = "old"
_AGE = re.compile(r"\b[Tt]he \d+-year-old$")
# One post has several names.
SYNONYMS = dict.fromkeys(("manager", "coach"), "boss") | {"tory": "conservative"}
# Any other person. "The judge" is a named person only if the article has called them that.
PEOPLE = (CALLINGS | english.ROLES | frozenset(GENDER_OF_NOUN) | words(
    """official source aide adviser advisor witness victim suspect defendant driver doctor nurse
    teacher student pupil child worker employee resident neighbour neighbor expert insider voter
    supporter fan user critic owner member person someone somebody referee umpire magistrate coroner
    solicitor barrister counsel soldier pilot diplomat politician nominee rival opponent partner
    producer organiser organizer protester passenger customer consultant trader dealer investor
    shareholder peer envoy anchor moderator surrogate democrat republican head chair"""
)) - words("one two three back half")  # fmt: skip
_PERSON_ENDING = re.compile(r".{3,}(?<!hu)(man|person|[^ls]ist|alist|ician)$")
# With one of these a post is another post: the deputy leader is not the leader.
OTHER_POST = words("deputy vice shadow assistant junior former ex")
# These say nothing of which one is meant.
VAGUE = words("the a an new current own 's ’s - of for")

COMPANY, TEAM, PARTY, BAND, BODY = "company", "team", "party", "band", "body"
COUNTRY, TOWN, WORK, PRODUCT, EVENT = "country", "town", "work", "product", "event"
_KINDS = {
    COMPANY: """company firm business giant maker carmaker automaker manufacturer retailer airline
        carrier lender insurer operator conglomerate chain producer supplier brewer drugmaker
        chipmaker provider publisher broadcaster startup corporation utility miner bank studio""",
    TEAM: "club team side champion",
    PARTY: "party",
    BAND: "band trio duo quartet",
    BODY: """agency regulator watchdog commission committee council court ministry department union
        charity university institute association federation authority body board newspaper paper
        magazine tank organisation organization office""",
    COUNTRY: "country nation kingdom",
    TOWN: "city town village",
    WORK: """film movie book novel album song single track show series programme drama comedy
        musical play sequel documentary thriller biopic sitcom""",
    PRODUCT: "device console gadget handheld game drug software browser aircraft plane virus worm",
    EVENT: "tournament festival competition championship prize award ceremony",
}
KIND_OF_NOUN = {noun: kind for kind, nouns in _KINDS.items() for noun in words(nouns)}
AFTER_OWN_NAME = words("company firm group corporation club party newspaper magazine agency band")
SPOKESMEN = words("spokesman spokeswoman spokesperson")
# What else may be a speaker, and is no person.
OTHER_SOURCES = words(
    """statement report study survey poll document letter email memo note message post tweet article
    editorial website site filing complaint lawsuit indictment ruling judgment government campaign
    administration police group inquiry review research analysis sign ad advert release"""
)
# "The group" may be a company, a band or a pressure group.
ANY_ORGANIZATION = words("group organisation organization")
# One of these is a named thing only if the article has called it that, or its name has the word.
NEEDS_EVIDENCE = (words(_KINDS[BODY]) - ANY_ORGANIZATION) | words(
    """bank studio business producer supplier provider publisher operator side champion play game
    software single track drug aircraft plane award ceremony"""
)
# As a bare object, one of these is seldom a reference: "at the centre of the row".
AMBIGUOUS = words("centre half back lock forward one two three competition show side body play")
# Words in a name that tell its kind.
KIND_IN_NAME = (
    dict.fromkeys(words(_KINDS[BODY]), BODY)
    | dict.fromkeys(
        words("house senate congress parliament police army treasury reserve fund"), BODY
    )
    | dict.fromkeys(words("commons lords bureau administration exchange government"), BODY)
    | dict.fromkeys(english.LEGAL_FORMS, COMPANY)
    | dict.fromkeys(
        english.PARTIES | words("party labour tories democrats conservatives dems"), PARTY
    )
    | dict.fromkeys(words("republicans gop"), PARTY)
)
# After "it", these verbs seldom have a named subject: "it seems", "it was a surprise".
IMPERSONAL = words(
    """be seem appear emerge look take mean happen come follow remain become turn sound feel matter
    help depend make show go get work"""
)


def noun_of(token: Token) -> str:
    return token.lower_.rstrip(".")


def is_age(token: Token) -> bool:
    """Whether a token ends "the 24-year-old". Parsers often take that for an adjective."""
    if token.lower_ != AGE:
        return False
    after = token.doc[token.i + 1 : token.i + 2]
    phrase = token.doc[max(token.i - 5, 0) : token.i + 1].text
    return bool(_AGE.search(phrase)) and all(word.pos_ in ("VERB", "AUX", "ADV") for word in after)


def may_be_newcomer(token: Token) -> bool:
    """Whether an unlisted noun may bring in a person, by its form: "a whistleblower"."""
    indefinite = token.left_edge.lower_ in ("a", "an", "one", "another")
    return indefinite and token.lower_.endswith(("er", "or", "ant", "ian", "ee", "ive"))


def is_person_noun(token: Token) -> bool:
    noun = noun_of(token)
    return noun in PEOPLE or bool(_PERSON_ENDING.match(noun))
