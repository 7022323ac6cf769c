"""The desk's Models page: the kept versions, and putting one of them live."""

from collections.abc import Callable
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from newsdata.errors import NewskgError
from newskg.web.accounts.audit import audit
from newskg.web.runtime import load_models, retraining, workspace

if TYPE_CHECKING:
    from recommend.versions import Card


class _Model(NamedTuple):
    name: str
    is_default: bool
    previous: "Card | None"
    versions: list[tuple["Card", datetime]]
    """Each with the time of its training, the newest first."""

    @property
    def refusal(self) -> str | None:
        return next((card.refusal for card, _ in self.versions if card.live), None)


@require_safe
def model_list(request: HttpRequest) -> HttpResponse:
    models, default = workspace().models, workspace().settings.models.default
    by_name: dict[str, list[tuple[Card, datetime]]] = {}
    for card in reversed(models.versions()):
        # Variants are trained by `evaluate`, only to be compared.
        if not card.variant_of or card.name == default:
            trained_at = datetime.fromisoformat(card.trained_at)
            by_name.setdefault(card.name, []).append((card, trained_at))
    listed = [
        _Model(name, name == default, models.previous(name), by_name[name])
        for name in sorted(by_name, key=lambda name: (name != default, name))
    ]
    context = {"models": listed, "retraining": retraining()}
    return render(request, "desk/models.html", context)


@require_POST
def promote(request: HttpRequest, name: str, version: int) -> HttpResponse:
    return _switch(request, "promote model", lambda: workspace().models.promote(name, version))


@require_POST
def roll_back(request: HttpRequest, name: str, version: int) -> HttpResponse:
    """`version` is the one that the button named. A page that is out of date changes nothing."""
    return _switch(request, "roll back model", lambda: workspace().models.rollback(name, version))


def _switch(request: HttpRequest, action: str, change: Callable[[], "Card"]) -> HttpResponse:
    try:
        card = change()
    except NewskgError as error:
        messages.error(request, error.for_web)
    else:
        audit(request, action, card.reference)
        load_models()
        unused = " Feeds do not run it, because it loses to most read." if card.refusal else ""
        messages.success(request, f"Version {card.version} of {card.name} is live.{unused}")
    return redirect("desk:models")
