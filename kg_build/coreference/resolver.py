"""Resolving references by salience, after Lappin and Leass (1994).

Each mention makes its referent salient, a subject most of all, and that fades with each sentence.
A reference is resolved only if one referent that fits it is far more salient than the others.
"""

from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import accumulate

from spacy.tokens import Doc, Span, Token

from kg_build.coreference import nouns
from kg_build.coreference.nouns import noun_of
from kg_build.coreference.referents import (
    ORGANIZATIONS,
    PERSON,
    THING,
    THINGS,
    Description,
    Mention,
    Referent,
    described_name,
    description_of,
    named_referents,
)
from kg_build.mentions.english import SUBJECTS
from kg_build.model import labels
from kg_build.model.predictions import Node
from kg_build.quotes.cues import RELATIVE_PRONOUNS, speaker_of
from kg_build.quotes.speech import Speech
from newsdata.text import words

# The weight of a mention, by its place in the sentence.
MAIN_SUBJECT, OTHER_SUBJECT, IN_SUBJECT, ELSEWHERE = 1.0, 0.55, 0.4, 0.25
# What is left of it after each sentence, for a pronoun and for a description.
PRONOUN_DECAY, DESCRIPTION_DECAY = 0.35, 0.7
# The share that a referent's other mentions add to its best one.
REPETITION = 0.25
# The best referent must be this many times as salient as the next, and at least this salient.
MARGIN, LEAST_SALIENCE = 1.7, 0.025
# "He said" is usually the last speaker, and "his" the subject of its own clause.
SPEAKER_BONUS, OWN_SUBJECT_BONUS = 2.5, 4.0
# For a description: the salience of an article's main subject, wherever it was last mentioned.
TOPIC = 0.6
# Only this many sentences, and this many of a referent's mentions, are looked back over.
REACH = 6

SPEAKING_FOR = words("spokesman spokeswoman spokesperson statement")
_OBJECTS = ("dobj", "dative", "pobj")


