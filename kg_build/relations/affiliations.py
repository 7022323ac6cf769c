"""A guard for work and membership: is the person inside the organization, or only dealing with it?

"Norvik engineer" is an employee, and "Norvik critic" is not. The model knows this most of the time.
These checks hold when it does not, because the error can be an accusation.
"""

import re

from spacy.tokens import Span, Token

from kg_build.mentions.english import POSSESSIVES, ROLES, ROYAL_TITLES
from kg_build.mentions.labels import ORGANIZATION, PERSON
from kg_build.relations.assertion import is_asserted
from kg_build.relations.candidates import Candidate
from kg_build.relations.names import Names
from newsdata.text import words

AFFILIATIONS = ("WORKS_FOR", "MEMBER_OF", "LEADS", "FOUNDED", "HOLDS")
FROM_A_PLACE = ("CITIZEN_OF", "LIVES_IN")
# The model must be this sure where the noun is no known job, or the group is armed or criminal.
HIGH_THRESHOLD = 0.8


def _any_of(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b({pattern})\b", re.IGNORECASE | re.VERBOSE)


# No relation follows from these nouns.
OUTSIDERS = words(
    """critic opponent foe enemy rival victim survivor hostage captive prisoner detainee target
    whistleblower informant informer infiltrator accuser plaintiff witness watcher hunter buster
    sceptic skeptic biographer fan supporter sympathiser sympathizer customer client user passenger
    patient visitor guest gambler creditor shareholder investor donor protester mediator"""
)
# Beside an organization's name, one of these makes it the subject of the job: "Norvik inquiry
# chairman", "commander in the war with Norvik".
DEALING_WITH = OUTSIDERS | words(
    """trial case inquiry probe investigation crash disaster scandal protest opposition boycott
    watchdog task taskforce sanction monitoring war battle fight dispute talk negotiation lawsuit
    attack bombing hunt search crackdown"""
) - {"customer", "client", "investor", "user", "passenger"}  # fmt: skip
DEALING_VERBS = words(
    """sue investigate prosecute probe criticise criticize attack fight oppose accuse blame condemn
    meet visit lobby study research track hunt monitor infiltrate expose flee escape kidnap shoot
    defend beat defeat face"""
)
OPPOSING = words("against into about over versus toward towards")
# With one of these in the clause, a person is with a group and not of it.
NOT_BELONGING = words("hostage prisoner captive captivity undercover informer informant embedded")

LEADERS = words(
    """president chairman chairwoman chairperson chair chief ceo boss head leader chancellor
    governor commander director-general secretary-general supremo"""
)
COMPANY_HEADS = words("executive ceo boss director manager coach editor chairman")
DEPUTIES = words("vice deputy assistant associate")
# Whoever heads one of these heads the organization or the country.
WHOLES = words("board state government company group party")
JOURNALISTS = words("correspondent reporter journalist columnist writer commentator photographer")
RESEARCHERS = words("analyst researcher scholar expert specialist historian consultant student")
LAW_OFFICERS = words(
    "attorney lawyer counsel solicitor barrister prosecutor judge investigator inspector detective"
)
ACTIVISTS = words("activist campaigner")
ENVOYS = words("envoy ambassador negotiator")
JOBS = (ROLES | LEADERS | JOURNALISTS | RESEARCHERS | LAW_OFFICERS | ACTIVISTS | ENVOYS) | words(
    """member employee worker official aide adviser advisor assistant engineer lecturer teacher
    dean principal producer designer developer architect trader broker banker candidate peer msp mep
    backbencher politician frontman guitarist bassist drummer vocalist forward centre wing half back
    prop lock hooker flanker international cfo cto coo vp co-founder cofounder partner trustee
    administrator publisher anchor pilot supervisor superintendent treasurer curator fellow
    coordinator organiser organizer headmaster headteacher sheriff"""
)

_PUBLIC_BODY = r"""department|ministry|agency|office|bureau|commission|council|authority|board|yard
    |committee|service|administration|police|court|tribunal|nations|government|un|u\.n|eu|fbi"""
_ACADEMIC = r"""universit\w+|college|school|academy|institut\w+|cent(er|re)|laborator\w+|labs?
    |museum|observatory|hospital|clinic|foundation|society|research|harvard|yale|stanford|oxford
    |cambridge|princeton|mit|nasa"""
_FINANCIAL = r"""bank|securities|capital|partners|associates|consult\w+|invest\w+|asset|markets?
    |research|ratings|insight|analytics|gartner|forrester|idc|ovum|jupiter|barclays|hsbc|ubs|citi\w*
    |equit\w+|abn|ing|nielsen|goldman|morgan|jpmorgan|merrill|nomura|suisse|fitch|moody"""
_MEDIA = r"""news\w*|times|post|journal|herald|tribune|gazette|guardian|telegraph|observer|mail
    |evening|independent|mirror|express|chronicle|daily|weekly|magazine|press|radio|television|tv
    |channel|sports?|bbc|cnn|abc|cbs|nbc|itv|itn|npr|espn|sky|reuters|bloomberg|ap|afp|jazeera
    |tass|interfax|xinhua|agency"""
# Before these nouns, a name is as often the person's subject as their employer: "Norvik analyst".
# It is the employer only if it is the name of a body that employs such people.
EMPLOYED_BY = (
    (JOURNALISTS, _any_of(_MEDIA)),
    (RESEARCHERS, _any_of(f"{_ACADEMIC}|{_FINANCIAL}|{_PUBLIC_BODY}|{_MEDIA}")),
    (LAW_OFFICERS, _any_of(_PUBLIC_BODY)),
    (ACTIVISTS, _any_of(r"party|labou?r|union|greenpeace|amnesty|oxfam|friends|campaign")),
)
# These prepositions name an employer, except that "a lawyer for Norvik" has it as a client and "a
# negotiator with Norvik" sits across the table.
AT_AN_EMPLOYER = {
    "at": frozenset[str](),
    "from": frozenset[str](),
    "for": LAW_OFFICERS | ACTIVISTS,
    "with": ENVOYS,
}

# An armed or criminal group, by its name or by what the article calls it.
ARMED_NAME = _any_of(
    r"""hamas|h[ei]zb[ou]ll?ah|tal[ie]ban|qa[e']?i?da|ira|inla|uvf|uda|eta|farc|eln|pkk|isis|isil
    |daesh|islamic\ state|boko\ haram|shabaa?b|houthis?|wagner|mafia|cosa\ nostra|camorra
    |ndrangheta|yakuza|triads?|klan|kkk|hell'?s\ angels|bandidos|ms-13|crips|bloods|proud\ boys
    |nazis?|gestapo|khmer\ rouge|shining\ path|tamil\ tigers|jihad|mujah[ei]d[ei]+n|lashkar|jemaah
    |martyrs|brigades|cartel|gang|mob|militia|crime\ family|(liberation|resistance)\ (army|front)"""
)
_ARMED = r"""(terror|terrorist|militant|extremist|jihadist|islamist|paramilitary|guerrilla|insurgent
    |armed|rebel|separatist|supremacist|nazi|criminal|crime|outlawed|banned|proscribed|hacking)
    \ (group|organi[sz]ation|network|movement|faction|cell|ring|syndicate|family)
    |terrorists|militants|gunmen|insurgents|guerrillas|rebels|gang|cartel|militia|cult|sect"""
# "The rebel group Norvik", "Norvik gunmen", "Norvik, a banned group"
ARMED_BEFORE = re.compile(rf"\b({_ARMED}),?(\ the|\ known\ as)?\ $", re.IGNORECASE | re.VERBOSE)
ARMED_AFTER = re.compile(
    rf"((,|\ is)\ (an?|the)(\ [\w-]+){{0,2}})?\ ({_ARMED})\b", re.IGNORECASE | re.VERBOSE
)
# Only these words put a person in such a group.
INSIDERS = (LEADERS - {"governor"}) | words(
    "member founder co-founder spokesman spokeswoman spokesperson official fighter militant"
)
BELONGING = words("join lead head command found belong")
BEING = words("be become remain elect name appoint serve")
# In "the killer of Quill, a member of Norvik", either of the two may be the member.
OTHER_PEOPLE = words(
    """killer murderer assassin kidnapper attacker gunman man woman friend brother sister cousin
    uncle aunt nephew niece son daughter father mother wife husband widow"""
)


def is_inside(candidate: Candidate, names: Names) -> bool:
    """False if the words that join a person to an organization or a place could mean less."""
    relation, (_, target, verb, noun) = candidate.relation, candidate.wording
    body = candidate.of if relation == "HOLDS" else candidate.object
    if relation in ("SUBSIDIARY_OF", "OWNS") and verb is None and singular(noun) in {"", *JOBS}:
        # "The FBI's Norvik chief": a bare possessive does not make an armed group anyone's unit.
        return not any(
            ARMED_NAME.search(name.text) for name in (candidate.subject, candidate.object)
        )
    if candidate.subject.kind != PERSON or body is None:
        return True
    if _may_mean_another(candidate, names):
        return False
    job, link = singular(noun), _link(target, names)
    if relation in FROM_A_PLACE:
        # "Moscow critic" and "China correspondent", but not "Russian critic".
        covers = job in OUTSIDERS | JOURNALISTS | RESEARCHERS - {"student", "writer"}
        return not (covers and not link and names.type_of(body) == "loc")
    if relation == "EDUCATED_AT":
        return not _is_armed(candidate, names)
    if relation not in AFFILIATIONS:
        return True
    # The model sometimes takes a stray word beside a title for an office.
    title = set(re.findall(r"\w+", (candidate.office or "").lower()))
    if relation == "HOLDS" and title.isdisjoint(JOBS | ROYAL_TITLES):
        return False
    # A firm's "UK chief executive" does not lead the country.
    if job in COMPANY_HEADS and names.type_of(body) in ("loc", "nat"):
        return False
    if job in OUTSIDERS or link in OPPOSING or _is_dealt_with(target, noun, names):
        return False
    if verb is not None and _has_another_sense(verb, target, candidate.role):
        return False
    if noun is not None and _may_describe_another(candidate.wording.subject, noun):
        return False
    if _is_armed(candidate, names):
        sure = candidate.confidence >= HIGH_THRESHOLD and relation != "HOLDS"
        return sure and _is_plainly_inside(candidate, names)
    if link in AT_AN_EMPLOYER and job in JOBS - AT_AN_EMPLOYER[link]:
        return True
    for professions, employers in EMPLOYED_BY:
        if job in professions and link != "'s" and body.kind != PERSON:
            return link != "on" and bool(employers.search(body.text))
    if job in ENVOYS and link in ("with", "to"):
        return False
    if not job or job in JOBS:
        return True
    return candidate.confidence >= HIGH_THRESHOLD and (verb is not None or bool(candidate.role))


def with_exact_rank(candidate: Candidate) -> Candidate:
    """Turn LEADS into WORKS_FOR for a deputy, the head of a part, or one leader of many."""
    _, target, _, noun = candidate.wording
    if candidate.relation != "LEADS" or noun is None:
        return candidate
    before = {token.lower_ for token in noun.lefts} | set((candidate.role or "").lower().split())
    # "A Norvik leader", "Norvik commander Quill"
    one_of_many = singular(noun) in ("leader", "commander") and (
        (before & {"a", "an"} and not candidate.former)
        or (noun.lower_ == "commander" and target.end <= noun.i)
    )
    # "Norvik's head of sales", "the head of Norvik's mining division"
    objects = [t for of in noun.rights if of.lower_ == "of" for t in of.rights if t.dep_ == "pobj"]
    of_a_part = any(
        t.pos_ == "NOUN" and t not in target and t.lower_ not in WHOLES for t in objects
    )
    of_a_part = of_a_part and (target.end <= noun.i or target.root.dep_ == "poss")
    if one_of_many or of_a_part:
        return candidate._replace(relation="WORKS_FOR", office=None)
    if before & DEPUTIES and " and " not in (candidate.role or ""):
        return candidate._replace(relation="WORKS_FOR")
    return candidate


def singular(noun: Token | None) -> str:
    """A noun in lower case. Taggers leave a capitalised plural as it stands."""
    if noun is None:
        return ""
    word = noun.lower_.rstrip(".").removeprefix("ex-")
    if noun.tag_ == "NNS":
        return noun.lemma_.lower()
    return word.removesuffix("s") if noun.tag_ == "NNPS" else word


def _phrase_start(target: Span) -> int:
    """The first token of "the German carmaker Norvik"."""
    doc, start = target.doc, target.start
    while start > 0 and doc[start - 1].tag_.startswith(("DT", "JJ", "NN", "HYPH")):
        start -= 1
    return start


def _link(target: Span, names: Names) -> str:
    """What joins the organization to the job: a preposition, "'s", or "" in "Norvik engineer"."""
    if names.word(target.end) in POSSESSIVES or target[0].tag_ == "PRP$":
        return "'s"
    start = _phrase_start(target)
    qualifies = any(token.pos_ == "NOUN" for token in target.doc[target.end : target.end + 1])
    is_preposition = start > 0 and target.doc[start - 1].pos_ == "ADP"
    return names.word(start - 1) if is_preposition and not qualifies else ""


def _nouns_after(target: Span, names: Names) -> list[Token]:
    """The rest of the compound that a name opens: "task force" in "the Norvik task force"."""
    doc, end = target.doc, target.end
    while end < len(doc) and not names.at(end):
        # Taggers take a rare noun for any part of speech.
        if not (doc[end].tag_.startswith(("NN", "JJ")) or doc[end].lower_ in OUTSIDERS | JOBS):
            break
        end += 1
    return list(doc[target.end : end])


def _is_dealt_with(target: Span, noun: Token | None, names: Names) -> bool:
    """As in "the Norvik inquiry", "the war with Norvik" and "the UN's Norvik envoy"."""
    doc, start = target.doc, _phrase_start(target)
    after = _nouns_after(target, names)
    around = list(after)
    if start > 1 and doc[start - 1].pos_ == "ADP":
        around.append(doc[start - 2])
    if any(singular(token) in DEALING_WITH for token in around):
        return True
    if noun is None or noun.i < target.end:
        return False
    # In "Norvik's record and party leader Quill", the possessive ends at "record".
    between = [singular(token) for token in doc[target.end : noun.i]]
    if "and" in between[1:] and between[0] in POSSESSIVES:
        return between[between.index("and") - 1] not in JOBS
    if target.start < 2 or names.word(target.start - 1) not in POSSESSIVES or noun not in after:
        return False
    owner = names.at(target.start - 2)
    return owner.kind == ORGANIZATION if owner else doc[target.start - 2].pos_ == "PROPN"


def _may_mean_another(candidate: Candidate, names: Names) -> bool:
    """As in "Quill said as chairman he failed" and "Quill called him a giant. He led Norvik"."""
    name, person = candidate.subject, candidate.wording.subject
    if person.start == name.start:
        return names.word(name.end) in ("said", "says") and names.word(name.end + 1) == "as"
    sentence = names.sentence(name.start)
    if person.start < sentence.end or person.root.pos_ != "PRON":
        return False
    verb = names.root(name).head
    return verb.i >= name.end and names.word(verb.i + 1) in ("him", "her")


def _may_describe_another(person: Span, noun: Token) -> bool:
    root = person.root
    apposed = noun.i > root.i and any(child.lower_ in ("a", "an") for child in noun.lefts)
    is_object = root.dep_ in ("pobj", "dobj")
    return apposed and is_object and any(t.lower_ in OTHER_PEOPLE for t in root.ancestors)


def _has_another_sense(verb: Token, target: Span, post: str | None) -> bool:
    """As in "joined Norvik in calling for", "led Norvik to believe", "left Norvik angry"."""
    doc = verb.doc
    if verb.lemma_ in DEALING_VERBS and not post:
        return True
    if any(token.lower_ in NOT_BELONGING for token in doc[verb.i : verb.right_edge.i + 1]):
        return True
    following = doc[target.end : target.end + 2]
    if target.start < verb.i or len(following) < 2:
        return False
    first, second = following
    if verb.lemma_ == "join":
        return first.lower_ == "in" and second.tag_ == "VBG"
    if verb.lemma_ == "lead":
        return first.lower_ == "to" and second.tag_ == "VB"
    if verb.lemma_ == "leave":
        return first.lower_ in ("with", "without", "no") or first.tag_ in ("JJ", "VBG", "VBN")
    return False


def _is_armed(candidate: Candidate, names: Names) -> bool:
    body = candidate.of or candidate.object
    if body.kind == PERSON:
        return False
    if ARMED_NAME.search(body.text):
        return True
    mentions = re.finditer(re.escape(body.text), names.text) if body.kind == ORGANIZATION else ()
    return any(
        ARMED_BEFORE.search(names.text, max(one.start() - 40, 0), one.start())
        or ARMED_AFTER.match(names.text, one.end())
        for one in mentions
    )


def _is_plainly_inside(candidate: Candidate, names: Names) -> bool:
    """True only of "Norvik leader", "a member of Norvik" and "joined Norvik", with nothing more."""
    _, target, verb, noun = candidate.wording
    if verb is not None and not is_asserted(verb):
        return False
    after = _nouns_after(target, names)
    if noun is not None:
        link = _link(target, names)
        if verb is not None and verb.lemma_ not in BEING:
            return False
        owned = not after and (link in ("'s", "of") or (link == "for" and "spokes" in noun.lower_))
        beside = link == "'s" or _phrase_start(target) == noun.i + 2
        titled = after[:1] == [noun] or (after[1:2] == [noun] and after[0].pos_ == "ADJ")
        return singular(noun) in INSIDERS and (titled or (owned and beside))
    if verb is None or after or verb.lemma_ not in BELONGING:
        return False
    # "Led Norvik into a trap" says something else.
    follows = target.start < verb.i or _phrase_start(target) <= verb.i + 2
    ending = names.word(target.end)
    return follows and (not ending.isalpha() or ending in ("in", "and", "since", "from", "was"))
