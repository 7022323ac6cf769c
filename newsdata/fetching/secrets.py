"""Redaction: keeping the secrets in a private feed's URL out of messages and articles.

Nothing says whether a feed is private, or which part of its URL is the secret. So a message shows
only the parts that are clearly harmless (`redact_url`). The rule for articles must be less strict
(`Secrets`): a public feed at `/politics/rss` links to `/politics/...`, and its text uses that word.
"""

import re
from urllib.parse import quote, unquote, unquote_plus

from newsdata.fetching.urls import (
    DOUBTFUL_NAME,
    SCHEME,
    SECRET_NAME,
    TOKEN,
    path_segments,
    precedes_secret,
    split_url,
)
from newsdata.text import words

MASK = "***"
# Shorter text is not taken for a secret, unless it is the value of a parameter such as `token`.
SHORTEST = 5
COMMON_WORDS = words(
    """all api archive article articles atom blog blogs breaking business category channel comments
    content culture daily default download downloads economy edition education english
    entertainment environment export feed feeds files front full global headlines health home index
    international json latest lifestyle local main markets media member members national news
    opinion page podcast politics posts premium press private public releases rss science section
    sections services sport sports stories story subscriber subscribers tag tech technology token
    top topic topics travel updates video weather world xml"""
)
ENDING = re.compile(r"(?i)(\.(rss2?|atom|xml|rdf|json|php|aspx?|jsp|html?|txt|gz))*$")
# A log is named after its data file, so that name is shown unless it looks like a key.
DATA_FILE = re.compile(r"(?i)\.(csv|tsv|jsonl|ndjson|parquet|xlsx|zip|warc)(\.gz)?$")
# The segment after one of these, as in `/feeds/NAME/`, belongs to the feed and not to articles.
FEED_FOLDER = re.compile(r"(?i)feeds?|rss|atom|private|secret|subscribers?")
# Parameters that select a feed's content, and parameters that identify its subscriber.
TOPIC_NAME = re.compile(r"(?i)q|query|search|section|cat|category|tag|topic|lang|locale|edition")
READER_NAME = re.compile(r"(?i)subscri|member|session|access|gift|e-?mail|^[su]id$")
WORD_AND_YEAR = re.compile(r"(?i)[a-z_-]+(19|20)\d\d")


def redact_url(url: str) -> str:
    """The URL for a message: its host, and the segments of its path that are common words."""
    site, path, parameters, _ = _split(url)
    segments = []
    for before, segment in path_segments(path):
        ending = (DATA_FILE.search(segment) or ENDING.search(segment))[0]  # type: ignore[index]
        stem = segment.removesuffix(ending)
        plain = _is_common(stem) or (DATA_FILE.search(segment) and not TOKEN.search(stem))
        segments.append(
            segment if plain and not (stem and precedes_secret(before)) else MASK + ending
        )
    return site + "/".join(segments) + f"?{MASK}" * bool(parameters)


