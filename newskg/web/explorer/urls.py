"""The explorer's addresses."""

from django.urls import path

from newskg.web import converters  # noqa: F401
from newskg.web.accounts.access import staff_only
from newskg.web.explorer.views import entities, finding, staff

app_name = "explorer"
urlpatterns = [
    path("", finding.home, name="home"),
    path("suggestions/", finding.suggestions, name="suggestions"),
    path("connect/", finding.connect, name="connect"),
    path("entities/<key:id>/", entities.profile, name="entity"),
    path("entities/<key:id>/neighbours/", entities.neighbours, name="neighbours"),
    path("entities/<key:id>/facts/", entities.all_facts, name="facts"),
    path("entities/<key:id>/with/<key:other>/", entities.sentences, name="sentences"),
    path("entities/<key:id>/timeline/", entities.whole_timeline, name="timeline"),
    *staff_only(
        path("console/", staff.console, name="console"),
        path("entities/<key:id>/correct/", staff.correct, name="correct"),
        path("facts/<key:id>/", staff.fact, name="fact"),
        path("corrections/", staff.decisions, name="corrections"),
        path("corrections/merge/", staff.merge, name="merge"),
        path("corrections/split/", staff.split, name="split"),
        path("corrections/reject/", staff.reject, name="reject"),
        path("corrections/<int:number>/undo/", staff.undo, name="undo"),
    ),
]
