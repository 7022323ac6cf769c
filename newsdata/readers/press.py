"""Downloads from press databases, which put many stories in one text file or one page.

The layouts of LexisNexis, Nexis Uni, Factiva and ProQuest are read. A file with several stories in
another layout is refused, so that it is not stored as one article.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import UTC

from newsdata.readers import limits
from newsdata.readers.dates import parse_date
from newsdata.readers.markup import one_line
from newsdata.readers.name_lists import split_authors, split_tags
from newsdata.readers.results import Part, Problem, ReadOptions, UnreadableError
from newsdata.readers.source import Source
from newsdata.readers.tabular.articles import digest
from newsdata.readers.web.items import Item, read_items


def _line(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?m)^[ \t\f\xa0]*+(?:{pattern})[ \t\xa0]*$")


# The lines with which the databases begin or end a story.
NUMBERED = _line(
    r"(?:FOCUS - )?\d+ (?:of|von|de|van|di) \d+ (?i:do[ck]ument\w{0,2})"
    r"|Do[ck]umento? \d+ (?:of|von|de|van|di|sur) \d+"
)
NEXIS_END = _line("End of Document")
FACTIVA_END = _line(r"(?:AN[ \t]+)?Do[ck]umento? ([A-Za-z0-9]{8}\d{8}[a-z0-9]{9})")
# Lines that occur once in each story: a label such as `Byline:`, or a count of words.
LABEL = _line(
    r"(?i:(headline|title|byline|load-date|length|publication date|full text):.*|[\d,]+ words)"
)
RULE = _line(r"[-=_*]{10,}|\f")
DATE_LINE = _line(
    r"(?:\w+: )?(?:[A-Z][a-z]+,? )?"
    r"(?:[A-Z][a-z]{2,8}\.? \d\d?, \d{4}|\d\d?\.? \w{3,9} \d{4}|\d{4}-\d\d-\d\d)"
    r"(?:,? [A-Z][a-z]+day)?"
)
HEAD_CHARACTERS = 300

DAY = re.compile(
    r"(?:[^\W\d]+,? )?"
    r"([^\W\d]{3,}\.? \d\d?,? \d{4}"
    r"|\d\d?\.?(?: de)? [^\W\d]{3,}\.?(?: de)? \d{4}|\d{4}-\d\d-\d\d)\b"
)
LONGEST_DATE_LINE = 100
WIDEST_WRAPPED_LINE = 100
# LexisNexis's labels before and after the text. They are listed, since any `WORD:` might be a
# speaker in a transcript.
LEXIS_HEADER = re.compile(
    r"(?i)(headline|byline|section|length|dateline|highlight|source|autor|rubrik|länge|auteur|"
    r"rubrique|longueur): ?(.*)"
)
LEXIS_FOOTER = re.compile(
    r"(LOAD-DATE|Load-Date|LANGUAGE|GRAPHIC|PUBLICATION-TYPE|DOCUMENT-TYPE|JOURNAL-CODE|SUBJECT|URL|"
    r"UPDATE|SPRACHE|GRAFIK|DATE-CHARGEMENT|LANGUE):|(Graphic|Classification)$|Copyright \d{4} "
)
WORD_COUNT = re.compile(r"[\d,.]+ (words|Wörter|mots|palabras|parole|palavras)$")
COPYRIGHT = re.compile(r"(?i)copyright|©|\(c\)|all rights reserved")
FACTIVA_CODE = re.compile(
    r"(SE|HD|BY|CR|WC|PD|ET|SN|SC|ED|PG|VOL|NGC|GC|CLM|LA|CY|LP|TD|CT|RF|ART|CO|IN|NS|RE|IPC|IPD|"
    r"PUB|AN)(?: (.*))?$"
)
PROQUEST_LABEL = re.compile(
    r"(Title|Author|Abstract|Links|Full text|Credit|Subject|Location|People|Company / organization|"
    r"Illustration|Section|Pages|Publisher|Publication \w+|Language of publication|Source type|"
    r"(?:ProQuest d|D)ocument \w+|Copyright|Last updated|Database): ?(.*)"
)


def read_press_text(source: Source, options: ReadOptions) -> Iterator[Part]:
    source.check_size(limits.DOCUMENT_BYTES)
    return read_stories(source.name, "".join(source.lines(options.encoding)), options)


def read_stories(file: str, text: str, options: ReadOptions) -> Iterator[Part]:
    stories, layout = _split_stories("\n".join(map(one_line, text.splitlines())))
    items, problems = [], []
    for number, (story, database_id) in enumerate(stories, 1):
        # Empty lines are kept, since they end paragraphs.
        item = layout(story.split("\n"))
        if item.body and item.published_at:
            # The id needs the text too, since two stories of one day may both be called "In brief".
            whole = "\0".join([item.source, item.published_at, item.title, item.body])
            item.guid = database_id or digest(whole)
            items.append(item)
        else:
            cause = "has no date or no text where its database puts them."
            problems.append(Problem(file, number, cause, "story"))
    if not items:
        raise many_stories_error()
    yield from read_items(file, items, options)
    yield from problems


def is_press_download(text: str) -> bool:
    """Whether a text holds several stories. This runs on every text file, so it must be fast."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if has_database_marks(text):
        return True
    # A review may list books by `Title:`, but does not put their dates on lines of their own.
    if len(DATE_LINE.findall(text)) < 2:
        return False
    labels = Counter(label.lower() for label in LABEL.findall(text))
    dated = [part for part in RULE.split(text) if DATE_LINE.search(part[:HEAD_CHARACTERS])]
    return max(labels.values(), default=0) > 1 or len(dated) > 1


