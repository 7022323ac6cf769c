"""Reading an article in order, and resolving each reference that is met."""

from functools import lru_cache

from spacy.tokens import Doc, Span, Token

from kg_build.coreference import descriptions, nouns, pronouns
from kg_build.coreference.discourse import OBJECTS, Discourse
from kg_build.coreference.referents import Referent, described_name
from kg_build.mentions.english import SUBJECTS
from kg_build.model import labels
from kg_build.model.predictions import Node
from kg_build.quotes.cues import RELATIVE_PRONOUNS


class Coreference:
    """Resolves the references of one parsed English Doc."""

    def __init__(self, doc: Doc) -> None:
        self._doc = doc
        self._discourse = Discourse(doc)
        self.speech = self._discourse.speech
        spans = [(node, one.same.get(node)) for one in doc._.predictions for node in one.spans]
        # The head of each reference that the model found, and of the span that means the same.
        self._same = {
            self._root(node): other and self._root(other)
            for node, other in spans
            if node.type == labels.REFERENCE
        }
        self._read()

    @staticmethod
    @lru_cache(1)
    def of(doc: Doc) -> "Coreference":
        """The one that a pipeline's components share. Call it after the last change to `ents`."""
        return Coreference(doc)

    def name_of(self, node: Node) -> Span | None:
        """The name in `doc.ents` that a span is or stands for. None where that is unsure."""
        if node.type in labels.NAMES:
            return _nearest_name(self._discourse.named.get(node.start), node.start)
        return self.name_at(self._root(node))

    def name_at(self, index: int) -> Span | None:
        """As `name_of`, for the phrase that a token heads. "The Swede" then stands for a person."""
        return _nearest_name(self._discourse.referents.get(index), index)

    def represented_at(self, index: int) -> Span | None:
        """Norvik, for "a Norvik spokesman", "a statement from Norvik" or a pronoun for either."""
        referent = self._discourse.referents.get(index)
        return _nearest_name(referent and referent.represents, index)

    def sentences_back(self, node: Node, name: Span) -> int:
        """How many sentences before a reference its name is. 0 in the same one, or a later one."""
        return sum(bool(token.is_sent_start) for token in self._doc[name.end : node.start + 1])

    def _root(self, node: Node) -> int:
        return self._doc[node.start : node.end].root.i

    def _read(self) -> None:
        discourse = self._discourse
        # A speaker's name is known by whichever of its words the cue led to.
        heads = {
            next((i for i in range(name.start, name.end) if i in discourse.speakers), name.root.i)
            for referent in discourse.everyone
            for name in referent.names
        }
        for sentence in self.speech.sentences:
            discourse.begin_sentence()
            tokens = [
                token
                for token in self._doc[sentence.start : sentence.end]
                if token.i in heads or (token.i not in discourse.named and self._refers(token))
            ]
            # The speaker is needed first: "he" in a quotation is someone else, and "I" is them.
            for token in sorted(tokens, key=discourse.is_quoted):
                if referent := self._resolve(token):
                    discourse.referents[token.i] = referent
                    if token.lower_ not in nouns.FIRST_PERSON or token.i in heads:
                        discourse.add(referent, token)

    def _refers(self, token: Token) -> bool:
        """Whether a token is a reference, or something that a later reference could stand for."""
        if token.lower_ in nouns.PRONOUNS:
            return token.pos_ == "PRON"
        if nouns.is_age(token):
            return True
        if token.dep_ in SUBJECTS or token.i in self._same or token.i in self._discourse.speakers:
            return token.lower_ not in RELATIVE_PRONOUNS
        if token.tag_ not in ("NN", "NNP") or token.dep_ not in (*OBJECTS, "poss"):
            return False
        return nouns.is_person_noun(token) or nouns.noun_of(token) in nouns.KIND_OF_NOUN

    def _resolve(self, token: Token) -> Referent | None:
        discourse = self._discourse
        if named := discourse.named.get(token.i):
            alone = token.dep_ in (*SUBJECTS, *OBJECTS) or token.i in discourse.speakers
            is_national = named.type in ("nat", "grp") and not token.text.endswith(
                ("s", "sh", "ch")
            )
            if is_national and alone and descriptions.is_definite(token):
                return descriptions.by_nationality(token, discourse)
            return named
        if token.lower_ in nouns.FIRST_PERSON:
            return pronouns.first_person(token, discourse)
        same = self._same.get(token.i)
        # The writer's "he" is seldom someone whom only the quotation names.
        crosses = same in self.speech.quoted and not discourse.is_quoted(token)
        linked = None if same is None or crosses else discourse.referents.get(same)
        if token.lower_ in nouns.PRONOUNS:
            return pronouns.third_person(token, discourse, linked)
        if (name := described_name(token, discourse.named)) is not None:
            return discourse.named[name.i]
        return (
            linked
            or descriptions.described(token, discourse)
            or descriptions.unnamed(token, discourse)
        )


def _nearest_name(referent: Referent | None, index: int) -> Span | None:
    """The nearest name in a token's sentence, or else the last one before it, or else the first."""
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
