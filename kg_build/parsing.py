"""Running a spaCy pipeline over articles, and turning its Docs into rows of mentions and facts.

An article's fields are repaired and parsed as one text, and offsets are mapped back to the stored
fields. Foreign text that is marked as English is skipped, as the results would be nonsense.
"""

import re
from collections.abc import Iterable, Iterator
from hashlib import blake2b
from typing import Any, NamedTuple

import polars as pl
from spacy.language import Language
from spacy.tokens import Doc

from kg_build.events.component import Report
from kg_build.events.rows import PARSED_REPORT, report_row
from kg_build.mentions.components import make_doc
from kg_build.mentions.preprocessing import RepairedText
from kg_build.mentions.rows import EXTRA_COLUMNS, mention_rows
from kg_build.quotes import table as quote_table
from kg_build.quotes.component import Quote
from kg_build.relations.component import Fact
from kg_build.tables import MENTIONS, STATED
from newsdata.ontology import HOLDS
from newsdata.tables import TEXT_FIELDS
from newsdata.text import words

Row = dict[str, Any]

SEPARATOR = "\n\n"
OFFSETS = "start", "end"
# In characters. Larger Docs and batches need more memory, and are no faster.
LONGEST_DOC = 100_000
BATCH_CHARACTERS = 20_000
# Where a longer text is cut, the best place first.
BREAKS = "\n\n", "\n", ". ", "。", " "

_MENTION = {name: kind for name, kind in MENTIONS.items() if name != "article_id"}
# A mention's sentence, as offsets into the same field.
_MENTION |= {"sentence_start": pl.Int32(), "sentence_end": pl.Int32()} | EXTRA_COLUMNS
_FACT = {name: kind for name, kind in STATED.items() if name not in ("id", "article_id")}
# A digest of what a fact says, without its offsets.
_FACT |= {"statement": pl.String()}
# One row for each text.
RESULTS = pl.Schema(
    {
        "key": pl.String(),
        "foreign": pl.Boolean(),
        "mentions": pl.List(pl.Struct(_MENTION)),
        "facts": pl.List(pl.Struct(_FACT)),
        "reports": pl.List(pl.Struct(PARSED_REPORT)),
        "quotes": pl.List(pl.Struct(quote_table.PARSED)),
    }
)

# `is_foreign` reads this many characters.
LANGUAGE_SAMPLE = 2_000
MIN_FOREIGN_WORDS = 3

# The small words inside a name: Oscar de la Hoya.
PARTICLES = re.compile(
    r"(?<=\w )(?:(?:de|del|della|da|di|du|la|le|van|von|der|den|al|el) )+(?=[A-Z])"
)
LOWER_CASE_WORD = re.compile(r"(?<![\w'’./@-])[a-zß-öø-ž]+(?![\w'’/@-])")
LETTER = re.compile(r"[^\W\d_]")
LATIN_LETTER = re.compile(r"[A-Za-zÀ-ÖØ-öø-ɏḀ-ỿ]")

ENGLISH_WORDS = words("""
the of and to is was that with on by from it he she they has have had are were be been said says
this but not his her their its will would after over as who what how why you we new about into out
up
""")
# Frequent words of other languages in the Latin script, less those that English has too.
FOREIGN_WORDS = words("""
og på til af av er det ikke med fra har som om efter etter kan skal vil sig seg blev ble så når hvor
nu nå att och är för från inte ett den en et un une der das und ist nicht mit von für auf dem des
ein eine im zu sich bei nach wird aus über auch het een van voor niet zijn op naar bij ook dat de la
le les du est dans pour sur au aux qui que avec à el los las del por con para una se su más es al il
di che della nel è sono gli dei alla da em não uma dos os ao na ja ei oli että się nie że jest w z
je za od și în cu pe ve bir bu için ile yang dan untuk dengan của và
""")


class _Field(NamedTuple):
    """One of an article's fields. `start` is where its repaired text begins in the whole text."""

    name: str
    stored: str
    repaired: RepairedText
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.repaired.text)

    def stored_span(self, start: int, end: int) -> tuple[int, int]:
        """Map a range of the whole text to the stored field, clipped and without outer spaces."""
        start, end = max(start - self.start, 0), min(end, self.end) - self.start
        text = self.repaired.text[start:end]
        return self.repaired.stored_span(end - len(text.lstrip()), start + len(text.rstrip()))