def has_database_marks(text: str) -> bool:
    """Whether a text has the lines with which a known database begins or ends a story."""
    numbered = len(NUMBERED.findall(text))
    # An ordinary page may have one line such as "1 of 3 documents", above a document viewer.
    if numbered > 1 or (numbered and LABEL.search(text)) or FACTIVA_END.search(text):
        return True
    return NEXIS_END.search(text) is not None and re.search(r"\n ?Body ?\n", text) is not None


def many_stories_error() -> UnreadableError:
    return UnreadableError(
        "holds several stories, in a layout that newskg cannot split. It reads full-text downloads "
        "from LexisNexis, Nexis Uni, Factiva and ProQuest. Otherwise export a table with a row for "
        "each story, or save each story as a file of its own."
    )


def _split_stories(text: str) -> tuple[list[tuple[str, str]], Callable[[list[str]], Item]]:
    """Each story's text with its database's id, if any, and the function that reads the layout."""
    # A story after the last end mark was cut off. It gets no text, and so becomes a problem.
    cut_off = [("", "")]
    if FACTIVA_END.search(text):
        *pieces, rest = FACTIVA_END.split(text)
        is_cut = any(WORD_COUNT.search(line) for line in rest.split("\n"))
        return list(zip(pieces[::2], pieces[1::2], strict=True)) + cut_off * is_cut, _factiva
    if NEXIS_END.search(text):
        *pieces, rest = NEXIS_END.split(text)
        return [(piece, "") for piece in pieces] + cut_off * ("\nBody\n" in rest), _nexis
    if not NUMBERED.search(text):
        raise many_stories_error()
    stories = [(piece, "") for piece in NUMBERED.split(text)[1:]]
    return stories, _proquest if "\nFull text:" in text else _lexis


def _lexis(lines: list[str]) -> Item:
    """Source, date, headline, labels such as `LENGTH:`, the text, and more labels."""
    blocks = _blocks(lines)
    dated = next((n for n, block in enumerate(blocks[:6]) if any(map(_day, block))), None)
    labelled = [n for n, block in enumerate(blocks[:10]) if LEXIS_HEADER.match(block[0])]
    if dated is None or not labelled:
        return Item()
    end, labels = labelled[0], {}
    while end < len(blocks) and (label := LEXIS_HEADER.match(" ".join(blocks[end]))):
        labels[label[1].lower()], end = label[2], end + 1
    headline = " ".join(blocks[labelled[0] - 1]) if labelled[0] - 1 > dated else ""
    return Item(
        title=labels.get("headline", headline),
        abstract=labels.get("highlight", ""),
        body=_until_footer([line for block in blocks[end:] for line in [*block, ""]]),
        category=_section(labels),
        published_at=next(filter(None, map(_day, blocks[dated]))),
        source="" if _day(blocks[0][0]) else blocks[0][0],
        authors=_byline(labels),
    )