class Coreference:
    """Resolves the references of one parsed English Doc."""

    def __init__(self, doc: Doc) -> None:
        self.doc = doc
        self.speech = Speech(doc)
        self._named = named_referents(doc)
        self._referents = dict(self._named)
        self._everyone = list(dict.fromkeys(self._named.values()))
        self._same = {
            self._root(node).i: self._root(other).i
            for one in doc._.predictions
            for node, other in one.same.items()
            if node.type == labels.REFERENCE
        }
        self._speakers = {one.speaker for one in self.speech.attributions}
        # A long quotation does not make its speaker fade, so only the writer's sentences count.
        self._clock = list(accumulate(bool(one.narration) for one in self.speech.sentences))
        self._mentioned: list[list[Referent]] = []
        self._read()

    @staticmethod
    @lru_cache(1)
    def of(doc: Doc) -> "Coreference":
        """The one that a pipeline's components share. Call it after the last change to `ents`."""
        return Coreference(doc)

    def name_of(self, node: Node) -> Span | None:
        """The name in `doc.ents` that a span is or stands for. None where that is unsure."""
        if node.type in labels.NAMES:
            return _nearest_name(self._named.get(node.start), node.start)
        return self.name_at(self._root(node).i)

    def name_at(self, index: int) -> Span | None:
        """As `name_of`, for the phrase that a token heads. "The Swede" then stands for a person."""
        return _nearest_name(self._referents.get(index), index)

    def represented_at(self, index: int) -> Span | None:
        """Norvik, for "a Norvik spokesman", "a statement from Norvik" or a "she" who is either."""
        referent = self._referents.get(index)
        return _nearest_name(referent and referent.represents, index)

    def sentences_back(self, node: Node, name: Span) -> int:
        """How many sentences before a reference its name is. 0 in the same one, or a later one."""
        return sum(bool(token.is_sent_start) for token in self.doc[name.end : node.start + 1])

    def _root(self, node: Node) -> Token:
        return self.doc[node.start : node.end].root

    def _read(self) -> None:
        doc = self.doc
        heads = {name.root.i for referent in self._everyone for name in referent.names}
        references = {
            self._root(node).i
            for one in doc._.predictions
            for node in one.spans
            if node.type == labels.REFERENCE
        }
        for number, sentence in enumerate(self.speech.sentences):
            self._mentioned.append([])
            tokens = [
                token
                for token in doc[sentence.start : sentence.end]
                if token.i in heads
                or (token.i not in self._named and (token.i in references or self._refers(token)))
            ]
            # The speaker is needed first: "he" in a quotation is someone else, and "I" is them.
            for token in sorted(tokens, key=lambda token: token.i in self.speech.quoted):
                if referent := self._resolve(token, number):
                    self._referents[token.i] = referent
                    self._mention(referent, token, number)

    def _refers(self, token: Token) -> bool:
        if token.lower_ in nouns.PRONOUNS:
            return token.pos_ == "PRON"
        if token.i in self._speakers or token.dep_ in SUBJECTS:
            return True
        if token.tag_ not in ("NN", "NNP") or token.dep_ not in (*_OBJECTS, "poss"):
            return False
        return nouns.is_person_noun(token) or noun_of(token) in nouns.KIND_OF_NOUN

    def _mention(self, referent: Referent, token: Token, number: int) -> None:
        speaks, quoted = token.i in self._speakers, token.i in self.speech.quoted
        if token.lower_ in nouns.SPEAKER | nouns.SPEAKERS:
            return
        weight = MAIN_SUBJECT if speaks else _weight(token)
        referent.mentions.append(Mention(token.i, number, weight, quoted, speaks))
        self._mentioned[number].append(referent)
        if token.dep_ in SUBJECTS and token.conjuncts:
            together = Referent(THINGS, mentions=referent.mentions[-1:])
            self._mentioned[number].append(together)

    def _resolve(self, token: Token, number: int) -> Referent | None:
        word = token.lower_
        if named := self._named.get(token.i):
            # "The Swede" is a person.
            if (
                named.type == "nat"
                and _is_definite(token)
                and token.tag_ in ("NN", "NNP")
                and token.dep_ in (*SUBJECTS, "poss")
            ):
                return self._by_salience(
                    token, number, _is_person, self._description_salience
                ) or Referent(PERSON)
            return named
        if word in nouns.SPEAKER | nouns.SPEAKERS:
            return self._first_person(token, number)
        if word in RELATIVE_PRONOUNS:
            return None
        if word in nouns.PRONOUNS:
            return self._pronoun(token, number)
        if (name := described_name(token, self._named)) is not None:
            return self._named[name.i]
        return self._linked(token) or self._described(token, number) or self._unnamed(token, number)

    def _linked(self, token: Token) -> Referent | None:
        """What the model says that a reference stands for, in its own sentence."""
        return self._referents.get(self._same.get(token.i, -1))

    def _first_person(self, token: Token, number: int) -> Referent | None:
        """In a quote, "I" is the speaker, and "we" an organization that speaks or is spoken for."""
        inner = self.speech.is_nested(token.i, number)
        for one in self.speech.by_sentence[number]:
            speaker = self._referents.get(one.speaker)
            if (
                speaker
                and one.start <= token.i < one.end
                and token.i in self.speech.quoted
                and not inner
            ):
                if token.lower_ in nouns.SPEAKER:
                    return speaker if speaker.type == PERSON else None
                return speaker if speaker.type in ORGANIZATIONS else speaker.represents
        return None

    def _pronoun(self, token: Token, number: int) -> Referent | None:
        word = token.lower_
        gender = nouns.GENDER_OF_PRONOUN.get(word)
        subject = self._own_subject(token)
        excluded = [subject] if token.dep_ in _OBJECTS else []
        if gender and token.i in self.speech.quoted:
            excluded += [
                self._referents.get(one.speaker) for one in self.speech.by_sentence[number]
            ]

        def fits(referent: Referent) -> bool:
            if referent in excluded:
                return False
            if gender:
                return referent.type == PERSON and referent.gender in (None, gender)
            if word in nouns.PLURAL:
                return referent.type in (*ORGANIZATIONS, "grp", THINGS)
            return referent.type not in (PERSON, "nat", "grp", THINGS)

        def salience(referent: Referent, token: Token, number: int) -> float:
            own = referent is subject and token.dep_ == "poss"
            return self._pronoun_salience(referent, token, number) * (
                OWN_SUBJECT_BONUS if own else 1
            )

        found = self._linked(token)
        if not (found and fits(found)):
            if word in ("it", "them") and _is_impersonal(token):
                return None
            found = self._announced(token, fits) or self._by_salience(token, number, fits, salience)
            if (
                found
                and not gender
                and found is not subject
                and not self._is_in_focus(found, token, number)
            ):
                return None
        if not gender:
            return found
        # An unresolved "he" is still someone, and the next "he" is more likely him than another.
        found = found or Referent(PERSON)
        found.gender = gender
        return found

    def _own_subject(self, token: Token) -> Referent | None:
        verb = next((above for above in token.ancestors if above.pos_ in ("VERB", "AUX")), None)
        if verb is None:
            return None
        subjects = [child for child in verb.children if child.dep_ in SUBJECTS]
        # In "She asked Reed to quit his post", Reed is the subject of "quit".
        if not subjects and verb.dep_ == "xcomp":
            subjects = [child for child in verb.head.rights if child.dep_ == "dobj"]
        own = subjects and subjects[0].lower_ not in RELATIVE_PRONOUNS
        subject = subjects[0] if own else speaker_of(verb, ())
        if subject is None or subject.i > token.i or subject.conjuncts:
            return None
        return self._referents.get(subject.i)

    def _announced(self, token: Token, fits: Callable[[Referent], bool]) -> Referent | None:
        """The subject that comes after its pronoun: "In her speech, Quill said"."""
        phrase = next((t for t in token.ancestors if t.head.dep_ == "ROOT" and t != t.head), None)
        if phrase is None or phrase.dep_ not in ("prep", "advcl") or token.dep_ != "poss":
            return None
        subjects = [child for child in phrase.head.lefts if child.dep_ in SUBJECTS]
        if (
            not subjects
            or subjects[0].i < token.i
            or any(
                t.i in self._referents
                for t in self.doc[phrase.left_edge.i : token.i]
                if t.dep_ in SUBJECTS
            )
        ):
            return None
        referent = self._named.get(subjects[0].i)
        return referent if referent and fits(referent) else None

    def _is_in_focus(self, referent: Referent, token: Token, number: int) -> bool:
        """Whether "it" or "they" follows closely on a referent as a subject."""
        quoted = token.i in self.speech.quoted
        between = self.doc[referent.mentions[-1].token + 1 : token.i]
        if token.lower_ in nouns.PLURAL and any(word.tag_ in ("NNS", "NNPS") for word in between):
            return False
        return any(
            number - mention.sentence <= 1
            and mention.quoted == quoted
            and mention.weight >= OTHER_SUBJECT
            for mention in referent.mentions[-REACH:]
        )

    def _by_salience(
        self,
        token: Token,
        number: int,
        fits: Callable[[Referent], bool],
        salience: Callable[[Referent, Token, int], float],
    ) -> Referent | None:
        recent = (referent for mentioned in self._mentioned[-2 * REACH :] for referent in mentioned)
        candidates = filter(fits, dict.fromkeys(recent))
        return _clear_best((salience(referent, token, number), referent) for referent in candidates)

    def _pronoun_salience(self, referent: Referent, token: Token, number: int) -> float:
        quoted, speaks = token.i in self.speech.quoted, token.i in self._speakers
        values = []
        for mention in referent.mentions[-REACH:]:
            if quoted:
                distance = number - mention.sentence
            else:
                distance = self._clock[number] - self._clock[mention.sentence]
            value = mention.weight * PRONOUN_DECAY**distance
            if mention.quoted and not quoted:
                value *= 0.0 if speaks else ELSEWHERE
            if mention.token > token.i:
                value *= ELSEWHERE
            values.append(value * (SPEAKER_BONUS if speaks and mention.speaks and distance else 1))
        return _combined(values)

    def _description_salience(self, referent: Referent, token: Token, number: int) -> float:
        if token.dep_ in _OBJECTS and referent is self._own_subject(token):
            return 0.0
        values = [
            mention.weight
            * DESCRIPTION_DECAY ** (self._clock[number] - self._clock[mention.sentence])
            for mention in referent.mentions[-REACH:]
        ]
        is_topic = referent.mentions[0].sentence <= 1 and len(referent.mentions) > 1
        return _combined(values) + (TOPIC * referent.mentions[0].weight if is_topic else 0)

    def _described(self, token: Token, number: int) -> Referent | None:
        """The referent of a definite description."""
        if not _is_definite(token) or token.tag_ == "NNS" or _is_restricted(token):
            return None
        description = description_of(token)
        noun = description.noun
        is_person = nouns.is_person_noun(token) or (
            noun in nouns.CALLINGS and bool(description.modifiers)
        )
        if (
            noun in nouns.AMBIGUOUS
            and token.dep_ not in (*SUBJECTS, "poss")
            and not description.modifiers
        ):
            return None
        # "The Norvik company" has its name.
        named = self._named.get(token.i - 1)
        if (
            named
            and named.type in ORGANIZATIONS
            and nouns.KIND_OF_NOUN.get(noun) in (nouns.COMPANY, nouns.PARTY, nouns.TEAM)
        ):
            return named
        # A description may come before its name: the first sentence often has it.
        known = [
            referent
            for referent in self._everyone
            if (referent.type == PERSON) == is_person and _is_described(referent, description)
        ]
        if len(known) == 1 and (is_person or (noun in nouns.NEEDS_EVIDENCE and known[0].mentions)):
            return known[0] if noun not in SPEAKING_FOR or known[0].mentions else None
        if is_person:
            fits = (
                _fits_calling(description)
                if noun in nouns.CALLINGS and not known
                else known.__contains__
            )
        elif noun in nouns.NEEDS_EVIDENCE:
            fits = known.__contains__
        elif noun in nouns.KIND_OF_NOUN or noun in nouns.ANY_ORGANIZATION:
            fits = _fits_kind(description)
        else:
            return None

        def salience(referent: Referent, token: Token, number: int) -> float:
            return self._description_salience(referent, token, number) * (
                2 if referent in known else 1
            )

        found = self._by_salience(token, number, fits, salience)
        if found and found.names:
            found.descriptions.add(description)
        return found

    def _unnamed(self, token: Token, number: int) -> Referent | None:
        if token.tag_ in ("NNS", "NNPS") or token.conjuncts:
            return Referent(THINGS)
        noun = noun_of(token)
        referent = Referent(PERSON if nouns.is_person_noun(token) else THING)
        referent.gender = nouns.GENDER_OF_NOUN.get(noun)
        referent.descriptions.add(description_of(token))
        if noun in SPEAKING_FOR:
            referent.represents = self._represented(token, number)
        return referent

    def _represented(self, noun: Token, number: int) -> Referent | None:
        """The organization of a spokesman or a statement. A person's spokesman gives none."""
        owners = [child for child in noun.lefts if child.dep_ in ("compound", "nmod", "poss")]
        for word in noun.rights:
            if word.lower_ in ("for", "from", "at", "of", "with") and (
                word.lower_ == "from" or noun.lower_ != "statement"
            ):
                owners += [child for child in word.rights if child.dep_ == "pobj"]
        if not owners or any(child.lower_ in ("former", "ex") for child in noun.lefts):
            return None
        owner = owners[-1]
        referent = self._referents.get(owner.i) or self._described(owner, number)
        return referent if referent and referent.type in ORGANIZATIONS else None


