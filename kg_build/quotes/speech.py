"""Finding the speech in a Doc, and the words that name each speaker.

Who those words stand for is left to `kg_build.coreference`.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from spacy.tokens import Doc, Span, Token

from kg_build.mentions.english import SUBJECTS
from kg_build.quotes import cues
from kg_build.quotes.cues import is_cue, lemma
from kg_build.quotes.marks import Quotation
from kg_build.quotes.sentences import Sentence, sentences_of
from newsdata.text import words

# A shorter fragment in quotation marks is as likely to be a term as a speaker's words.
SHORTEST_FRAGMENT = 3
SHORTEST_REPORT = 4
# The words of a reporting clause, as far as its verb: `"No," the firm's new chairman said`.
LONGEST_REPORTING_CLAUSE = 30
BEFORE_A_TITLE = words(
    """titled entitled headlined named so-called book film movie song album single show series
    novel programme program play memoir documentary word term nickname"""
)
NAMING = words("call describe brand dub label term deem dismiss condemn hail denounce")
SMALL_WORDS = words("a an the of and or in on at to for with from by is")
_TRAILING = ",;:.—–-"


class Attribution(NamedTuple):
    """Something said. `start`, `end`, `speaker` and `cue` are tokens."""

    start: int
    end: int
    parts: tuple[tuple[int, int], ...]
    """The characters to store, as one quote for each part."""
    direct: bool
    speaker: int
    """The head of the phrase that names the speaker."""
    cue: int | None
    has_marks: bool
    rule: str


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
        for number, sentence in enumerate(self.sentences):
            self.by_sentence.append(list(self._attribute(sentence, number)))

    @property
    def attributions(self) -> list[Attribution]:
        return [one for found in self.by_sentence for one in found]

    def is_nested(self, index: int, number: int) -> bool:
        """Whether a token of a sentence follows a quotation mark inside a quotation."""
        around = [one for one in self.sentences[number].quotations if one.start < index < one.end]
        return any(
            t.tag_ == "``"
            for one in around
            for t in self.doc[one.start + 1 : index]
            if t.text != self.doc[one.start].text
        )

    def _attribute(self, sentence: Sentence, number: int) -> Iterator[Attribution]:
        spoken = [one for one in sentence.quotations if not self._is_title(one)]
        if not sentence.narration:
            yield from self._without_cue(spoken, number)
            return
        found: list[Attribution] = []
        for quotation in spoken:
            if found and quotation.end <= found[-1].end:
                continue
            if one := self._with_cue(quotation, sentence, found[-1] if found else None):
                found[-1:] = self._joined(found[-1], one) if found else [one]
        if not found and self._english and (report := self._reported(sentence)):
            found.append(report)
        for one in found:
            if (
                one.cue is None
                or not self._english
                or cues.was_said(self.doc[one.cue], self.quoted)
            ):
                yield one

    def _with_cue(
        self, quotation: Quotation, sentence: Sentence, previous: Attribution | None
    ) -> Attribution | None:
        before = [token for token in sentence.narration if token.i < quotation.start]
        after = self._reporting_clause(quotation.end, sentence)
        if not before and after and (self._english or self._has_comma(quotation)):
            return self._direct(quotation, *after, "after")
        if previous and previous.direct and self._resumes(previous, quotation, before):
            return previous._replace(
                start=quotation.start, end=quotation.end, parts=quotation.parts
            )
        if not self._english:
            return None
        cue = self._cue_before(quotation, before)
        if after and self._is_sentence(quotation) and self._has_comma(quotation):
            return self._direct(quotation, *after, "after, late")
        if cue is not None:
            speaker = cues.speaker_of(cue, self.quoted)
            if speaker is None or self._is_hearsay(cue, speaker):
                return None
            if self._is_introduced(quotation, cue):
                return self._direct(quotation, cue, speaker, "before")
            return self._mixed(quotation, cue, speaker, sentence)
        if before and sentence.has_colon_before(quotation):
            speaker = self._person_subject(before)
            if speaker is not None and self._is_sentence(quotation):
                return self._direct(quotation, None, speaker, "colon")
        return None

    def _direct(
        self, quotation: Quotation, cue: Token | None, speaker: Token, rule: str
    ) -> Attribution:
        index = None if cue is None else cue.i
        return Attribution(*quotation, True, speaker.i, index, True, rule)

    def _indirect(self, span: Span, cue: Token, speaker: Token, rule: str) -> Attribution | None:
        start, end = span.start, span.end
        while start < end and (self._is_filler(start) or self.doc[start].lower_ == "that"):
            start += 1
        while start < end and self._is_filler(end - 1):
            end -= 1
        if end - start < SHORTEST_REPORT:
            return None
        span = self.doc[start:end]
        has_marks = not self.quoted.isdisjoint(range(start, end))
        parts = ((span.start_char, span.end_char),)
        return Attribution(start, end, parts, False, speaker.i, cue.i, has_marks, rule)

    def _is_filler(self, index: int) -> bool:
        token = self.doc[index]
        return token.is_space or (index not in self.quoted and not token.text.strip(_TRAILING))

    def _reporting_clause(self, start: int, sentence: Sentence) -> tuple[Token, Token] | None:
        """The cue and the speaker of `she said` or `said Ada Quill`, if that begins at a token."""
        clause = []
        for token in self.doc[start : min(sentence.end, start + LONGEST_REPORTING_CLAUSE)]:
            if clause or not (token.is_punct or token.is_space):
                clause.append(token)
        if not clause or clause[0].i in self.quoted:
            return None
        first = clause[0]
        if not self._english:
            subjects = [c for c in first.rights if c.dep_ in ("nsubj", "sb")]
            return (first, subjects[0]) if first.pos_ == "VERB" and subjects else None
        if first.lower_ == "as" and len(clause) > 1:
            first = clause[1]
        rest = self.doc[first.i + 1 : sentence.end]
        if first.lower_ == "according":
            rest = rest[1:]
        if first.lower_ == "according" or (
            first.tag_ != "VBG" and (is_cue(first) or self._is_manner(first, start))
        ):
            speaker = cues.phrase_head(rest)
            return None if speaker is None or speaker.i in self.quoted else (first, speaker)
        if first.pos_ in ("CCONJ", "SCONJ", "ADP", "VERB", "AUX") or first.tag_.startswith("W"):
            return None
        for verb in clause[1:]:
            if verb.i in self.quoted or not (is_cue(verb) or self._is_manner(verb, start)):
                continue
            aside = verb.dep_ in ("relcl", "acl") or verb.head.dep_ == "relcl"
            if aside and any(later.lower_ == "said" for later in clause if later.i > verb.i):
                continue
            speaker = cues.speaker_of(verb, self.quoted)
            if speaker is None or not first.i <= speaker.i < sentence.end:
                passive = any(child.dep_ == "auxpass" for child in verb.lefts)
                speaker = None if passive else cues.phrase_head(self.doc[first.i : verb.i])
            if speaker is not None:
                return verb, speaker
        return None

    def _is_manner(self, verb: Token, start: int) -> bool:
        """Whether a verb that is no known cue takes a cue's place: `"Never," she fumed.`"""
        comma = "," in self.doc[max(start - 2, 0) : start + 1].text
        takes_object = any(c.dep_ in ("dobj", "attr", "acomp", "xcomp") for c in verb.rights)
        governs = any(child.i in self.quoted for child in verb.lefts)
        return (
            comma
            and verb.pos_ == "VERB"
            and verb.tag_ in ("VBD", "VBZ")
            and governs
            and not takes_object
        )

    def _resumes(self, previous: Attribution, quotation: Quotation, before: list[Token]) -> bool:
        """Whether a quotation goes on after its reporting clause, with no other cue between."""
        between = [token for token in before if token.i >= previous.end]
        if self._english and any(is_cue(token) and token.i != previous.cue for token in between):
            return False
        return not between or self.doc[quotation.start - 1].is_punct

    def _joined(self, first: Attribution, second: Attribution) -> list[Attribution]:
        """The halves of a sentence that its cue splits are one quote, with the cue inside."""
        split = first.cue == second.cue and first.cue is not None and first.cue < second.start
        if split and first.direct and self._text[second.parts[0][0]].islower():
            middle = first.parts[-1][0], second.parts[0][1]
            parts = (*first.parts[:-1], middle, *second.parts[1:])
            return [first._replace(end=second.end, parts=parts)]
        return [second] if second.start <= first.start else [first, second]

    def _cue_before(self, quotation: Quotation, before: list[Token]) -> Token | None:
        """The cue that a quotation depends on, or else the last one before it."""
        candidates = [token for token in before if is_cue(token)]
        if not candidates:
            return None
        last = candidates[-1]
        if last.i == before[-1].i and lemma(last) not in cues.JUDGING:
            return last
        for above in self.doc[quotation.start : quotation.end].root.ancestors:
            if above in candidates:
                return self._outer(above)
        main = [token for token in candidates if token.dep_ not in ("relcl", "acl")]
        if self._is_sentence(quotation) and self.doc[before[-1].i + 1].text in (":", ","):
            return self._outer(main[-1]) if main else last
        return next((token for token in reversed(main) if lemma(token) in cues.SAYING), None)

    def _outer(self, cue: Token) -> Token:
        """In `She said he wanted "a new start"`, the words are hers."""
        if lemma(cue) not in cues.JUDGING:
            return cue
        return next((verb for verb in self._reporting(cue) if verb.i < cue.i), cue)

    def _reporting(self, token: Token) -> Iterator[Token]:
        """The cues whose reported clause holds a token."""
        for above in (token, *token.ancestors):
            head = above.head
            if above.dep_ == "ccomp" and lemma(head) in cues.SAYING and head.i not in self.quoted:
                yield head

    def _is_hearsay(self, cue: Token, speaker: Token) -> bool:
        """As in `Reed claimed that Quill said "no"`. Not `Quill said she told him "no"`."""
        return any(
            verb.i < cue.i
            and lemma(verb) != "report"
            and speaker.pos_ != "PRON"
            and cues.speaker_of(verb, self.quoted) != speaker
            for verb in self._reporting(cue)
        )

    def _is_introduced(self, quotation: Quotation, cue: Token) -> bool:
        """Whether a quotation is all that a cue reports, and not a part of the writer's clause."""
        before = self.doc[cue.i : quotation.start]
        last = next(token for token in reversed(before) if not token.is_space)
        if last.text == ":" or (len(quotation.parts) > 1 and last.is_punct):
            return True
        if lemma(cue) in cues.JUDGING and not self._is_sentence(quotation):
            return False
        ends = self._words(quotation).endswith((".", "?", "!", ",")) or any(
            token.text == "." for token in self.doc[quotation.end : quotation.end + 1]
        )
        own_clause = any(t.dep_ in SUBJECTS and t.i not in self.quoted for t in before)
        bare = last == cue or (last.lower_ == "that" and len(before) == 2)
        return ends and (
            bare or (self._is_sentence(quotation) and (last.is_punct or not own_clause))
        )

    def _mixed(
        self, quotation: Quotation, cue: Token, speaker: Token, sentence: Sentence
    ) -> Attribution | None:
        """Reported speech with some of the speaker's words.

        It begins at the cue where the clause alone would mislead: `denied that he was "a crook"`.
        """
        clause = self._clause(cue, sentence)
        if clause and clause.start <= quotation.start < clause.end:
            return self._indirect(clause, cue, speaker, "mixed")
        if cue.lower_ == "according":
            return None
        if len(self._words(quotation).split()) < SHORTEST_FRAGMENT and lemma(cue) not in NAMING:
            return None
        governed = [child.right_edge.i + 1 for child in cue.rights if child.i < quotation.end]
        end = sentence.outside_quotations(min(max([quotation.end, *governed]), sentence.end))
        return self._indirect(self.doc[cue.i : end], cue, speaker, "fragment")

    def _clause(self, cue: Token, sentence: Sentence) -> Span | None:
        """What a verb of saying reports after it."""
        clauses = [child for child in cue.rights if child.dep_ == "ccomp"]
        if lemma(cue) not in cues.SAYING or not clauses:
            return None
        start = max(clauses[0].left_edge.i, cue.i + 1)
        while start - 1 in self.quoted:
            start -= 1
        end = sentence.outside_quotations(min(clauses[-1].right_edge.i + 1, sentence.end))
        return self.doc[start:end]

    def _reported(self, sentence: Sentence) -> Attribution | None:
        """Speech in the writer's words, with the cue before it or after it."""
        doc = self.doc
        for cue in sentence.narration:
            according = cue.lower_ == "according"
            if not (according or (lemma(cue) in cues.SAYING and is_cue(cue))):
                continue
            if clause := self._clause(cue, sentence):
                speaker = cues.speaker_of(cue, self.quoted)
                if speaker is None or self._is_hearsay(cue, speaker):
                    return None
                return self._indirect(clause, cue, speaker, "reported")
            if according and cue.i == sentence.narration[0].i:
                speaker = cues.speaker_of(cue, self.quoted)
                end = cue.right_edge.i + 1
                if speaker is not None and "," in (doc[end - 1].text, doc[end : end + 1].text):
                    return self._indirect(doc[end : sentence.end], cue, speaker, "according")
            elif report := self._reported_before(cue, sentence):
                return report
        return None

    def _reported_before(self, cue: Token, sentence: Sentence) -> Attribution | None:
        """As in "The plan has failed, Quill said"."""
        if cue.lower_ != "according" and not any(c.dep_ == "ccomp" for c in cue.lefts):
            return None
        speaker = cues.speaker_of(cue, self.quoted)
        start = cue.i if speaker is None or speaker.i > cue.i else speaker.left_edge.i
        if start <= sentence.start or "," not in self.doc[max(start - 2, 0) : start].text:
            return None
        found = self._reporting_clause(start, sentence)
        content = self.doc[sentence.start : start]
        if not found or found[0] != cue or not any(t.dep_ in SUBJECTS for t in content):
            return None
        return self._indirect(content, *found, "reported, after")

    def _without_cue(self, spoken: list[Quotation], number: int) -> Iterator[Attribution]:
        """A sentence that is all in quotation marks."""
        sentence = self.sentences[number]
        for quotation in spoken:
            following = self.sentences[number + 1 : number + 2]
            if following and (clause := self._bare_clause(following[0])):
                yield self._direct(quotation, *clause, "next")
            elif not number or not self._is_sentence(quotation):
                continue
            elif earlier := self.by_sentence[number - 1]:
                last = earlier[-1]
                rule = f"continued {sentence.opens_paragraph} {last.direct} {last.cue is None}"
                yield self._direct(quotation, None, self.doc[last.speaker], rule)
            elif self._english and (speaker := self._introduced(number - 1)) is not None:
                yield self._direct(
                    quotation,
                    None,
                    speaker,
                    f"introduced {sentence.opens_paragraph} {is_cue(speaker.head)}",
                )

    def _bare_clause(self, sentence: Sentence) -> tuple[Token, Token] | None:
        """The second sentence of `"Why?" Quill asked.`"""
        if sentence.opens_paragraph or sentence.quotations:
            return None
        found = self._reporting_clause(sentence.start, sentence)
        if not found or lemma(found[0]) in cues.JUDGING:
            return None
        reports = any(child.dep_ in ("ccomp", "xcomp") for child in found[0].rights)
        return None if reports else found

    def _introduced(self, number: int) -> Token | None:
        """The person whose view a sentence gives: `Quill rejected the plan. "It is a mess."`"""
        speaker = self._person_subject(self.sentences[number].narration)
        return speaker if speaker is not None and cues.was_said(speaker.head, self.quoted) else None

    def _person_subject(self, narration: list[Token]) -> Token | None:
        """The main subject, if it is a person. A name alone counts too: `Quill: "No."`"""
        for token in narration:
            is_main = token.dep_ == "ROOT" or (token.dep_ == "nsubj" and token.head.dep_ == "ROOT")
            if is_main and (token.ent_type_ == "PERSON" or token.lower_ in ("he", "she")):
                return token
        return None

    def _words(self, quotation: Quotation) -> str:
        return self._text[quotation.parts[0][0] : quotation.parts[-1][1]]

    def _has_comma(self, quotation: Quotation) -> bool:
        after = self.doc[quotation.end : quotation.end + 1].text
        return after == "," or self._words(quotation).endswith((",", "?", "!"))

    def _is_sentence(self, quotation: Quotation) -> bool:
        """Whether it is written as a sentence, with a capital and a stop or a comma."""
        said = self._words(quotation)
        after = self.doc[quotation.end : quotation.end + 1].text
        stopped = not said[-1].isalnum() or after in (".", ",")
        first = self.doc[quotation.start + 1 : quotation.start + 2]
        return stopped and not said[0].islower() and bool(first)

    def _is_title(self, quotation: Quotation) -> bool:
        """Whether the marks set off the title of a work, a name or a term."""
        if not self._english:
            return False
        before = [t.lower_ for t in self.doc[max(quotation.start - 3, 0) : quotation.start]]
        before = [word for word in before if word != ","]
        if before[-3:] == ["so", "-", "called"] or before[-2:] == ["known", "as"]:
            return True
        said = self._words(quotation)
        main = [word for word in re.findall(r"[^\W\d_][\w'’]*", said) if word not in SMALL_WORDS]
        if before and before[-1] in BEFORE_A_TITLE and not self._opens_sentence(quotation):
            return self.doc[quotation.start - 1].text != "," or len(main) < 6
        capitals = all(word[0].isupper() for word in main) and not said.isupper()
        return (
            capitals
            and not self._opens_sentence(quotation)
            and not (before and before[-1] in ("said", ":"))
        )

    def _opens_sentence(self, quotation: Quotation) -> bool:
        before = self.doc[max(quotation.start - 1, 0) : quotation.start]
        return all(token.is_space or token.text in '.?!"”' for token in before)