def _nexis(lines: list[str]) -> Item:
    """Headline, source, date, labels, a line `Body`, and the text."""
    if "Body" not in lines:
        return Item()
    head = list(filter(None, lines[: lines.index("Body")]))
    # The first story may follow a list of contents, with dates of its own.
    if not (dated := [n for n, line in enumerate(head) if n >= 2 and _day(line)]):
        return Item()
    labels = {m[1].lower(): m[2] for m in map(LEXIS_HEADER.match, head[dated[-1] :]) if m}
    return Item(
        title=head[dated[-1] - 2],
        abstract=labels.get("highlight", ""),
        body=_until_footer(lines[lines.index("Body") + 1 :]),
        category=_section(labels),
        published_at=_day(head[dated[-1]]),
        source=head[dated[-1] - 1],
        authors=_byline(labels),
    )


def _factiva(lines: list[str]) -> Item:
    """Headline, `N words`, date, source, a copyright, and the text. Or the same, with codes."""
    fields = _labelled(lines, FACTIVA_CODE)
    if fields.keys() >= {"HD", "PD"}:
        return Item(
            title=one_line(fields["HD"]),
            body="\n\n".join(filter(None, [fields.get("LP"), fields.get("TD")])),
            category=fields.get("SE", ""),
            published_at=_day(fields["PD"]),
            source=fields.get("SN", ""),
            authors=split_authors(fields.get("BY", "")),
        )
    filled = [(n, line) for n, line in enumerate(lines) if line]
    count = next((k for k, (_, line) in enumerate(filled) if WORD_COUNT.match(line)), 0)
    after = filled[count + 1 : count + 12]
    end = next((n for n, line in after if COPYRIGHT.search(line)), None)
    if not count or end is None:
        return Item()
    # A section may stand before the headline, and a byline after it.
    head = [line for _, line in filled[max(count - 3, 0) : count]]
    above = [line for line in head if not line.startswith("By ")]
    return Item(
        title=max(above, key=len, default=""),
        body=_paragraphs(lines[end + 1 :]),
        published_at=_day(after[0][1]),
        source=next((line for _, line in after[1:] if not re.match(r"\d\d?:\d\d", line)), ""),
        authors=split_authors(next((line for line in head if line not in above), "")),
    )


def _proquest(lines: list[str]) -> Item:
    fields = _labelled([line for line in lines if line.strip("_") or not line], PROQUEST_LABEL)
    return Item(
        title=one_line(fields.get("Title", "")) or next(filter(None, lines), ""),
        body=fields.get("Full text", "").removeprefix("Not available."),
        category=fields.get("Section", ""),
        published_at=_day(fields.get("Publication date", "")),
        source=fields.get("Publication title", "").partition(";")[0],
        authors=split_authors(fields.get("Author", "")),
        tags=split_tags(fields.get("Subject", "")),
    )


def _labelled(lines: list[str], label: re.Pattern[str]) -> dict[str, str]:
    """The text after each label, up to the next label. A repeated label is part of the text."""
    fields: dict[str, list[str]] = {}
    current: list[str] = []
    for line in lines:
        if (found := label.match(line)) and found[1] not in fields:
            current = fields[found[1]] = [found[2] or ""]
        else:
            current.append(line)
    return {name: _paragraphs(text) for name, text in fields.items()}


def _day(line: str) -> str:
    """The date at the start of a short line, in ISO format, or else an empty string."""
    found = DAY.match(line) if len(line) <= LONGEST_DATE_LINE else None
    time = parse_date(found[1], True, UTC) if found else None
    return time.date().isoformat() if time else ""


def _byline(labels: dict[str, str]) -> list[str]:
    return split_authors(labels.get("byline") or labels.get("autor") or labels.get("auteur", ""))


def _section(labels: dict[str, str]) -> str:
    name = labels.get("section", "").partition(";")[0]
    return "" if name.startswith("Pg.") else name


def _until_footer(lines: list[str]) -> str:
    end = next((n for n, line in enumerate(lines) if LEXIS_FOOTER.match(line)), len(lines))
    return _paragraphs(lines[:end])


def _blocks(lines: list[str]) -> list[list[str]]:
    return [block.strip().split("\n") for block in "\n".join(lines).split("\n\n") if block.strip()]


def _paragraphs(lines: list[str]) -> str:
    """If all lines are short, they were wrapped and are joined. Otherwise each is a paragraph."""
    wrapped = all(len(line) <= WIDEST_WRAPPED_LINE for line in lines)
    return "\n\n".join(map(" ".join, _blocks(lines)) if wrapped else filter(None, lines))
