"""What an experiment is: its arms, their shares, and which arm each reader is in."""

import hashlib
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Self

from newsdata.errors import NewskgError, unknown
from recommend.feed.request import Request

# The rankers that are no saved model.
DEFAULT, UNTRAINED, MOST_READ = "default", "untrained", "most-read"
BUILT_IN = DEFAULT, UNTRAINED, MOST_READ
LETTERS = "ABCD"
METRICS = {"clicks": "clicks per reader", "returns": "return visits", "diversity": "diversity"}
# The fields of `Request` that an arm may set.
SETTINGS = "diversity", "max_age"
NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,39}")
DEFAULT_DAYS, FEWEST_DAYS, MOST_DAYS = 3.0, 0.01, 28.0
SMALLEST_SHARE = 1.0
# In `events.arm`, this follows the arm of a feed that fixed weights ranked in place of its model.
FALLBACK = "/fallback"


@dataclass(frozen=True)
class Arm:
    letter: str
    ranker: str
    """One of `BUILT_IN`, or a model. A trained model is stored as `NAME@VERSION`."""
    share: float
    """The percentage of readers."""
    settings: dict[str, float]
    version: str | None = None
    """The model's version at the start, with the time of its training. It shows a replacement."""

    @classmethod
    def parse(cls, letter: str, given: str | Mapping[str, Any]) -> Self:
        """From `fusion@2,diversity=2,share=10`, or a mapping with `ranker`. No share gives NaN."""
        if isinstance(given, str):
            first, *pairs = given.split(",")
            named = {name.strip(): value for name, _, value in (p.partition("=") for p in pairs)}
            given = {"ranker": first.strip(), **named}
        values = {name: _number(name, v) for name, v in given.items() if name != "ranker"}
        ranker, share = given.get("ranker"), values.pop("share", math.nan)
        if not ranker or not isinstance(ranker, str) or "=" in ranker:
            raise NewskgError(f"Arm {letter} must first name a ranker, as in default,diversity=2.")
        if ranker == MOST_READ and "diversity" in values:
            raise NewskgError(f"{MOST_READ} goes by clicks alone, so it takes no diversity.")
        arm = cls(letter, ranker, share, values)
        arm.applied_to(Request())
        return arm

    @property
    def has_model(self) -> bool:
        return self.ranker not in BUILT_IN

    @property
    def description(self) -> str:
        """As `parse` reads it, without the share."""
        return ",".join([self.ranker, *(f"{k}={v:g}" for k, v in self.settings.items())])

    def applied_to(self, request: Request) -> Request:
        """A caller's own `max_age` is a filter, so an arm can only shorten it."""
        settings: dict[str, Any] = dict(self.settings)
        if request.max_age is not None:
            settings["max_age"] = min(request.max_age, settings.get("max_age", math.inf))
        if self.ranker == MOST_READ:
            settings |= {"most_read": True, "diversity": 0, "topics": ()}
        return replace(request, **settings)


@dataclass(frozen=True)
class Experiment:
    name: str
    arms: list[Arm]
    """The first is the control."""
    metric: str
    """The one of `METRICS` that names the winner."""
    days: float
    """For how long each reader is followed, from their first feed."""
    started_at: datetime
    stopped_at: datetime | None
    salt: str

    @classmethod
    def of(cls, stored: Mapping[str, Any]) -> Self:
        return cls(**{**stored, "arms": [Arm(**arm) for arm in stored["arms"]]})

    @property
    def split(self) -> str:
        """The arms and their shares, in a line."""
        return "; ".join(f"{arm.letter} {arm.description} {arm.share:.3g}%" for arm in self.arms)

    def arm_of(self, reader: str) -> Arm:
        """The same in every process, and independent of the reader's arm in other experiments."""
        key = f"{self.salt}/{self.name}/{reader}".encode(errors="surrogatepass")
        point = 100 * int.from_bytes(hashlib.sha256(key).digest()[:8]) / 2**64
        for arm in self.arms[:-1]:
            if (point := point - arm.share) < 0:
                return arm
        return self.arms[-1]

    def label(self, arm: Arm, fallback: bool = False) -> str:
        """What `events.arm` holds."""
        return f"{self.name}/{arm.letter}{FALLBACK * fallback}"


def check_plan(name: str, metric: str, days: float) -> None:
    if not NAME.fullmatch(name):
        raise NewskgError(
            f"{name[:60]!r} cannot name an experiment. Use up to 40 small letters, digits, dashes "
            "and underscores, and begin with a letter or a digit."
        )
    if metric not in METRICS:
        raise unknown("metric", metric, METRICS)
    if not FEWEST_DAYS <= days <= MOST_DAYS:
        raise NewskgError(f"days must be from {FEWEST_DAYS:g} to {MOST_DAYS:g}, not {days:g}.")


def parse_arms(given: Sequence[str | Mapping[str, Any]]) -> list[Arm]:
    """The arms that state no share divide the rest equally."""
    if not 2 <= len(given) <= len(LETTERS):
        raise NewskgError(f"An experiment takes 2 to {len(LETTERS)} arms, not {len(given)}.")
    arms = [Arm.parse(letter, arm) for letter, arm in zip(LETTERS, given, strict=False)]
    stated = [arm.share for arm in arms if not math.isnan(arm.share)]
    rest = (100 - sum(stated)) / max(len(arms) - len(stated), 1)
    arms = [replace(arm, share=rest) if math.isnan(arm.share) else arm for arm in arms]
    shares = [arm.share for arm in arms]
    if min(shares) < SMALLEST_SHARE or not math.isclose(sum(shares), 100):
        raise NewskgError(
            f"Shares are percentages of at least {SMALLEST_SHARE:g} that add up to 100, not "
            f"{', '.join(f'{share:g}' for share in shares)}."
        )
    return arms


def _number(name: str, value: Any) -> float:
    if name not in (names := (*SETTINGS, "share")):
        raise unknown("setting", name, names)
    try:
        number = float(value)
    except (TypeError, ValueError):
        number = math.nan
    if not math.isfinite(number):
        raise NewskgError(f"{name} must be a number, not {value!r}.")
    return number
