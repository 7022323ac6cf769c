"""The desk's Experiments pages: starting one, its report, and stopping it."""

from typing import Any, NamedTuple

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from newsdata.errors import NewskgError, NotFound
from newskg.web.accounts.audit import audit
from newskg.web.runtime import live_feed, load_models, workspace
from recommend.experiments import design
from recommend.experiments.inference import Interval
from recommend.experiments.report import FEWEST_READERS, Report, signed

ARM_FIELDS = {"share": "Share, %", "diversity": "Diversity", "max_age": "Max age, hours"}
MEANINGS = {
    "clicks": "The different articles that a reader opened, by any link.",
    "returns": "How often a reader came back after half an hour or more away.",
    "diversity": "The chance that two articles in a reader's latest feed differ in category.",
}


class StartForm(forms.Form):
    """It checks only types. `Experiments.start` checks the rest."""

    name = forms.CharField(help_text="Small letters, digits and dashes.")
    metric = forms.ChoiceField(
        label="The winner is decided by",
        choices=[(name, words.capitalize()) for name, words in design.METRICS.items()],
    )
    days = forms.FloatField(
        label="Days to follow each reader",
        initial=int(design.DEFAULT_DAYS),
        help_text="No verdict can come sooner than this.",
    )

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments, initial={"A_ranker": design.DEFAULT, "B_ranker": "most-read"})
        rankers = [(name, name) for name in workspace().feed.experiments.rankers()]
        for letter in design.LETTERS:
            needed = letter in "AB"
            self.fields[f"{letter}_ranker"] = forms.ChoiceField(
                label="Ranked by", required=needed, choices=[("", "None")] * (not needed) + rankers
            )
            for name, label in ARM_FIELDS.items():
                self.fields[f"{letter}_{name}"] = forms.FloatField(label=label, required=False)

    def arm_fields(self) -> dict[str, list[forms.BoundField]]:
        names = "ranker", *ARM_FIELDS
        return {letter: [self[f"{letter}_{name}"] for name in names] for letter in design.LETTERS}

    def arms(self) -> list[dict[str, Any]]:
        """The rows that have anything in them."""
        rows = (
            {name: self.cleaned_data[f"{letter}_{name}"] for name in ("ranker", *ARM_FIELDS)}
            for letter in design.LETTERS
        )
        filled = ({k: v for k, v in row.items() if v not in (None, "")} for row in rows)
        return [row for row in filled if row]


class _Row(NamedTuple):
    arm: design.Arm
    mean: str
    interval: str
    difference: str
    difference_interval: str


@require_http_methods(["GET", "HEAD", "POST"])
def experiment_list(request: HttpRequest) -> HttpResponse:
    experiments, problem = workspace().feed.experiments, None
    form = StartForm(request.POST) if request.method == "POST" else StartForm()
    if form.is_valid():
        name, metric, days = (form.cleaned_data[key] for key in ("name", "metric", "days"))
        try:
            started = experiments.start(name, *form.arms(), metric=metric, days=days)
        except NewskgError as error:
            problem = error.for_web
        else:
            audit(request, "start experiment", f"{name}: {started.split}")
            load_models()
            messages.success(request, "The experiment is running.")
            return redirect("desk:experiment", name)
    listed = experiments.all()
    running = next((one for one in listed if not one.stopped_at), None)
    context = {"experiments": listed, "running": running, "form": form, "problem": problem}
    return render(request, "desk/experiments.html", context, status=400 if form.is_bound else 200)


@require_safe
def experiment(request: HttpRequest, name: str) -> HttpResponse:
    try:
        report = workspace().feed.experiments.report(name)
    except NotFound:
        raise Http404 from None
    primary = report.experiment.metric
    context = {
        "report": report,
        "experiment": report.experiment,
        "fewest": FEWEST_READERS,
        "problem": None if report.experiment.stopped_at else live_feed().state.problem,
        "tables": [
            (design.METRICS[metric], MEANINGS[metric], _rows(report, metric))
            for metric in sorted(design.METRICS, key=lambda metric: metric != primary)
        ],
    }
    return render(request, "desk/experiment.html", context)


@require_http_methods(["GET", "HEAD", "POST"])
def stop(request: HttpRequest, name: str) -> HttpResponse:
    experiments = workspace().feed.experiments
    try:
        if request.method != "POST":
            if (found := experiments.get(name)).stopped_at:
                return redirect("desk:experiment", name)
            return render(request, "desk/stop_experiment.html", {"experiment": found})
        experiments.stop(name)
    except NewskgError as error:
        messages.error(request, error.for_web)
        return redirect("desk:experiments")
    audit(request, "stop experiment", name)
    messages.success(request, "The experiment is stopped. All readers get the default feed.")
    return redirect("desk:experiment", name)


def _rows(report: Report, metric: str) -> list[_Row]:
    rows, base = [], report.arms[0].metrics[metric].mean
    for result in report.arms:
        estimate = result.metrics[metric]
        mean = "–" if estimate.mean is None else f"{estimate.mean:.2f}"
        rows.append(
            _Row(result.arm, mean, _range(estimate.interval), *_gap(estimate.difference, base))
        )
    return rows


def _range(interval: Interval | None) -> str:
    return f"{interval.low:.2f} to {interval.high:.2f}" if interval else ""


def _gap(gap: Interval | None, base: float | None) -> tuple[str, str]:
    if gap is None:
        return "", ""
    relative = f" ({gap.value / base:+.0%})" if base else ""
    return signed(gap.value) + relative, f"{signed(gap.low)} to {signed(gap.high)}"
