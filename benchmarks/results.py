"""What a benchmark reports."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter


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

    @property
    def missed(self) -> bool:
        return self.margin is not None and self.margin < 1

    @property
    def measured(self) -> str:
        return "unmeasured" if self.value is None else f"{self.value:.3g} {self.unit}"

    def __str__(self) -> str:
        target = f"{'MISSED' if self.missed else 'target'}: {self.bound} {self.target:g}"
        return f"{self.work}: {self.measured} ({target})\n    {self.detail}".rstrip()


@dataclass(frozen=True)
class Growth:
    """The cost of one piece of work at several sizes."""

    work: str
    unit: str
    sizes: list[int]
    seconds: list[float]
    gib: list[float]

    def __str__(self) -> str:
        costs = zip(self.sizes, self.seconds, self.gib, strict=True)
        lines = [f"    {size:,} {self.unit}: {s:,.1f} s, {gib:.1f} GiB" for size, s, gib in costs]
        return "\n".join([self.work, *lines])


Result = Figure | Growth


def save(results: list[Result], path: Path) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(TypeAdapter(list[Result]).dump_json(results, indent=2))


def saved(path: Path) -> list[Result]:
    return TypeAdapter(list[Result]).validate_json(path.read_bytes()) if path.exists() else []
