"""What a benchmark reports."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Figure:
    work: str
    value: float | None
    """None if this machine cannot measure it."""
    unit: str
    """Such as `s`, `GiB` or `× the full build's time`."""
    bound: Literal["at least", "at most"]
    target: float
    detail: str = ""
    """The timings behind a ratio, the sizes, and whether the data was simulated."""

    @property
    def margin(self) -> float | None:
        """How many times better than its target it is. Under 1 is a miss."""
        if self.value is None:
            return None
        return self.value / self.target if self.bound == "at least" else self.target / self.value


@dataclass(frozen=True)
class Growth:
    """The cost of one piece of work at several sizes."""

    work: str
    unit: str
    sizes: list[int]
    seconds: list[float]
    gib: list[float]
