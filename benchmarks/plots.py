"""The pictures of docs/figures.md."""

from math import ceil
from pathlib import Path
from textwrap import fill

from matplotlib.axes import Axes
from matplotlib.figure import Figure as Picture
from matplotlib.ticker import NullFormatter

from benchmarks.results import Figure, Growth, Result

MET, MISSED, GUIDE = "#2a7f62", "#c0392b", "#777777"
PLOTS_IN_A_ROW = 3


def draw(results: list[Result], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if figures := [r for r in results if isinstance(r, Figure) and r.value is not None]:
        _margins(figures).savefig(folder / "speed.png", dpi=110)
    if growths := [r for r in results if isinstance(r, Growth)]:
        _growths(growths).savefig(folder / "growth.png", dpi=110)


def _margins(figures: list[Figure]) -> Picture:
    picture = Picture(figsize=(10, 1.0 + 0.38 * len(figures)), layout="constrained")
    axes, margins = picture.subplots(), [figure.margin for figure in figures]
    rows = range(len(figures))
    colours = [MISSED if figure.missed else MET for figure in figures]
    axes.barh(rows, [margin - 1 for margin in margins], left=1, height=0.55, color=colours)
    axes.axvline(1, color="black", linewidth=1)
    axes.set_yticks(
        rows, [fill(figure.work.replace("`", ""), 44) for figure in figures], fontsize=9
    )
    axes.set_xscale("log", base=2)
    axes.set_xlim(min(0.8, *margins) / 1.05, max(2, *margins) * 1.05)
    axes.xaxis.set_major_formatter("{x:g}×")
    axes.set_xlabel("times better than the target")
    axes.invert_yaxis()
    axes.spines[["top", "left", "right"]].set_visible(False)
    measured = axes.secondary_yaxis("right")
    labels = [f"{figure.measured}\ntarget: {figure.bound} {figure.target:g}" for figure in figures]
    measured.set_yticks(rows, labels, fontsize=9)
    measured.spines["right"].set_visible(False)
    for side in (axes, measured):
        side.tick_params(axis="y", length=0)
    return picture


def _growths(growths: list[Growth]) -> Picture:
    columns = min(len(growths), PLOTS_IN_A_ROW)
    rows = ceil(len(growths) / columns)
    picture = Picture(figsize=(3.4 * columns, 3.1 * rows), layout="constrained")
    for place, growth in enumerate(growths, 1):
        _growth(picture.add_subplot(rows, columns, place), growth)
    return picture


def _growth(axes: Axes, growth: Growth) -> None:
    linear = [growth.seconds[0] * size / growth.sizes[0] for size in growth.sizes]
    axes.loglog(growth.sizes, linear, "--", color=GUIDE, linewidth=1, label="in proportion")
    axes.loglog(growth.sizes, growth.seconds, "o-", color=MET, label="measured")
    for size, seconds, gib in zip(growth.sizes, growth.seconds, growth.gib, strict=True):
        label = f"{seconds:,.0f} s\n{gib:.1f} GiB"
        axes.annotate(
            label, (size, seconds), (6, -4), textcoords="offset points", va="top", fontsize=8
        )
    axes.set_title(fill(growth.work, 38), fontsize=10)
    axes.set_xticks(growth.sizes, [f"{size:,}" for size in growth.sizes])
    axes.set(xlabel=growth.unit, ylabel="seconds")
    axes.yaxis.set_major_formatter("{x:,g}")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_minor_formatter(NullFormatter())
    axes.margins(0.25)
    axes.legend(frameon=False, fontsize=8, loc="upper left")
    axes.spines[["top", "right"]].set_visible(False)