def _nearest_name(referent: Referent | None, index: int) -> Span | None:
    """The last name before a token, or one that follows in the same sentence, or else the first."""
    if not referent or not referent.names:
        return None
    before = [name for name in referent.names if name.start <= index]
    if before and index < before[-1].end:
        return before[-1]
    sentence = referent.names[0].doc[index].sent
    inside = [name for name in referent.names if sentence.start <= name.start < sentence.end]
    if inside:
        return min(inside, key=lambda name: abs(name.start - index))
    return before[-1] if before else referent.names[0]


def _weight(token: Token) -> float:
    while token.dep_ == "appos":
        token = token.head
    if token.dep_ in SUBJECTS:
        return MAIN_SUBJECT if token.head.dep_ == "ROOT" else OTHER_SUBJECT
    in_subject = token.dep_ == "poss" and token.head.dep_ in SUBJECTS
    return (
        IN_SUBJECT
        if in_subject or (token.dep_ == "conj" and token.head.dep_ in SUBJECTS)
        else ELSEWHERE
    )


def _combined(values: list[float]) -> float:
    best = max(values, default=0.0)
    return best + REPETITION * (sum(values) - best)


def _clear_best(scored: Iterable[tuple[float, Referent]]) -> Referent | None:
    ranked = sorted(scored, key=lambda pair: -pair[0])
    if not ranked or ranked[0][0] < LEAST_SALIENCE:
        return None
    return ranked[0][1] if len(ranked) == 1 or ranked[0][0] >= MARGIN * ranked[1][0] else None


