"""The clauses of one sentence that report speech, and what each of them reports."""

from collections.abc import Container, Iterator
from typing import NamedTuple

from spacy.tokens import Span, Token

from kg_build.mentions.english import SUBJECTS
from kg_build.mentions.labels import PERSON, entity_type
from kg_build.quotes import cues
from kg_build.quotes.cues import is_cue, lemma
from kg_build.quotes.marks import Quotation
from kg_build.quotes.sentences import Sentence

# A shorter fragment in quotation marks is as likely to be a term as a speaker's words.
SHORTEST_FRAGMENT = 3
SHORTEST_REPORT = 4
# In tokens, as far as its verb: `"No," the firm's new chairman, Ada Quill, said`.
LONGEST_REPORTING_CLAUSE = 40
_NO_SUBJECT = ("CCONJ", "SCONJ", "ADP", "VERB", "AUX")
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
        if not before and (signer := self._signature(quotation)) is not None:
            return direct(quotation, signer.i)
        after = self._reporting_clause(quotation.end)
        if after and not before and (self._english or quotation.has_comma):
            return direct(quotation, after.speaker.i, after.cue.i)
        if not self._english or not before:
            return None
        cue = self._cue_before(quotation, before)
        if after and quotation.has_comma and not (cue and self._is_separate(after)):
            if quotation.is_sentence and self._follows_punctuation(quotation):
                return direct(quotation, after.speaker.i, after.cue.i)
            if not (cue and self._is_introduced(quotation, cue)):
                return self._indirect(self._doc[self._sentence.start : quotation.end], after)
        if quotation.is_sentence and ":" in self._doc[before[-1].i : quotation.start].text:
            # In `Reed said yes, but Quill was blunt: "No."`, the colon belongs to the last clause.
            clauses = [
                t
                for t in before
                if t.dep_ in SUBJECTS
                and t.i
                and t.left_edge.nbor(-1 if t.left_edge.i else 0).lower_ == "but"
            ]
            last = clauses[-1] if clauses and (cue is None or clauses[-1].i > cue.i) else None
            subject = cues.person_as_subject(before) if last is None else last
            if cue is None or last is not None:
                return (
                    direct(quotation, subject.i)
                    if subject is not None and cues.is_person(subject)
                    else None
                )
        if cue is None:
            return None
        if not (source := self._source(cue)):
            return None
        if self._is_introduced(quotation, cue):
            return direct(quotation, source.speaker.i, cue.i)
        return self._mixed(quotation, source)

    def _is_separate(self, after: Source) -> bool:
        """Whether a clause after a quotation leaves it to the cue before it.

        As in `Quill said "no", according to Reuters` and `After Quill said "no", Reed said: "Go."`
        """
        cue = after.cue
        leads_in = self._doc[cue.i + 1 : cue.i + 2].text == ":"
        reports = any(child.dep_ == "ccomp" for child in cue.rights)
        return cue.lower_ == "according" or lemma(cue) in cues.JUDGING or leads_in or reports

    def _signature(self, quotation: Quotation) -> Token | None:
        """The person after a dash: `"We will win." - Ada Quill, chairman`."""
        words = self._sentence.narration
        dashed = any(dash in self._doc[quotation.end : words[0].i].text for dash in "-–—―")
        if (
            not dashed
            or not quotation.is_sentence
            or any(w.pos_ in ("VERB", "AUX") and w.is_lower for w in words)
        ):
            return None
        head = cues.phrase_head(self._doc[words[0].i : self._sentence.end])
        return head if head is not None and entity_type(head.ent_type_) == PERSON else None

    def _resumed(self, previous: Attribution, quotation: Quotation) -> Attribution | None:
        """A quotation that goes on after its reporting clause, with no other speaker between."""
        if previous.cue is None or previous.cue < previous.end or not previous.has_marks:
            return None
        between = [t for t in self._sentence.narration if previous.cue < t.i < quotation.start]
        if any(t.dep_ in SUBJECTS and t.head.i != previous.cue for t in between):
            return None
        if any(is_cue(token) and token.tag_ != "VBG" for token in between):
            return None
        before = self._doc[quotation.start - 1]
        linked = (
            before.lower_ in ("and", "but", "that")
            and len(quotation.text.split()) >= SHORTEST_REPORT
        )
        goes_on = self._follows_punctuation(quotation) or linked
        return direct(quotation, previous.speaker, previous.cue) if goes_on else None

    def _joined(
        self, first: Attribution, second: Attribution, quotation: Quotation
    ) -> list[Attribution]:
        """The halves of a sentence that its cue splits are one quote, with the cue inside."""
        split = first.cue == second.cue and first.end <= (first.cue or 0) < second.start
        continues = quotation.text[0].islower() and self._follows_punctuation(quotation)
        if split and continues and first.direct and second.direct:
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
        # A capital shows a name that the tagger took for a verb.
        if first.is_lower and (first.pos_ in _NO_SUBJECT or first.tag_.startswith("W")):
            return None
        verb = self._reporting_verb([t for t in words[1:] if t.i not in self._quoted], start)
        if verb is None:
            return None
        speaker = cues.speaker_of(verb, self._quoted)
        if speaker is None and cues.is_passive(verb):
            return None
        if speaker is None or not first.i <= speaker.i < self._sentence.end:
            speaker = cues.phrase_head(self._doc[first.i : verb.i])
        return None if speaker is None else Source(verb, speaker)

    def _reporting_verb(self, words: list[Token], start: int) -> Token | None:
        """The first cue that is not in an aside: `"No," Quill, who denies the charge, said.`"""
        for word in words:
            in_aside = word.dep_ in ("relcl", "acl") or (
                word.tag_ == "VB" and word.head.dep_ == "relcl"
            )
            if word.text in ("said", "told") and word.nbor(-1).tag_ != "WP":
                return word
            if not in_aside and (is_cue(word) or self._is_manner(word, start)):
                return word
        # Taggers take the verb of a short clause for a noun: `"No," the report states.`
        last = words[-1] if 0 < len(words) < SHORTEST_REPORT else None
        return last if last is not None and lemma(last) in cues.SAYING else None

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
        subjects = [token for token in before if token.i > last.i and token.dep_ in SUBJECTS]
        # What follows a main verb is its speaker's, unless a new main clause or a person comes in.
        another = any(t.ent_type_ == "PERSON" or t.head.dep_ in ("conj", "ROOT") for t in subjects)
        if not subjects or (last.dep_ == "ROOT" and not another):
            return self._outer(last)
        return next((token for token in reversed(main) if lemma(token) in cues.SAYING), None)

    def _outer(self, cue: Token) -> Token:
        """In `She said he wanted "a new start"`, the words are hers."""
        if lemma(cue) not in cues.JUDGING:
            return cue
        accusing = (verb for verb in cue.ancestors if lemma(verb) == "accuse" and verb.i < cue.i)
        wants = lemma(cue) in ("want", "believe", "think", "attack", "threaten")
        return next(self._reporting(cue), next(accusing, cue) if wants else cue)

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
        if speaker is None or (speaker.pos_ == "VERB" and speaker.is_lower):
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
        start = source.speaker.left_edge.i if cue.pos_ == "NOUN" else cue.i
        return self._indirect(self._doc[start:end], source)

    def _clause(self, cue: Token) -> Span | None:
        """What a verb of saying reports after it."""
        clauses = [child for child in cue.rights if child.dep_ == "ccomp"]
        if lemma(cue) not in cues.SAYING or not clauses:
            return None
        start = max(clauses[0].left_edge.i, cue.i + 1)
        # A parser may leave the first half of a hyphenated word out.
        while start - 1 in self._quoted or (start > cue.i + 1 and self._is_glued(start)):
            start -= 1
        # "She explained why it failed" does not say what she said.
        if self._doc[start].lower_ in ("what", "why", "how", "whether", "who", "where"):
            return None
        return self._doc[start : self._sentence.outside_quotations(clauses[-1].right_edge.i + 1)]

    def _is_glued(self, index: int) -> bool:
        before = self._doc[index - 1]
        return not before.whitespace_ and "-" in (before.text, self._doc[index].text)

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
