"""Resolving definite descriptions, such as "the striker" and "the firm"."""

from spacy.tokens import Token

from kg_build.coreference import nouns
from kg_build.coreference.discourse import ELSEWHERE, OBJECTS, Discourse, Fits
from kg_build.coreference.nouns import noun_of
from kg_build.coreference.referents import (
    ORGANIZATIONS,
    PERSON,
    THING,
    THINGS,
    Description,
    Referent,
    description_of,
)
from kg_build.mentions.english import SUBJECTS
from kg_build.quotes.cues import gives_view

DECAY = 0.7
# The salience that the subject of an article's opening keeps to its end.
TOPIC = 0.6
# A description is more likely to be of someone who has been given it before.
DESCRIBED_BONUS = 3.0
# The headline and the first sentences.
OPENING = 3
# A team's manager is older than this, so "the 24-year-old" is one of the players.
YOUNGEST_MANAGER = 38
_NEW_ONE = ("other", "rival", "first", "second", "next", "only")


def described(token: Token, discourse: Discourse) -> Referent | None:
    """The referent of the description that a token heads."""
    if not is_definite(token) or token.tag_ == "NNS" or _is_restricted(token):
        return None
    description = _description(token, discourse)
    noun = description.noun
    if noun in nouns.AMBIGUOUS and token.dep_ in OBJECTS and not description.modifiers:
        return None
    # "The Norvik company" has its name.
    named = discourse.named.get(token.i - 1)
    if named and named.type in ORGANIZATIONS and noun in nouns.AFTER_OWN_NAME:
        return named
    # So has "the city of Oslo".
    if (
        nouns.KIND_OF_NOUN.get(noun) == nouns.TOWN
        and token.doc[token.i + 1 : token.i + 2].text == "of"
    ):
        return discourse.named.get(token.i + 2)
    is_person = nouns.is_person_noun(token) or (
        noun in nouns.CALLINGS and bool(description.modifiers)
    )
    known = [
        referent
        for referent in discourse.everyone
        if (referent.type == PERSON) == is_person and _is_described(referent, description)
    ]
    if not _is_epithet(description) if is_person else noun in nouns.NEEDS_EVIDENCE:
        return _known_as(known, token, discourse)
    if not is_person and noun not in nouns.KIND_OF_NOUN and noun not in nouns.ANY_ORGANIZATION:
        return None
    fits = _fits_epithet(description) if is_person else _fits_kind(description)
    found = _most_salient(fits, known, token, discourse)
    # A speaker does not share the writer's habit of varying the words for one person.
    is_guess = is_person and found not in known
    if found and is_guess and (discourse.is_quoted(token) or _has_other_work(found, description)):
        return None
    if found:
        found.descriptions.add(description)
    return found


def by_nationality(token: Token, discourse: Discourse) -> Referent:
    """The person who is "the Swede" or "the Dutchman"."""
    found = _most_salient(lambda referent: referent.type == PERSON, [], token, discourse)
    # As an object it is often an opponent, so it only keeps "he" from being taken for another.
    is_subject = token.dep_ in SUBJECTS or token.i in discourse.speakers
    return found if found and is_subject else Referent(PERSON)


def unnamed(token: Token, discourse: Discourse) -> Referent:
    """A new referent for a noun that stands for no name."""
    if token.tag_ in ("NNS", "NNPS") or token.conjuncts:
        return Referent(THINGS)
    noun = noun_of(token)
    is_body = noun in nouns.KIND_OF_NOUN or noun in nouns.OTHER_SOURCES
    speaks = token.i in discourse.speakers or gives_view(token)
    is_person = nouns.is_person_noun(token) or (
        not is_body and (speaks or nouns.may_be_newcomer(token))
    )
    referent = Referent(PERSON if is_person else THING, gender=nouns.GENDER_OF_NOUN.get(noun))
    if is_person or is_body:
        referent.descriptions.add(description_of(token))
    if noun in nouns.SPOKESMEN or noun == "statement":
        referent.represents = _represented(token, discourse)
    return referent


def is_definite(noun: Token) -> bool:
    """True of "the firm" and "the firm's chairman". False of "a firm" and "her firm"."""
    before = noun.doc[max(noun.i - 1, 0)]
    return "the" in (noun.left_edge.lower_, before.lower_) or nouns.is_age(noun)


def _is_restricted(noun: Token) -> bool:
    """As in "the firm that bought it", which brings in a new one."""
    clause = any(c.dep_ in ("relcl", "acl") and noun.nbor().text != "," for c in noun.rights)
    return clause or any(child.lower_ in _NEW_ONE for child in noun.lefts)


def _description(noun: Token, discourse: Discourse) -> Description:
    """With the firm's name in place of "firm", in "the firm's chairman"."""
    description = description_of(noun)
    for owner in noun.lefts:
        referent = discourse.referents.get(owner.i)
        if referent and referent.names and owner.i not in discourse.named:
            words = description.modifiers - {noun_of(word) for word in owner.subtree}
            return description._replace(modifiers=words | {noun_of(referent.names[0][0])})
    return description


