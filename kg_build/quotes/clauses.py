"""The clauses of one sentence that report speech, and what each of them reports."""

from collections.abc import Container, Iterator
from typing import NamedTuple

from spacy.tokens import Span, Token

from kg_build.mentions.english import SUBJECTS
from kg_build.quotes import cues
from kg_build.quotes.cues import is_cue, lemma
from kg_build.quotes.marks import Quotation
from kg_build.quotes.sentences import Sentence

# A shorter fragment in quotation marks is as likely to be a term as a speaker's words.
SHORTEST_FRAGMENT = 3
SHORTEST_REPORT = 4
# In tokens, as far as its verb: `"No," the firm's new chairman, Ada Quill, said`.
LONGEST_REPORTING_CLAUSE = 40
_SEPARATORS = ",;:.—–-"


class Attribution(NamedTuple):
    """Something said. `start`, `end`, `speaker` and `cue` are tokens."""

    start: int
    end: int
    parts: tuple[tuple[int, int], ...]
    """The characters to store, as one quote for each part."""
    direct: bool
    has_marks: bool
    speaker: int
    """The head of the phrase that names the speaker."""
    cue: int | None


class Source(NamedTuple):
    cue: Token
    speaker: Token


def direct(quotation: Quotation, speaker: int, cue: int | None = None) -> Attribution:
    return Attribution(quotation.start, quotation.end, quotation.parts, True, True, speaker, cue)