def _is_person(referent: Referent) -> bool:
    return referent.type == PERSON


def _is_definite(noun: Token) -> bool:
    """True of "the firm" and "the firm's chairman". False of "a firm" and "her firm"."""
    return noun.left_edge.lower_ == "the"


def _is_restricted(noun: Token) -> bool:
    """As in "the firm that bought it", which brings in a new one."""
    clause = any(c.dep_ in ("relcl", "acl") and noun.nbor().text != "," for c in noun.rights)
    return clause or any(
        child.lower_ in ("other", "rival", "first", "second", "next", "only")
        for child in noun.lefts
    )


def _is_impersonal(it: Token) -> bool:
    """As in "it is thought that" and "it was a good day". An object is seldom a name either."""
    verb = it.head
    if it.dep_ not in SUBJECTS:
        return True
    if it.dep_ == "nsubjpass":
        return any(child.dep_ in ("ccomp", "xcomp") for child in verb.rights)
    return verb.lemma_ in nouns.IMPERSONAL


def _is_described(referent: Referent, description: Description) -> bool:
    """Whether the article has given a referent this description, or a fuller one."""
    noun, modifiers = description
    if referent.type != PERSON and noun in referent.name_words:
        return modifiers <= referent.name_words
    # "The firm's chairman" does not say which firm.
    modifiers = frozenset(word for word in modifiers if word not in nouns.KIND_OF_NOUN)
    own = [one.modifiers for one in referent.descriptions if one.noun == noun]
    same_post = [known for known in own if known & nouns.OTHER_POST == modifiers & nouns.OTHER_POST]
    return any(modifiers <= known for known in same_post)