class _ArticleText:
    """One article's fields as a single text, and the rows found in it so far."""

    def __init__(self, article: Row) -> None:
        self.fields: list[_Field] = []
        for name in TEXT_FIELDS:
            if stored := article[name]:
                start = self.fields[-1].end + len(SEPARATOR) if self.fields else 0
                self.fields.append(_Field(name, stored, RepairedText(stored), start))
        self.text = SEPARATOR.join(field.repaired.text for field in self.fields)
        self.annotations = [
            note | {side: field.start + field.repaired.offset(note[side]) for side in OFFSETS}
            for note in article["annotations"] or ()
            for field in self.fields
            if field.name == note["field"]
        ]
        self.sentences = 0
        self.mentions: list[Row] = []
        self.facts: dict[str, Row] = {}
        self.reports: dict[str, Row] = {}
        self.quotes: list[Row] = []

    def collect(self, doc: Doc, offset: int) -> None:
        """Add the mentions and facts of the Doc that begins at `offset` in the text."""
        sentences = [(sentence.start_char, sentence.end_char) for sentence in doc.sents]
        fields = {}
        for row in mention_rows(doc):
            start, end = row["start"] + offset, row["end"] + offset
            if field := next((f for f in self.fields if f.start <= start and end <= f.end), None):
                fields[row["start"], row["end"]] = field
                opens, closes = sentences[row["sentence"]]
                opens, closes = field.stored_span(opens + offset, max(closes + offset, end))
                start, end = field.stored_span(start, end)
                found = {
                    "field": field.name,
                    "start": start,
                    "end": end,
                    "text": field.stored[start:end],
                    "sentence": row["sentence"] + self.sentences,
                    "sentence_start": opens,
                    "sentence_end": closes,
                }
                self.mentions.append(row | found)
        for fact in doc._.facts:
            field = fields.get(fact.subject)
            # The object of a HOLDS fact is a post, which is no mention.
            is_post = fact.relation == HOLDS and fact.office
            other = (fact.of or fact.subject) if is_post else fact.object
            if field and field is fields.get(other):
                self._add_fact(fact, field, offset)
        for quote in doc._.quotes:
            self._add_quote(quote, fields, offset)
        for report in doc._.events:
            self._add_report(report, offset)
        self.sentences += len(sentences)

    def _add_report(self, report: Report, offset: int) -> None:
        field = next(f for f in self.fields if report.trigger[0] + offset < f.end)

        def stored(span: tuple[int, int]) -> tuple[int, int] | None:
            start, end = span[0] + offset, span[1] + offset
            return (
                field.stored_span(start, end) if field.start < end and start < field.end else None
            )

        row = report_row(report, field.name, field.stored, stored)
        self.reports.setdefault(row["statement"], row)

    def _add_quote(self, quote: Quote, names: dict[tuple[int, int], _Field], offset: int) -> None:
        """Add a quote, if its words and its speaker are in one field."""
        first, *_, last = sorted(end + offset for end in (*quote.words, *quote.speaker))
        field = next((f for f in self.fields if f.start <= first and last <= f.end), None)
        if field is None:
            return

        def stored(span: tuple[int, int], field: _Field = field) -> tuple[int, int]:
            return field.stored_span(span[0] + offset, span[1] + offset)

        def key(name: tuple[int, int]) -> str:
            return quote_table.name_key(names[name].name, stored(name, names[name])[0])

        (start, end), speaker = stored(quote.words), stored(quote.speaker)
        row = {
            "field": field.name,
            "start": start,
            "end": end,
            "text": field.stored[start:end],
            "direct": quote.direct,
            "has_marks": quote.has_marks,
            "speaker": field.stored[slice(*speaker)],
            "speaker_start": speaker[0],
            "speaker_end": speaker[1],
            "speaker_name": key(quote.name) if quote.name in names else None,
            "about_names": [key(name) for name in quote.about if name in names],
        }
        self.quotes.append(row)

    def _add_fact(self, fact: Fact, field: _Field, offset: int) -> None:
        subject, target, sentence = (
            field.stored_span(start + offset, end + offset)
            for start, end in (fact.subject, fact.object, fact.sentence)
        )
        texts = [field.stored[start:end] for start, end in (subject, target, sentence)]
        said = "|".join((fact.relation, fact.predicate or "", *texts))
        statement = blake2b(" ".join(said.split()).encode(), digest_size=8).hexdigest()
        row = {
            "field": field.name,
            "relation": fact.relation,
            "predicate": fact.predicate,
            "subject_start": subject[0],
            "subject_end": subject[1],
            "object_start": target[0],
            "object_end": target[1],
            "sentence": texts[-1],
            "confidence": fact.confidence,
            "former": fact.former,
            "role": fact.role,
            "office": fact.office,
            "share": fact.share,
            "since_text": fact.since_text,
            "until_text": fact.until_text,
            "of_start": fact.of and field.stored_span(*(end + offset for end in fact.of))[0],
            "vector": fact.vector,
            "nearest_example": fact.nearest_example,
            "statement": statement,
        }
        self.facts.setdefault(statement, row)