def _known_as(known: list[Referent], token: Token, discourse: Discourse) -> Referent | None:
    """For a post or a public body: one of those that the article has described so."""
    read = [referent for referent in known if referent.mentions]
    if len(read) > 1:
        return _most_salient(read.__contains__, [], token, discourse)
    if read:
        return read[0]
    # An opening sentence often has the description, and the next one has the name.
    following = discourse.speech.sentences[discourse.number : discourse.number + 2][-1]
    soon = [one for one in known if one.type == PERSON and one.names[0].start < following.end]
    return soon[0] if len(soon) == 1 and discourse.number < OPENING else None


def _most_salient(
    fits: Fits, known: list[Referent], token: Token, discourse: Discourse
) -> Referent | None:
    subject = discourse.own_subject(token) if token.dep_ in OBJECTS else None

    def salience(referent: Referent) -> float:
        first = referent.mentions[0]
        topic = TOPIC * first.weight if first.sentence <= 1 and len(referent.mentions) > 1 else 0
        bonus = DESCRIBED_BONUS if referent in known else 1
        return (discourse.salience(referent, token, DECAY) + topic) * bonus

    found = discourse.most_salient(lambda one: one is not subject and fits(one), salience)
    # A company may name itself in its own statement, but so may its critic.
    return None if found in discourse.named_in_own_quote(token) and not known else found


def _represented(noun: Token, discourse: Discourse) -> Referent | None:
    """The organization of a spokesman, or the author of a statement.

    A person's spokesman gives none, as the words are not that person's.
    """
    is_statement = noun.lower_ == "statement"
    owners = [child for child in noun.lefts if child.dep_ in ("compound", "nmod", "poss")]
    for word in noun.rights:
        if word.lower_ in (("from", "by") if is_statement else ("for", "from", "at", "of")):
            owners += [child for child in word.rights if child.dep_ == "pobj"]
    if not owners or owners[-1].conjuncts or "former" in description_of(noun).modifiers:
        return None
    owner = discourse.referents.get(owners[-1].i) or described(owners[-1], discourse)
    speaks = owner and (owner.type in ORGANIZATIONS or (is_statement and owner.type == PERSON))
    return owner if speaks else None


def _is_described(referent: Referent, description: Description) -> bool:
    """Whether the article has given a referent this description, or a fuller one."""
    noun, modifiers = description
    if referent.type != PERSON and noun in referent.name_words:
        return modifiers <= referent.name_words
    own = [one.modifiers for one in referent.descriptions if one.noun == noun]
    # The shadow minister is never "the minister", even if one mention leaves the word out.
    other_post = nouns.OTHER_POST & frozenset().union(*own)
    return other_post == modifiers & nouns.OTHER_POST and any(
        _has_words(known, modifiers) for known in own
    )


def _has_words(known: frozenset[str], wanted: frozenset[str]) -> bool:
    """A word may be shortened: "Lib Dem" and "Liberal Democrat"."""
    return all(
        word in known
        or any(
            min(len(word), len(other)) > 2 and (word.startswith(other) or other.startswith(word))
            for other in known
        )
        for word in wanted
    )


def _is_epithet(description: Description) -> bool:
    """Whether a writer may use it for the person in hand, without having said that it fits."""
    noun, modifiers = description
    return noun in nouns.CALLINGS or not modifiers.isdisjoint(("former", "ex", nouns.AGE))


def _fits_epithet(description: Description) -> Fits:
    gender, age = nouns.GENDER_OF_NOUN.get(description.noun), _age(description)

    def fits(referent: Referent) -> bool:
        if referent.type != PERSON or (gender and referent.gender not in (None, gender)):
            return False
        ages = set(filter(None, map(_age, referent.descriptions)))
        if age and ages:
            return age in ages
        plays = description.noun in nouns.PLAYING or (age is not None and age < YOUNGEST_MANAGER)
        return not (plays and any(one.noun == "boss" for one in referent.descriptions))

    return fits


def _has_other_work(person: Referent, description: Description) -> bool:
    """Whether someone's job makes a calling unlikely: a lawyer is not "the singer"."""
    own = {one.noun for one in person.descriptions} - {nouns.AGE}
    is_calling = description.noun in nouns.CALLINGS - {nouns.AGE}
    return is_calling and own.isdisjoint(nouns.CALLINGS) and not own.isdisjoint(nouns.PEOPLE)


def _age(description: Description) -> int | None:
    noun, modifiers = description
    numbers = [int(word) for word in modifiers if word.isdecimal() and len(word) < 4]
    return min(numbers) if numbers and nouns.AGE in (noun, *modifiers) else None


def _fits_kind(description: Description) -> Fits:
    """For a noun such as "firm", "club" or "film"."""
    noun = description.noun
    wanted = nouns.KIND_OF_NOUN.get(noun)

    def fits(referent: Referent) -> bool:
        if not referent.names:
            own = (nouns.KIND_OF_NOUN.get(one.noun, one.noun) for one in referent.descriptions)
            return referent.type != PERSON and any(kind in (wanted, noun) for kind in own)
        if referent.type in (PERSON, "nat", "grp"):
            return False
        if noun in nouns.ANY_ORGANIZATION:
            return referent.type == "org"
        kinds = referent.kinds()
        if kinds or referent.type != "org" or wanted not in (nouns.COMPANY, nouns.BAND):
            return wanted in kinds
        # An organization of no known kind must have been a subject. "Told Reuters" is not enough.
        return any(mention.weight > ELSEWHERE for mention in referent.mentions)

    return fits
