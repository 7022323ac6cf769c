"""Text files: one article each. The first line is its title, and the folder is its category."""

from collections.abc import Iterator

import polars as pl

from newsdata import spool
from newsdata.readers.results import ArticleBatches, Problem, ReadOptions, UnreadableError
from newsdata.readers.source import Source, is_valid_unicode
from newsdata.tables import MAX_ARTICLE_CHARACTERS

LONGEST_TITLE = 200
COLUMNS = dict.fromkeys(["id", "title", "body", "category", "file"], pl.String)


class TextFiles:
    """Collects a folder's text files in batches, since one transaction for each would be slow."""

    def __init__(self, options: ReadOptions) -> None:
        self._options, self._spool = options, spool.Spool()
        self._ids: set[str] = set()
        self._rows: list[tuple[str | None, ...]] = []
        self._characters = 0

    def add(self, source: Source) -> Iterator[Problem]:
        title, body = _title_and_body(source, self._options)
        folder = source.relative.parent
        name = str(folder / source.plain_name.stem)
        if not is_valid_unicode(str(source.path)):
            yield Problem(ascii(source.name), None, "has a name that is not UTF-8. Rename it.")
        elif name in self._ids:
            yield Problem(source.name, None, f"would share the id '{name}'. Rename the file.")
        else:
            self._ids.add(name)
            self._rows.append((name, title, body, folder.name or None, str(source.path)))
            self._characters += len(body)
            if len(self._rows) == spool.BATCH_ROWS or self._characters > spool.BATCH_CHARACTERS:
                self._write_batch()

    def articles(self) -> Iterator[ArticleBatches]:
        if self._ids:
            self._write_batch()
            yield ArticleBatches(iter(self._spool))

    def _write_batch(self) -> None:
        self._spool.add(pl.DataFrame(self._rows, schema=COLUMNS, orient="row"))
        self._rows, self._characters = [], 0


def _title_and_body(source: Source, options: ReadOptions) -> tuple[str | None, str]:
    lines, length = [], 0
    for line in source.lines(options.encoding):
        lines.append(line)
        if (length := length + len(line)) > MAX_ARTICLE_CHARACTERS:
            limit = f"{MAX_ARTICLE_CHARACTERS:,}"
            raise UnreadableError(f"is past the limit of {limit} characters of text.")
    if not (text := "".join(lines).strip()):
        raise UnreadableError("is empty.")
    first, _, rest = text.partition("\n")
    if rest and len(first) <= LONGEST_TITLE:
        return first.strip(), rest.strip()
    return None, text
