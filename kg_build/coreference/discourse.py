"""What has been read of an article so far, and how salient that makes each referent.

The method follows Lappin and Leass: each mention makes its referent salient, a subject most of all,
and that fades with each sentence.
"""

from collections.abc import Callable
from itertools import accumulate

from spacy.tokens import Doc, Token

from kg_build.coreference.nouns import is_age
from kg_build.coreference.referents import THINGS, Mention, Referent, named_referents
from kg_build.mentions.english import SUBJECTS
from kg_build.quotes.cues import RELATIVE_PRONOUNS, gives_view, speaker_of
from kg_build.quotes.speech import Speech

# The weight of a mention, by its place in the sentence.
MAIN_SUBJECT, OTHER_SUBJECT, IN_SUBJECT, ELSEWHERE = 1.0, 0.55, 0.4, 0.25
# The share that a referent's other mentions add to its best one.
REPETITION = 0.25
# Whoever speaks is likely to have spoken before.
SPEAKER_BONUS = 2.5
# The best referent must be this many times as salient as the next, and at least this salient.
MARGIN, LEAST_SALIENCE = 1.7, 0.025
# Only this many sentences, and this many of a referent's mentions, are looked back over.
SENTENCES_BACK, MENTIONS_BACK = 12, 6

OBJECTS = ("dobj", "dative", "pobj")

Fits = Callable[[Referent], bool]


class Discourse:
    """`begin_sentence` and `add` are called in the order of the text."""

    def __init__(self, doc: Doc) -> None:
        self.speech = Speech(doc)
        self.named = named_referents(doc)
        """By token: the referent of the name that it is in."""
        self.referents = dict(self.named)
        """The same, and those of the references that have been read."""
        self.everyone = dict.fromkeys(self.named.values())
        """The named referents, and the described ones that have been read."""
        self.speakers = {one.speaker for one in self.speech.attributions}
        self.mentioned: list[list[Referent]] = []
        """By sentence."""
        # A long quotation does not make its speaker fade, so only the writer's sentences count.
        self._clock = list(accumulate(bool(one.narration) for one in self.speech.sentences))

    @property
    def number(self) -> int:
        """Of the sentence that is being read."""
        return len(self.mentioned) - 1

    def begin_sentence(self) -> None:
        self.mentioned.append([])

    def add(self, referent: Referent, token: Token) -> None:
        """Record a mention in the current sentence."""
        speaks, quoted = token.i in self.speakers, self.is_quoted(token)
        weight = MAIN_SUBJECT if speaks or is_age(token) else _weight(token)
        speaks |= weight == MAIN_SUBJECT and not quoted and gives_view(token)
        referent.mentions.append(Mention(token.i, self.number, weight, quoted, speaks))
        self.mentioned[-1].append(referent)
        if referent.descriptions:
            self.everyone.setdefault(referent)
        if token.dep_ in SUBJECTS and token.conjuncts:
            together = referent.mentions[-1]._replace(weight=MAIN_SUBJECT)
            self.mentioned[-1].append(Referent(THINGS, mentions=[together]))

    def is_quoted(self, token: Token) -> bool:
        return token.i in self.speech.quoted

    def distance(self, mention: Mention) -> int:
        """The number of the writer's sentences since a mention."""
        return self._clock[self.number] - self._clock[mention.sentence]

    def salience(self, referent: Referent, token: Token, decay: float) -> float:
        """For a reference at a token. `decay` is what is left of a mention after each sentence."""
        quoted, speaks = self.is_quoted(token), token.i in self.speakers
        values = []
        for mention in referent.mentions[-MENTIONS_BACK:]:
            distance = self.number - mention.sentence if quoted else self.distance(mention)
            value = mention.weight * decay**distance
            # The writer seldom refers to what only a speaker has mentioned.
            if mention.quoted and not quoted:
                value *= 0.0 if speaks else ELSEWHERE
            if mention.token > token.i:
                value *= ELSEWHERE
            values.append(value * (SPEAKER_BONUS if speaks and mention.speaks and distance else 1))
        best = max(values, default=0.0)
        return best + REPETITION * (sum(values) - best)

    def most_salient(self, fits: Fits, salience: Callable[[Referent], float]) -> Referent | None:
        """The recent referent that fits, if it is far more salient than any other that does."""
        recent = dict.fromkeys(one for found in self.mentioned[-SENTENCES_BACK:] for one in found)
        scored = [(salience(referent), referent) for referent in recent if fits(referent)]
        scored.sort(key=lambda pair: -pair[0])
        if not scored or scored[0][0] < LEAST_SALIENCE:
            return None
        return scored[0][1] if len(scored) == 1 or scored[0][0] >= MARGIN * scored[1][0] else None

    def own_subject(self, token: Token) -> Referent | None:
        """The subject of a token's clause, if it comes before the token."""
        verb = next((above for above in token.ancestors if above.pos_ in ("VERB", "AUX")), None)
        if verb is None:
            return None
        subjects = [child for child in verb.children if child.dep_ in SUBJECTS]
        # In "She asked Reed to quit his post", Reed is the subject of "quit".
        if not subjects and verb.dep_ == "xcomp":
            subjects = [child for child in verb.head.rights if child.dep_ == "dobj"]
        is_stated = subjects and subjects[0].lower_ not in RELATIVE_PRONOUNS
        subject = subjects[0] if is_stated else speaker_of(verb, ())
        if subject is None or subject.i >= token.i or subject.conjuncts:
            return None
        return self.referents.get(subject.i)

    def named_in_own_quote(self, speaker: Token) -> list[Referent]:
        """Those whom a speaker names in a direct quote. People do not speak of themselves so."""
        said = self.speech.by_sentence[self.number]
        quotes = (
            range(one.start, one.end) for one in said if one.speaker == speaker.i and one.direct
        )
        tokens = (index for quote in quotes for index in quote if index in self.speech.quoted)
        return [self.named[index] for index in tokens if index in self.named]


def _weight(token: Token) -> float:
    while token.dep_ == "appos":
        token = token.head
    if token.dep_ in SUBJECTS and not token.conjuncts:
        return MAIN_SUBJECT if token.head.dep_ == "ROOT" else OTHER_SUBJECT
    in_subject = token.dep_ in SUBJECTS or (
        token.dep_ in ("poss", "conj") and token.head.dep_ in SUBJECTS
    )
    return IN_SUBJECT if in_subject else ELSEWHERE