class Clauses:
    """Reads one sentence that has words outside its quotations."""

    def __init__(self, sentence: Sentence, quoted: Container[int]) -> None:
        self._sentence, self._quoted = sentence, quoted
        self._doc = sentence.narration[0].doc
        self._english = self._doc.lang_ == "en"

    def attributions(self, quotations: list[Quotation]) -> list[Attribution]:
        """Who said these quotations of the sentence, or else the speech that it reports."""
        found: list[Attribution] = []
        for quotation in quotations:
            if not found:
                found += filter(None, [self._quoted_speech(quotation)])
            elif quotation.end > found[-1].end:
                one = self._resumed(found[-1], quotation) or self._quoted_speech(quotation)
                found[-1:] = self._joined(found[-1], one, quotation) if one else found[-1:]
        if not found and self._english:
            found += filter(None, [self._reported_speech()])
        return found

    def _quoted_speech(self, quotation: Quotation) -> Attribution | None:
        before = [token for token in self._sentence.narration if token.i < quotation.start]
        after = self._reporting_clause(quotation.end)
        if after and not before and (self._english or quotation.has_comma):
            return direct(quotation, after.speaker.i, after.cue.i)
        if not self._english or not before:
            return None
        cue = self._cue_before(quotation, before)
        # `Quill said "no", according to Reuters` is Quill's.
        if after and quotation.has_comma and not (cue and after.cue.lower_ == "according"):
            if quotation.is_sentence and self._follows_punctuation(quotation):
                return direct(quotation, after.speaker.i, after.cue.i)
            if not (cue and self._is_introduced(quotation, cue)):
                return self._indirect(self._doc[self._sentence.start : quotation.end], after)
        if cue is None:
            subject = cues.person_as_subject(before)
            colon = ":" in self._doc[before[-1].i : quotation.start].text
            introduced = colon and quotation.is_sentence and subject is not None
            return direct(quotation, subject.i) if subject is not None and introduced else None
        if not (source := self._source(cue)):
            return None
        if self._is_introduced(quotation, cue):
            return direct(quotation, source.speaker.i, cue.i)
        return self._mixed(quotation, source)

    def _resumed(self, previous: Attribution, quotation: Quotation) -> Attribution | None:
        """A quotation that goes on after its reporting clause, with no other cue between."""
        between = [t for t in self._sentence.narration if previous.end <= t.i < quotation.start]
        others = [token for token in between if token.i not in (previous.cue, previous.speaker)]
        if not previous.direct or not self._follows_punctuation(quotation):
            return None
        if any(
            is_cue(token) or (token.dep_ in SUBJECTS and token.head.i != previous.cue)
            for token in others
        ):
            return None
        if (
            previous.cue is not None
            and previous.cue < previous.start
            and self._reporting_clause(quotation.end)
        ):
            return None
        return direct(quotation, previous.speaker, previous.cue)

    def _joined(
        self, first: Attribution, second: Attribution, quotation: Quotation
    ) -> list[Attribution]:
        """The halves of a sentence that its cue splits are one quote, with the cue inside."""
        split = first.cue == second.cue and first.end <= (first.cue or 0) < second.start
        if split and first.direct and second.direct and quotation.text[0].islower():
            middle = first.parts[-1][0], second.parts[0][1]
            parts = (*first.parts[:-1], middle, *second.parts[1:])
            return [first._replace(end=second.end, parts=parts)]
        return [second] if second.start < first.end else [first, second]

    def _follows_punctuation(self, quotation: Quotation) -> bool:
        return not self._doc[quotation.start - 1].is_alpha

    def _reporting_clause(self, start: int) -> Source | None:
        """`she said` or `said Ada Quill`, if that begins at a token."""
        clause = self._doc[start : min(self._sentence.end, start + LONGEST_REPORTING_CLAUSE)]
        words = [token for token in clause if not (token.is_punct or token.is_space)]
        if words and words[0].lower_ == "as":
            del words[0]
        if not words or words[0].i in self._quoted:
            return None
        first = words[0]
        if not self._english:
            subjects = [child for child in first.rights if child.dep_ in ("nsubj", "sb")]
            return Source(first, subjects[0]) if first.pos_ == "VERB" and subjects else None
        if cues.can_be_inverted(first) or self._is_manner(first, start):
            skipped = 2 if first.lower_ == "according" else 1
            speaker = cues.phrase_head(self._doc[first.i + skipped : self._sentence.end])
            return None if speaker is None or speaker.i in self._quoted else Source(first, speaker)
        if first.pos_ in ("CCONJ", "SCONJ", "ADP", "VERB", "AUX") or first.tag_.startswith("W"):
            return None
        verbs = [
            t
            for t in words[1:]
            if t.i not in self._quoted and (is_cue(t) or self._is_manner(t, start))
        ]
        # The first may be in an aside: `"No," Quill, who denies the charge, said.`
        main = [
            verb for verb in verbs if verb.dep_ not in ("relcl", "acl") or verb.lower_ == "said"
        ]
        if not main:
            return None
        speaker = cues.speaker_of(main[0], self._quoted)
        if speaker is None and cues.is_passive(main[0]):
            return None
        if speaker is None or not first.i <= speaker.i < self._sentence.end:
            speaker = cues.phrase_head(self._doc[first.i : main[0].i])
        return None if speaker is None else Source(main[0], speaker)

    def _is_manner(self, verb: Token, start: int) -> bool:
        """Whether a verb that is no known cue takes a cue's place: `"Never," she fumed.`"""
        if verb.pos_ != "VERB" or verb.tag_ not in ("VBD", "VBZ"):
            return False
        separated = {",", "!"} & set(self._doc[max(start - 2, 0) : start + 1].text)
        completed = any(child.dep_ in ("dobj", "acomp", "xcomp") for child in verb.rights)
        governs = any(child.i in self._quoted and child.dep_ == "ccomp" for child in verb.lefts)
        return bool(separated) and governs and not completed

    def _cue_before(self, quotation: Quotation, before: list[Token]) -> Token | None:
        """The cue that a quotation depends on, or else the last one before it."""
        # In `Quill told MPs, when asked about it: "No."`, nobody asks in these words.
        asides = {token for token in before if token.dep_ == "advcl" and cues.is_passive(token)}
        candidates = [token for token in before if is_cue(token) and token not in asides]
        if not candidates:
            return None
        last = candidates[-1]
        if last == before[-1] and lemma(last) not in cues.JUDGING:
            return last
        for above in self._doc[quotation.start : quotation.end].root.ancestors:
            if above in candidates:
                return self._outer(above)
        main = [token for token in candidates if token.dep_ not in ("relcl", "acl")]
        if quotation.is_sentence and self._follows_punctuation(quotation):
            return self._outer(main[-1]) if main else last
        if not any(token.dep_ in SUBJECTS for token in before if token.i > last.i):
            return self._outer(last)
        return next((token for token in reversed(main) if lemma(token) in cues.SAYING), None)

    def _outer(self, cue: Token) -> Token:
        """In `She said he wanted "a new start"`, the words are hers."""
        return next(self._reporting(cue), cue) if lemma(cue) in cues.JUDGING else cue

    def _reporting(self, token: Token) -> Iterator[Token]:
        """The earlier verbs of saying whose reported clause holds a token."""
        for above in (token, *token.ancestors):
            verb = above.head
            reports = above.dep_ == "ccomp" and lemma(verb) in cues.SAYING
            if reports and verb.i < token.i and verb.i not in self._quoted:
                yield verb

    def _source(self, cue: Token) -> Source | None:
        """A cue and its speaker. None for hearsay: `Reed claimed that Quill said "no"`."""
        speaker = cues.speaker_of(cue, self._quoted)
        if speaker is None:
            return None
        for verb in self._reporting(cue):
            if lemma(verb) != "report" and cues.speaker_of(verb, self._quoted) != speaker:
                return None
        return Source(cue, speaker)

    def _is_introduced(self, quotation: Quotation, cue: Token) -> bool:
        """Whether a quotation is all that a cue reports, and not a part of the writer's clause."""
        between = [token for token in self._doc[cue.i : quotation.start] if not token.is_space]
        last = between[-1]
        if last.text == ":":
            return True
        if lemma(cue) in cues.JUDGING:
            return quotation.is_sentence and last.is_punct
        bare = last == cue or (last.lower_ == "that" and len(between) == 2)
        own_clause = any(t.dep_ in SUBJECTS and t.i not in self._quoted for t in between)
        return quotation.has_stop and (
            bare or (quotation.is_sentence and (last.is_punct or not own_clause))
        )

    def _mixed(self, quotation: Quotation, source: Source) -> Attribution | None:
        """Reported speech with some of the speaker's words.

        It begins at the cue where the clause alone would mislead: `denied that he was "a crook"`.
        """
        cue, sentence = source.cue, self._sentence
        if report := self._reported_around(cue):
            return report
        clause = self._clause(cue)
        if clause and clause.start <= quotation.start < clause.end:
            return self._indirect(clause, source)
        is_term = len(quotation.text.split()) < SHORTEST_FRAGMENT and lemma(cue) not in cues.NAMING
        if is_term or cue.lower_ == "according" or not cues.can_be_quoted(source.speaker):
            return None
        ends = [child.right_edge.i + 1 for child in cue.rights if child.i < quotation.end]
        end = sentence.outside_quotations(max([quotation.end, *ends]))
        return self._indirect(self._doc[cue.i : end], source)

    def _clause(self, cue: Token) -> Span | None:
        """What a verb of saying reports after it."""
        clauses = [child for child in cue.rights if child.dep_ == "ccomp"]
        if lemma(cue) not in cues.SAYING or not clauses:
            return None
        start = max(clauses[0].left_edge.i, cue.i + 1)
        while start - 1 in self._quoted:
            start -= 1
        # "She explained why it failed" does not say what she said.
        if self._doc[start].lower_ in ("what", "why", "how", "whether", "who", "where"):
            return None
        return self._doc[start : self._sentence.outside_quotations(clauses[-1].right_edge.i + 1)]

    def _reported_speech(self) -> Attribution | None:
        for cue in self._sentence.narration:
            if cue.lower_ != "according" and not (lemma(cue) in cues.SAYING and is_cue(cue)):
                continue
            if report := self._reported_around(cue):
                return report
            if clause := self._clause(cue):
                source = self._source(cue)
                return self._indirect(clause, source) if source else None
        return None

    def _reported_around(self, cue: Token) -> Attribution | None:
        """Speech that commas set off from its cue.

        "According to Quill, it failed", "It failed, Quill said", "The plan, Quill said, failed".
        """
        doc, sentence = self._doc, self._sentence
        speaker = cues.speaker_of(cue, self._quoted)
        according = cue.lower_ == "according"
        if according and cue == sentence.narration[0]:
            end = cue.right_edge.i + 1
            if speaker is None or "," not in doc[end - 1 : end + 1].text:
                return None
            return self._indirect(doc[end : sentence.end], Source(cue, speaker))
        start = cue.i if speaker is None or speaker.i > cue.i else speaker.left_edge.i
        if start <= sentence.start or "," not in doc[max(start - 2, 0) : start].text:
            return None
        source = self._reporting_clause(start)
        if not source or source.cue != cue:
            return None
        before = doc[sentence.start : start]
        if any(
            is_cue(token) and lemma(token) in cues.SAYING
            for token in before
            if token.i not in self._quoted
        ):
            return None
        if (cue.dep_ == "parataxis" and cue.head.i > cue.i) or (according and cue.head.i > cue.i):
            return self._indirect(doc[sentence.start : sentence.end], source)
        governs = (
            according
            or any(child.dep_ == "ccomp" for child in cue.lefts)
            or cue.dep_ == "parataxis"
        )
        if governs and any(token.dep_ in SUBJECTS for token in before) and not self._clause(cue):
            return self._indirect(before, source)
        return None

    def _indirect(self, span: Span, source: Source) -> Attribution | None:
        doc, start, end = self._doc, span.start, min(span.end, self._sentence.end)
        while start < end and (self._is_filler(start) or self._is_complementizer(doc[start])):
            start += 1
        while start < end and self._is_filler(end - 1):
            end -= 1
        if end - start < SHORTEST_REPORT:
            return None
        has_marks = any(index in self._quoted for index in range(start, end))
        parts = ((doc[start].idx, doc[start:end].end_char),)
        return Attribution(start, end, parts, False, has_marks, source.speaker.i, source.cue.i)

    def _is_filler(self, index: int) -> bool:
        token = self._doc[index]
        links = token.pos_ == "CCONJ" or not token.text.strip(_SEPARATORS)
        return token.is_space or (links and index not in self._quoted)

    @staticmethod
    def _is_complementizer(token: Token) -> bool:
        return token.lower_ == "that" and token.dep_ not in (*SUBJECTS, "det")
