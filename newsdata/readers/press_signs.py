"""Whether a text is a press database's download. Every text file is asked, so this is quick."""

import re
from collections import Counter

from newsdata.readers.results import UnreadableError


def _line(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?m)^[ \t\f\xa0]*+(?:{pattern})[ \t\xa0]*$")


NUMBERED = _line(
    r"(?:FOCUS - )?\d+ (?:of|von|de|van|di) \d+ (?i:do[ck]ument\w{0,2})"
    r"|Do[ck]umento? \d+ (?:of|von|de|van|di|sur) \d+"
)
NEXIS_END = _line("End of Document")
FACTIVA_END = _line(r"(?:AN[ \t]+)?Do[ck]umento? ([A-Za-z0-9]{8}\d{8}[a-z0-9]{9})")
# A story has each of these once: a label in any database's layout, or its length.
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


def has_database_marks(text: str) -> bool:
    """Whether it has the lines with which a known database begins or ends a story."""
    numbered = len(NUMBERED.findall(text))
    # An ordinary page may have one such line, above a viewer of documents.
    if numbered > 1 or (numbered and LABEL.search(text)) or FACTIVA_END.search(text):
        return True
    return NEXIS_END.search(text) is not None and re.search(r"\n ?Body ?\n", text) is not None


def is_press_download(text: str) -> bool:
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if has_database_marks(text):
        return True
    # A review may list books by `Title:`, but gives them no dates on lines of their own.
    if len(DATE_LINE.findall(text)) < 2:
        return False
    labels = Counter(label.lower() for label in LABEL.findall(text))
    dated = [part for part in RULE.split(text) if DATE_LINE.search(part[:HEAD_CHARACTERS])]
    return max(labels.values(), default=0) > 1 or len(dated) > 1


def many_stories() -> UnreadableError:
    return UnreadableError(
        "holds several stories, in a layout that newskg cannot split. It reads full-text downloads "
        "from LexisNexis, Nexis Uni, Factiva and ProQuest. Otherwise export a table with a row for "
        "each story, or save each story as a file of its own."
    )
