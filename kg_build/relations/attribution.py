"""Whose words a fact is: the article's own, or a speaker's.

What a speaker says of themselves counts. What they say of someone else is only their claim.
"""

import re

from spacy.tokens import Token

from kg_build.coreference import Coreference
from kg_build.mentions.english import SUBJECTS
from kg_build.mentions.labels import ORGANIZATION, PERSON
from kg_build.relations.affiliations import LEADERS, singular
from kg_build.relations.assertion import DOUBTING, REPORTING
from kg_build.relations.candidates import Candidate
from kg_build.relations.clauses import subjects_of
from kg_build.relations.names import Name, Names, same_name
from newsdata.text import words

# "It emerged that" and "records show that" are the article's own findings.
SPEAKING = (REPORTING | DOUBTING | words(
    """admit confess insist argue maintain assert contend testify post tweet boast warn complain
    accuse charge shout declare read"""
)) - words("emerge show deny dismiss if unless whether")  # fmt: skip
ALLEGING = words("allege claim insist accuse charge contend assert maintain suggest suspect")
# After one of these, a title is not the article's: "posing as Norvik engineer Ada Quill".
MISLABELLING = words("pose masquerade impersonate pretend label brand smear dub mistake")
DESCRIBING = words("call describe name identify refer portray caption introduce list")
WRONGLY = words("wrongly falsely mistakenly incorrectly erroneously inaccurately")
APOLOGIES = words("apologise apologize apology sorry sue damages")
# Nothing that one of these says is taken, not even a title in passing.
UNRELIABLE = words(
    """troll theorist hoaxer prankster impostor imposter fraudster conman scammer liar rumour rumor
    gossip leaflet pamphlet flyer post tweet meme blog blogger propaganda anonymous viral
    fake forged"""
)
FICTION = words(
    """satire satirical spoof parody joke hoax prank fiction fictional imaginary fantasy novel
    sketch dream storyline plot deepfake fake film movie drama episode"""
)
ACTING = words("play portray act star")
# "Fact check: Quill is Reed's daughter" states what is to be checked.
LABELS = words("check claim myth rumour rumor hoax allegation satire false debunked")
# To call someone one of these may be the accusation itself.
ALLEGIANCES = words("member commander agent activist")
ORGANIZATIONS = words("company firm bank club airline retailer")
SPEAKING_FOR = LEADERS | words(
    "spokesman spokeswoman spokesperson executive director official statement filing website"
)
CORRECTION = re.compile(r"(?i)^(correction|clarification)|\b(earlier|previous|original) version")
BY_MISTAKE = re.compile(r"\b(in error|by mistake)\b")
# A quotation that its paragraph never closes, or one in the spaced marks of old wire copy.
_IRREGULAR_QUOTATION = re.compile(r"""(?<!\S)["“]\w[^"”\n]*$|` ` .*?(' '|$)""", re.MULTILINE)


