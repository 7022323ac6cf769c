"""Finding the speech in a Doc, and the words that name each speaker.

Who those words stand for is left to `kg_build.coreference`.
"""

import re
from collections.abc import Iterator

from spacy.tokens import Doc

from kg_build.quotes import cues, guards
from kg_build.quotes.clauses import Attribution, Clauses, direct
from kg_build.quotes.marks import Quotation
from kg_build.quotes.sentences import Sentence, sentences_of

# An article takes a quote back within this many sentences of it, or in a correction.
DISOWNING_REACH = 3
_CORRECTION = re.compile(r"(?i)correction|clarification|editor.s note|update")
_LABEL = re.compile(r"(?P<name>[A-Z][A-Z'’ -]{2,30}): +")
_OWN_LABEL = re.compile(r"(?:[A-Z][\w'’.-]+ ){0,2}[A-Z][\w'’-]+: [A-Z]")
_DIRECTION = re.compile(r"[(\[].*[)\]]\.?")
_INNER_MARK = re.compile(r"""(?<=\s)['‘“"](?=\w)""")


class Speech:
    """The quotations and the attributions of one parsed Doc."""

    def __init__(self, doc: Doc) -> None:
        self.doc = doc
        self.sentences = sentences_of(doc)
        """These never end inside a quotation, as spaCy's do."""
        self.quoted = {
            index
            for sentence in self.sentences
            for quotation in sentence.quotations
            for index in range(quotation.start, quotation.end)
        }
        self._text, self._english = doc.text, doc.lang_ == "en"
        self.by_sentence: list[list[Attribution]] = []
        for sentence in self.sentences:
            self.by_sentence.append(self._attribute(sentence))
        if self._english:
            self._drop_disowned()

    @property
    def attributions(self) -> list[Attribution]:
        return [one for found in self.by_sentence for one in found]

    def is_nested(self, index: int, number: int) -> bool:
        """Whether a token of a sentence comes after the start of a quotation in a quotation."""
        offset = self.doc[index].idx
        return any(
            _INNER_MARK.search(one.text, start - one.parts[0][0], offset - one.parts[0][0] + 1)
            for one in self.sentences[number].quotations
            for start, end in one.parts
            if start <= offset < end
        )

    def _attribute(self, sentence: Sentence) -> list[Attribution]:
        spoken = sentence.quotations
        transcripts = (one for one in spoken if len(one.parts) > 1)
        if turns := [turn for quotation in transcripts for turn in self._turns(quotation)]:
            return turns
        if not sentence.narration:
            speaker = self._continuing_speaker(sentence)
            whole = [one for one in spoken if one.is_sentence and not _OWN_LABEL.match(one.text)]
            if speaker is None:
                return []
            return [direct(one, speaker) for one in whole if not self._is_about(one, speaker)]
        if not self._english:
            return Clauses(sentence, self.quoted).attributions(spoken)
        spoken = [one for one in spoken if not guards.is_title(one, self.doc)]
        return [
            one
            for one in Clauses(sentence, self.quoted).attributions(spoken)
            if guards.was_said(
                self.doc[one.speaker].head if one.cue is None else self.doc[one.cue], self.quoted
            )
        ]

    def _is_about(self, quotation: Quotation, speaker: int) -> bool:
        """Whether words without a cue name their supposed speaker. They are then another's."""
        name, said = self.doc[speaker], self.doc[quotation.start : quotation.end]
        return name.ent_type_ == "PERSON" and any(token.orth == name.orth for token in said)

    def _turns(self, quotation: Quotation) -> Iterator[Attribution]:
        """The paragraphs of a quoted transcript, each with the last label: `"QUILL: We won.`"""
        speaker = None
        for start, end in quotation.parts:
            if label := _LABEL.match(self._text, start, end):
                named = self.doc.char_span(*label.span("name"), alignment_mode="expand")
                speaker, start = named[-1].i if named else None, label.end()
            words = self.doc.char_span(start, end, alignment_mode="expand")
            # A direction such as "(LAUGHTER)" is nobody's words.
            if speaker is not None and words and not _DIRECTION.fullmatch(self._text, start, end):
                yield Attribution(
                    words.start, words.end, ((start, end),), True, True, speaker, None
                )

    def _continuing_speaker(self, sentence: Sentence) -> int | None:
        """Who says a sentence that is all in quotation marks."""
        if not self.by_sentence:
            return None
        previous, said = self.sentences[len(self.by_sentence) - 1], self.by_sentence[-1]
        if said and said[-1].direct:
            # Paragraphs without cues, or after a question, may be the turns of a dialogue.
            asks = previous.quotations[-1].text.endswith("?")
            takes_turns = asks or (previous.opens_paragraph and not previous.narration)
            return None if sentence.opens_paragraph and takes_turns else said[-1].speaker
        if not self._english or not previous.narration:
            return None
        subject = cues.main_subject(previous.narration)
        if said and (
            subject is None or said[-1].speaker == subject.i or said[-1].start < said[-1].speaker
        ):
            return said[-1].speaker
        # `Quill rejected the plan. "It is a mess."`
        subject = cues.person_as_subject(previous.narration)
        if subject is None or not cues.gives_view(subject):
            return None
        return subject.i if guards.was_said(subject.head, self.quoted) else None

    def _drop_disowned(self) -> None:
        """Drop the quotes that the article says were invented, wherever it has their words."""
        text = self._text
        disowned: list[Quotation] = []
        for number, sentence in enumerate(self.sentences):
            span = self.doc[sentence.start : sentence.end]
            if found := guards.DISOWNING.search(text, span.start_char, span.end_char):
                for other in self._disowned_by(
                    number, found, bool(_CORRECTION.match(text, span.start_char))
                ):
                    disowned += self.sentences[other].quotations
                    # The denial itself is a true quote.
                    self.by_sentence[other] = [
                        one
                        for one in self.by_sentence[other]
                        if one.parts[0][0] <= found.start() < one.parts[-1][1]
                    ]
                    disowned = [
                        q for q in disowned if not q.parts[0][0] <= found.start() < q.parts[-1][1]
                    ]
        repeats = [one.text.rstrip(".,!?").lower() for one in disowned if len(one.text.split()) > 2]
        for said in self.by_sentence if repeats else ():
            said[:] = [
                one
                for one in said
                if not any(
                    words in text[one.parts[0][0] : one.parts[-1][1]].lower() for words in repeats
                )
            ]

    def _disowned_by(self, number: int, found: re.Match[str], is_correction: bool) -> list[int]:
        """The sentences whose quotes a sentence takes back."""
        sentences = self.sentences
        if any(
            not one.parts[0][0] <= found.start() < one.parts[-1][1]
            for one in sentences[number].quotations
            if len(one.text.split()) > 2
        ):
            earlier = []
        else:
            first = 0 if is_correction else max(number - DISOWNING_REACH, 0)
            earlier = [*range(first, number)]
            # A speaker who goes on is taken back from their cue.
            while first and not sentences[first].narration:
                first -= 1
                earlier.append(first)
        later = [number + 1] if found["announces"] and number + 1 < len(sentences) else []
        while later and later[-1] + 1 < len(sentences) and not sentences[later[-1] + 1].narration:
            later.append(later[-1] + 1)
        return [*earlier, number, *later]