class _Piece(NamedTuple):
    """A range of an article's text that is parsed as one Doc."""

    document: _ArticleText
    start: int
    end: int


def parse(nlp: Language, articles: list[Row]) -> pl.DataFrame:
    """RESULTS for articles that have a `key`, the text fields and `annotations`."""
    documents = [_ArticleText(article) for article in articles]
    foreign = [nlp.lang == "en" and is_foreign(document.text) for document in documents]
    pieces = (p for d, skip in zip(documents, foreign, strict=True) if not skip for p in _pieces(d))
    for batch in _batches(pieces):
        docs = nlp.pipe((_doc(nlp, piece) for piece in batch), batch_size=len(batch))
        for piece, doc in zip(batch, docs, strict=True):
            piece.document.collect(doc, piece.start)
    columns = {
        "key": [article["key"] for article in articles],
        "foreign": foreign,
        "mentions": _nested([document.mentions for document in documents], _MENTION),
        "facts": _nested([list(document.facts.values()) for document in documents], _FACT),
        "reports": _nested([list(one.reports.values()) for one in documents], PARSED_REPORT),
        "quotes": _nested([document.quotes for document in documents], quote_table.PARSED),
    }
    return pl.DataFrame(columns, schema=RESULTS)


def _nested(groups: list[list[Row]], schema: dict[str, pl.DataType]) -> pl.Series:
    """A list of structs for each group. polars is far slower to build that from nested lists."""
    columns = {name: [row.get(name) for rows in groups for row in rows] for name in schema}
    numbers = [number for number, rows in enumerate(groups) for _ in rows]
    flat = pl.DataFrame(columns, schema=schema).select(
        number=pl.Series(numbers, dtype=pl.Int64), rows=pl.struct(pl.all())
    )
    every = pl.DataFrame({"number": range(len(groups))})
    lists = every.join(flat.group_by("number").agg("rows"), "number", "left", maintain_order="left")
    return lists.select(pl.col("rows").fill_null([])).to_series()


def _pieces(document: _ArticleText) -> Iterator[_Piece]:
    """The whole text, or pieces of a very long one, cut at a paragraph break where possible."""
    text, start = document.text, 0
    while start < len(text):
        end = min(start + LONGEST_DOC, len(text))
        if end < len(text):
            middle = start + LONGEST_DOC // 2
            cuts = ((text.rfind(mark, middle, end), mark) for mark in BREAKS)
            end = next((cut + len(mark) for cut, mark in cuts if cut >= 0), end)
        yield _Piece(document, start, end)
        start = end


def _batches(pieces: Iterable[_Piece]) -> Iterator[list[_Piece]]:
    batch: list[_Piece] = []
    characters = 0
    for piece in pieces:
        batch.append(piece)
        characters += piece.end - piece.start
        if characters >= BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def _doc(nlp: Language, piece: _Piece) -> Doc:
    document, start, end = piece
    inside = [a for a in document.annotations if start <= a["start"] and a["end"] <= end]
    shifted = [note | {side: note[side] - start for side in OFFSETS} for note in inside]
    return make_doc(nlp, document.text[start:end], shifted)


def is_foreign(text: str) -> bool:
    """Whether a text is plainly not English, by its script or by its function words.

    Words with a capital are ignored, so foreign names do not count. A short title may pass for
    English.
    """
    sample = text[:LANGUAGE_SAMPLE]
    if not sample.isascii() and 2 * len(LATIN_LETTER.findall(sample)) < len(LETTER.findall(sample)):
        return True
    small = LOWER_CASE_WORD.findall(PARTICLES.sub("", sample))
    foreign = [word for word in small if word in FOREIGN_WORDS or not word.isascii()]
    if len(set(foreign)) < MIN_FOREIGN_WORDS or 10 * len(foreign) < len(small):
        return False
    return len(foreign) > 3 * sum(word in ENGLISH_WORDS for word in small)
