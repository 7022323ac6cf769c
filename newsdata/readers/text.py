"""Text files: one article each, with its title on the first line and its folder as category."""

from collections.abc import Iterator

import polars as pl

from newsdata.readers.json_text import is_text
from newsdata.readers.results import Articles, Part, Problem, ReadOptions, UnreadableError
from newsdata.readers.source import Source
from newsdata.tables import MAX_ARTICLE_CHARACTERS

LONGEST_TITLE = 200
COLUMNS = dict.fromkeys(["id", "title", "body", "category", "file"], pl.String)


def read_texts(sources: list[Source], options: ReadOptions) -> Iterator[Part]:
    articles: dict[str, tuple[str | None, ...]] = {}
    for source in sources:
        try:
            title, body = _title_and_body(source, options)
        except UnreadableError as error:
            yield Problem(source.name, None, str(error))
            continue
        folder = source.relative.parent
        name = str(folder / source.plain_name.stem)
        if not is_text(str(source.path)):
            yield Problem(ascii(source.name), None, "has a name that is not UTF-8. Rename it.")
        elif name in articles:
            yield Problem(source.name, None, f"would share the id '{name}'. Rename the file.")
        else:
            articles[name] = name, title, body, folder.name or None, str(source.path)
    if articles:
        yield Articles(pl.DataFrame(list(articles.values()), schema=COLUMNS, orient="row"))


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