def _fits_calling(description: Description) -> Callable[[Referent], bool]:
    gender = nouns.GENDER_OF_NOUN.get(description.noun)

    def fits(referent: Referent) -> bool:
        if referent.type != PERSON or (gender and referent.gender not in (None, gender)):
            return False
        own = {one.noun for one in referent.descriptions}
        # Someone of another age is not "the 24-year-old", and nor is the coach who speaks of him.
        if description.noun == "old":
            return own.isdisjoint(("old", "coach", "manager", "boss", "agent", "lawyer", "judge"))
        return bool(own & nouns.CALLINGS) or not own & nouns.PEOPLE

    return fits


def _fits_kind(description: Description) -> Callable[[Referent], bool]:
    noun = description.noun
    wanted = nouns.KIND_OF_NOUN.get(noun)

    def fits(referent: Referent) -> bool:
        if not referent.names:
            return any(
                nouns.KIND_OF_NOUN.get(one.noun, one.noun) in (wanted, noun)
                for one in referent.descriptions
            )
        if referent.type in (PERSON, "nat", "grp"):
            return False
        if noun in nouns.ANY_ORGANIZATION:
            return referent.type == "org"
        kinds = referent.kinds()
        if kinds or referent.type != "org" or wanted not in (nouns.COMPANY, nouns.BAND):
            return wanted in kinds
        # An organization of no known kind must have been a subject. "Told Reuters" is not enough.
        return any(mention.weight >= IN_SUBJECT for mention in referent.mentions)

    return fits