class Attribution:
    """Tells the statements that the article of one Doc stands behind."""

    def __init__(self, names: Names) -> None:
        self._names = names
        self._quoted = set(Coreference.of(names.doc).speech.quoted)
        for match in _IRREGULAR_QUOTATION.finditer(names.text):
            span = names.doc.char_span(*match.span(), alignment_mode="expand")
            self._quoted.update(range(span.start, span.end) if span else ())

    def is_claim(self, found: Candidate) -> bool:
        """Whether it is only someone's word about another, a misdescription or fiction."""
        word, noun = found.wording.word, found.wording.noun
        if found.is_geography:
            return False
        quoted = self.is_quoted(found.wording.subject.start, found.wording.object.start)
        if quoted or self.is_fiction(word) or self.is_misdescribed(word):
            return True
        # "The indictment names Quill as a member of Norvik"
        accusing = singular(noun) in ALLEGIANCES
        if accusing and word.lemma_ in DESCRIBING:
            return True
        sayings = self.sayings(word)
        if any(map(is_unreliable, sayings)):
            return True
        # In "According to Quill, Reed works for Norvik", the clause is not about its speaker.
        speaks = any(found.wording.subject.root in speakers_of(saying) for saying in sayings)
        subjects = [self._names.meant(child) for child in word.lefts if child.dep_ in SUBJECTS]
        another = any(not (one and same_name(one, found.subject)) for one in subjects)
        if speaks and found.subject.kind == PERSON and another:
            return True
        # The article supplies a title in a reported clause, unless the title may be the accusation.
        alleged = word.dep_ == "appos" and any(saying.lemma_ in ALLEGING for saying in sayings)
        if found.in_passing and not alleged and not accusing:
            return False
        return not all(self._is_own(saying, found) for saying in sayings)

    def sayings(self, word: Token) -> list[Token]:
        """The words such as "said" and "according" whose reported clause holds this word."""
        found = []
        for token in (word, *word.ancestors):
            head = token.head
            clause = token.dep_ == "ccomp" or (
                token.dep_ in ("acl", "relcl") and token.left_edge.lower_ == "that"
            )
            if clause and head.lemma_.lower() in SPEAKING:
                found.append(head)
            # "Quill, police said, works for Norvik"
            found += [
                child
                for child in token.children
                if child.lower_ == "according"
                or (child.dep_ == "parataxis" and child.lemma_ in SPEAKING)
            ]
            # Parsers hang the end of "said Quill left and works for Norvik" from "said".
            continues = token.dep_ == "conj" and not any(c.dep_ in SUBJECTS for c in token.lefts)
            if continues and head.lemma_ in SPEAKING:
                found += [head for c in head.rights if c.dep_ == "ccomp" and c.i < token.i]
        return found

    def _is_own(self, saying: Token, found: Candidate) -> bool:
        """Whether the speaker is one of the fact's two parties, or speaks for one."""
        names, parties = self._names, (found.subject, found.of or found.object)
        heads = speakers_of(saying)
        speakers: list[Name | None] = [*subjects_of(saying, names), *map(names.meant, heads)]
        for head in heads:
            # "A Norvik spokesman", "Norvik's statement". A critic of Norvik does not speak for it.
            if singular(head) in SPEAKING_FOR:
                speakers += [names.at(token.i) for token in head.subtree]
            for title in (t for t in (*head.children, head.head) if singular(t) in SPEAKING_FOR):
                speakers += [names.at(token.i) for token in title.subtree if title.pos_ != "VERB"]
        if any(same_name(one, party) for one in speakers if one for party in parties):
            return True
        # "The company said": of the two parties, that can only be an organization.
        unnamed = not any(speakers) and any(
            head.lower_ in ORGANIZATIONS and head.left_edge.lower_ == "the" for head in heads
        )
        return unnamed and any(party.kind == ORGANIZATION for party in parties)

    def is_quoted(self, one: int, other: int) -> bool:
        """Whether two tokens lie in one quotation."""
        return self._quoted.issuperset(range(min(one, other), max(one, other) + 1))

    def is_fiction(self, word: Token) -> bool:
        """As in "In the novel, Quill marries Reed" and "Fact check: Quill married Reed"."""
        before = word.doc[self._names.sentence(word.i).start : word.i]
        if any(token.text == ":" and self._names.word(token.i - 1) in LABELS for token in before):
            return True
        return any(
            setting.dep_ == "prep"
            and setting.lower_ in ("in", "according")
            and (setting.i < word.i or verb.lemma_ in ACTING)
            and any(t.text in FICTION and t.dep_ != "compound" for t in setting.subtree)
            for verb in (word, *word.ancestors)
            if verb.pos_ in ("VERB", "AUX")
            for setting in (
                verb.subtree if verb.lemma_ in ACTING and verb.i < word.i else verb.lefts
            )
        )

    def is_misdescribed(self, word: Token) -> bool:
        """As in "wrongly named Norvik boss Quill" and "apologised for calling him"."""
        sentence = self._names.sentence(word.i)
        before = word.doc[sentence.start : word.i + 1]
        for index, verb in enumerate(before):
            if verb.pos_ == "VERB" and verb.lemma_ in MISLABELLING:
                return verb.lemma_ != "pose" or self._names.word(verb.i + 1) == "as"
            if verb.lemma_ in DESCRIBING or verb.lemma_ in REPORTING:
                earlier = {token.lemma_.lower() for token in before[: index + 2]}
                apology = verb.tag_ == "VBG" and earlier & APOLOGIES
                corrected = CORRECTION.search(before[:index].text)
                mistaken = verb.lemma_ in DESCRIBING and BY_MISTAKE.search(sentence.text)
                if apology or corrected or mistaken or earlier & WRONGLY:
                    return True
        return False


def speakers_of(saying: Token) -> list[Token]:
    """The heads of the phrases that say who speaks."""
    if saying.lower_ == "according":
        return [head for to in saying.rights for head in to.rights if head.dep_ == "pobj"]
    if saying.pos_ == "NOUN":
        return [saying]
    while True:
        own = [child for child in saying.children if child.dep_ in SUBJECTS]
        if saying.dep_ in ("acl", "relcl"):
            return [*own, saying.head]
        if own or saying.dep_ not in ("conj", "advcl", "xcomp"):
            return own
        saying = saying.head


def is_unreliable(saying: Token) -> bool:
    return any(
        not UNRELIABLE.isdisjoint((token.text, token.lemma_))
        or (token.is_sent_start and token.lower_.removesuffix("s") in UNRELIABLE)
        for head in speakers_of(saying)
        for token in (head, *head.children)
    )
