"""The values among an event's arguments: its date's words, its amount, its share and its detail."""

import re
from collections.abc import Iterator

from spacy.tokens import Doc, Span

from kg_build.model.predictions import PredictedEvent
from kg_build.values import Amount, is_money_word, parse_amount, parse_share
from newsdata.text import words

# The least probability of an argument.
ARGUMENT_THRESHOLD = 0.5

# An amount is a price, a fine, damages or a contract's value, and never a profit or a saving.
WITH_AMOUNT = words("acquisition deal appointment departure lawsuit penalty award")
PER_SHARE = re.compile(
    r"(?:\([^()]*\) ?)?(?:in cash |cash )?[- ]*"
    r"(?:(?:a|an|per|for (?:each|every|one))[- ]+(?:[\w.']+ ){0,3}?(?:share|adr|unit)\b|apiece)",
    re.IGNORECASE,
)
# In tokens: how far to look for the rest of a price or of a score.
CONTEXT = 14
SCORE = re.compile(r"(?:\d+[-–]\d+(?: ?\(\d+(?:[-–/]\d+)?\))?(?:,? (?=\d+[-–]\d))?)+")


def date_of(event: PredictedEvent, doc: Doc) -> Span | None:
    return next(_likely(event, "date", doc), None)


def share_of(event: PredictedEvent, doc: Doc) -> float | None:
    span = next(_likely(event, "share", doc), None)
    return parse_share(span.text) if span else None


def detail_of(event: PredictedEvent, doc: Doc) -> str | None:
    """A score is given whole, even if the model marked only some of its sets."""
    span = next(_likely(event, "detail", doc), None)
    if span is None or len(span.text) == 1:
        return None
    around = doc[max(span.start - CONTEXT, 0) : span.end + CONTEXT]
    for score in SCORE.finditer(around.text):
        if score.start() <= span.start_char - around.start_char < score.end():
            return score[0]
    return " ".join(span.text.split())


def amount_of(event: PredictedEvent, doc: Doc) -> Amount | None:
    if event.kind not in WITH_AMOUNT:
        return None
    for span in _likely(event, "amount", doc):
        span = _whole_amount(_unconverted(span))
        following = doc[span.end : min(span.end + CONTEXT, span.sent.end)].text
        if not PER_SHARE.match(following) and (amount := parse_amount(span.text)):
            return amount
    return None


def _likely(event: PredictedEvent, argument: str, doc: Doc) -> Iterator[Span]:
    for node, probability in event.arguments.get(argument, ()):
        if probability >= ARGUMENT_THRESHOLD:
            yield doc[node.start : node.end]


def _unconverted(span: Span) -> Span:
    """For the second sum of "$9.3bn (£5bn)", the first."""
    doc, bracket = span.doc, _whole_amount(span).start - 1
    if bracket < 1 or doc[bracket].text != "(":
        return span
    numbers = [token for token in doc[max(bracket - 3, 0) : bracket] if token.text[0].isdigit()]
    first = _whole_amount(doc[numbers[-1].i : numbers[-1].i + 1]) if numbers else span
    return first if first.end == bracket and len(first) > 1 else span


def _whole_amount(span: Span) -> Span:
    """A span that stops short of its "million" or its "$" would give a wrong sum."""
    doc, start, end = span.doc, span.start, span.end
    while start and is_money_word(doc[start - 1].text):
        start -= 1
    while end < len(doc) and is_money_word(doc[end].text):
        end += 1
    return doc[start:end]
