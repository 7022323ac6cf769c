"""Plain words for the graph's values: statuses, dates, periods, shares and tenses."""

from calendar import month_name

STATUSES = {
    "happened": "Happened",
    "planned": "Planned or possible",
    "alleged": "Alleged, not confirmed",
    "denied": "Denied or called off",
}
PAST_TENSES = {
    "is": "was",
    "works": "worked",
    "leads": "led",
    "owns": "owned",
    "lives": "lived",
    "appears": "appeared",
}


def date_words(iso: str | None) -> str:
    """`2004-12` is "December 2004": the words are as exact as the date is."""
    if not iso:
        return ""
    year, month, day = (*iso.split("-"), "", "")[:3]
    if not (month.isdecimal() and 1 <= int(month) <= 12):
        return iso
    return f"{day[:2].lstrip('0')} {month_name[int(month)]} {year}".strip()


def period_words(since: str | None, until: str | None, ended: bool) -> str:
    if since and until:
        return f"from {date_words(since)} to {date_words(until)}"
    if since:
        return f"{'from' if ended else 'since'} {date_words(since)}"
    return f"until {date_words(until)}" if until else ""


def percent_words(share: float) -> str:
    return f"{share:.4g}%"


def kind_words(kind: str) -> str:
    return kind.replace("_", " ")


def past_tense(phrase: str) -> str:
    """Of a built-in relation's phrase: "is a member of" becomes "was a member of"."""
    verb, space, rest = phrase.partition(" ")
    return PAST_TENSES.get(verb, verb) + space + rest


def status_words(status: str, sentence_only: bool = False) -> str:
    # Beside the sentence "Quill was accused of fraud", "Happened" would seem to confirm the fraud.
    return "Reported" if sentence_only and status == "happened" else STATUSES[status]
