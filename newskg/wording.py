"""How events, sums and relations read in a line of text."""

from collections.abc import Mapping
from typing import Any, NamedTuple

Row = Mapping[str, Any]


class Phrases(NamedTuple):
    """An event's words with both parties, with the actor alone, and with the target alone."""

    both: str
    actor: str
    target: str


# Each is a noun, because a verb would say that a planned or denied event took place. A kind covers
# several acts, such as an inquiry and a trial, so its words must be true of all of them.
PHRASES = {
    "acquisition": Phrases("Acquisition of {1} by {0}", "Acquisition by {0}", "Acquisition of {1}"),
    "deal": Phrases("Deal between {0} and {1}", "Deal with {0}", "Deal with {1}"),
    "appointment": Phrases("Appointment of {0} at {1}", "Appointment of {0}", "Appointment at {1}"),
    "departure": Phrases("Departure of {0} from {1}", "Departure of {0}", "Departure from {1}"),
    "lawsuit": Phrases("Lawsuit by {0} against {1}", "Lawsuit by {0}", "Lawsuit against {1}"),
    "charge": Phrases(
        "Investigation or charge of {1} by {0}",
        "Investigation or charge by {0}",
        "Investigation or charge of {1}",
    ),
    "penalty": Phrases("Penalty for {1} from {0}", "Penalty from {0}", "Penalty for {1}"),
    "acquittal": Phrases("Acquittal of {1} by {0}", "Acquittal by {0}", "Acquittal of {1}"),
    "criticism": Phrases("Criticism of {1} by {0}", "Criticism by {0}", "Criticism of {1}"),
    "meeting": Phrases("Meeting of {0} and {1}", "Meeting with {0}", "Meeting with {1}"),
    "victory": Phrases("Victory of {0} over {1}", "Victory of {0}", "Victory over {1}"),
    "award": Phrases("Award for {0}: {1}", "Award for {0}", "Award: {1}"),
    "release": Phrases("Release of {1} by {0}", "Release by {0}", "Release of {1}"),
    "attack": Phrases("Attack on {1} by {0}", "Attack by {0}", "Attack on {1}"),
    "death": Phrases("Death of {1}", "Death", "Death of {1}"),
    "results": Phrases("Results of {0}", "Results of {0}", "Results"),
    "job_cuts": Phrases("Job cuts at {0}", "Job cuts at {0}", "Job cuts"),
    "bankruptcy": Phrases("Bankruptcy of {0}", "Bankruptcy of {0}", "Bankruptcy"),
}
SCALES = (1e12, "tn"), (1e9, "bn"), (1e6, "m")


def event_summary(kind: str, actor: str | None, target: str | None) -> str:
    """Such as "Acquisition of Halden by Norvik". Always show the event's status beside it."""
    phrases = PHRASES[kind]
    phrase = phrases.both if actor and target else phrases.actor if actor else phrases.target
    return phrase.format(actor, target)


def money(amount: float, currency: str | None) -> str:
    """Such as "USD 10.3bn"."""
    scale, unit = next((pair for pair in SCALES if amount >= pair[0]), (1, ""))
    number = f"{amount / scale:,.3f}".rstrip("0").removesuffix(".")
    return f"{currency or ''} {number}{unit}".strip()


def values_of(row: Row) -> list[str]:
    """The values that an event, a report, a relation or an office has, each in a few words."""
    texts = [
        row.get("role") or row.get("detail"),
        row.get("share") is not None and f"{row['share']:g}%",
        row.get("amount") is not None and money(row["amount"], row["currency"]),
        row.get("place") and f"in {row['place']}",
        row.get("date"),
        row.get("since") and f"since {row['since']}",
        row.get("until") and f"until {row['until']}",
    ]
    return [text for text in texts if text]