class Secrets:
    """The possible secrets in the URLs that a document came from, and ways to remove them.

    A page's URL is also its article's URL. So with `of_page`, only the parts that are named as
    secrets count.
    """

    def __init__(self, *urls: str | None, of_page: bool = False) -> None:
        self._patterns: set[str] = set()
        """Patterns that are removed from any text, and that no link may contain."""
        self._words: set[str] = set()
        """Words that a source's name may not contain."""
        self._codes: set[str] = set()
        """Path segments that no link may contain. A text may contain them."""
        self._values: set[str] = set()
        """Values that no parameter of a link may have."""
        self._folders: set[str] = set()
        """Folders that a relative link may not inherit from the feed's URL."""
        self._paths: set[str] = set()
        """The paths of the feed itself."""
        for url in filter(None, urls):
            _, path, parameters, _ = _split(url)
            self._add_path(unquote(path), of_page)
            self._add_parameters(parameters, of_page)
            if self._values and not of_page:
                self._paths.add(unquote(path))
            if self._folders and not parameters:
                # Match the feed's whole path, but not the longer paths of pages that begin with it.
                self._patterns.update(
                    rf"{text}(?![\w/-])" for text in _escaped_forms(unquote(path))
                )
            login = re.match(rf"{SCHEME}[^/?#:]*:([^/?#]{{8,}})@", url)
            self._patterns.update(_escaped_forms(unquote(login[1])) if login else [])
        self._in_text = re.compile(
            "|".join(sorted(self._patterns, key=len, reverse=True)) or "(?!)"
        )

    def redacted(self, text: str) -> str:
        return self._in_text.sub(MASK, text) if self._patterns else text

    def quoted(self, text: str) -> str:
        """A server's text, made safe for a message. An error page often repeats the URL."""
        for value in sorted(self._values, key=len, reverse=True):
            text = re.sub("|".join(_escaped_forms(value)), MASK, text)
        return self.redacted(text)

    def are_in(self, name: str) -> bool:
        """Whether a source's name contains a secret."""
        patterns = (rf"(?<!\w){re.escape(word)}(?!\w)" for word in self._words)
        return self.redacted(name) != name or any(re.search(each, name) for each in patterns)

    def public_link(self, url: str, *, relative: bool = False, home: str = "") -> str:
        """A link without the parameters that repeat a secret. Empty if its path holds a secret.

        `relative` means that the document gave a relative link. The folders that such a link
        inherits from the feed's URL are public only if the site's `home` page is in them too.
        """
        site, path, parameters, fragment = _split(url)
        kept = [pair for pair in parameters if not self._is_secret(pair)]
        fragment = "" if self._is_secret(fragment[1:]) else fragment
        plain = unquote(path)
        if self._in_text.search(plain) or (plain in self._paths and not kept):
            return ""
        if any(ENDING.sub("", segment) in self._codes for segment in plain.split("/")):
            return ""
        if relative:
            public = unquote(_split(self.public_link(home))[1]) if "://" in home else ""
            taken = (folder for folder in self._folders if f"{plain}/".startswith(f"{folder}/"))
            if not all(f"{public}/".startswith(f"{folder}/") for folder in taken):
                return ""
        return site + path + f"?{'&'.join(kept)}" * bool(kept) + fragment

    def _is_secret(self, parameter: str) -> bool:
        name, value = _name_and_value(parameter)
        repeated = value in self._values and not TOPIC_NAME.fullmatch(name)
        return repeated or self._in_text.search(f"{name}={value}") is not None

    def _add_path(self, path: str, of_page: bool) -> None:
        segments = list(path_segments(path))
        for number, (before, segment) in enumerate(segments, 1):
            stem, folder = ENDING.sub("", segment), "/".join(s for _, s in segments[:number])
            if len(stem) < SHORTEST or (_is_common(stem) and not precedes_secret(before)):
                continue
            if precedes_secret(before) or (_is_key(stem) and not of_page):
                self._patterns.update(_escaped_forms(stem))
            if FEED_FOLDER.fullmatch(before) and not (of_page and folder == path.rstrip("/")):
                self._patterns.update(rf"{text}(?![\w-])" for text in _escaped_forms(folder))
                self._words.update([] if stem.istitle() else [stem])
            if not of_page:
                self._values.add(stem)
                self._folders.add(folder)
                if _is_code(stem):
                    self._codes.add(stem)
                    self._words.add(stem)

    def _add_parameters(self, parameters: list[str], of_page: bool) -> None:
        for name, value in map(_name_and_value, parameters):
            named = bool(SECRET_NAME.search(name) or READER_NAME.search(name))
            # Some sites name an article with `key` or `code`.
            named = named or (not of_page and bool(DOUBTFUL_NAME.search(name)))
            ordinary = of_page or TOPIC_NAME.fullmatch(name) or _is_common(value)
            if not value or (ordinary and not named):
                continue
            self._patterns.update(
                rf"{re.escape(name + '=' * bool(name))}{text}(?!\w)"
                for text in _escaped_forms(value)
            )
            if len(value) >= SHORTEST and not _is_common(value):
                self._values.add(value)
                self._words.add(value)
                self._codes.update([value] if _is_code(value) else [])
                self._patterns.update(_escaped_forms(value) if named or _is_key(value) else [])


def _split(url: str) -> tuple[str, str, list[str], str]:
    """Site, path, parameters and fragment, even for a mistyped URL. The login is left out."""
    start, parameters, fragment = split_url(url)
    end = re.match(f"(?:{SCHEME})?[^/]*", start).end()  # type: ignore[union-attr]
    return start[:end], start[end:], parameters, fragment


def _name_and_value(parameter: str) -> tuple[str, str]:
    name, equals, value = parameter.partition("=")
    return (name, unquote_plus(value)) if equals else ("", unquote_plus(name))


def _escaped_forms(text: str) -> set[str]:
    """Patterns for a text as it is, and as URLs escape it."""
    return {re.escape(form) for form in (text, quote(text), quote(text, safe=""))}


def _is_common(text: str) -> bool:
    parts = re.findall(r"[^\W\d_]+", text.lower())
    few_digits = sum(map(str.isdigit, text)) < SHORTEST
    return len(text) < SHORTEST or (few_digits and COMMON_WORDS.issuperset(parts))


def _is_code(text: str) -> bool:
    """Whether a text has digits or only capitals. Few section names do."""
    return (text.isupper() or any(map(str.isdigit, text))) and not WORD_AND_YEAR.fullmatch(text)


def _is_key(text: str) -> bool:
    """Whether a text is so unusual that no article would contain it by chance."""
    long_code = len(text) > 8 and _is_code(text) and any(map(str.isdigit, text))
    return long_code or TOKEN.search(text) is not None
