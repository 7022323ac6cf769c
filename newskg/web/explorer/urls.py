"""The explorer's URLs."""

from django.urls import path

from newskg.web.accounts.access import staff_only
from newskg.web.explorer import views

app_name = "explorer"
urlpatterns = [
    path("", views.home, name="home"),
    path("suggestions/", views.suggestions, name="suggestions"),
    path("connect/", views.connect, name="connect"),
    path("entities/<key:id>/", views.profile, name="entity"),
    path("entities/<key:id>/neighbours/", views.neighbours, name="neighbours"),
    path("entities/<key:id>/facts/", views.all_facts, name="facts"),
    path("entities/<key:id>/with/<key:other>/", views.sentences, name="sentences"),
    path("entities/<key:id>/timeline/", views.whole_timeline, name="timeline"),
    *staff_only(
        path("console/", views.console, name="console"),
        path("entities/<key:id>/correct/", views.correct, name="correct"),
        path("facts/<key:id>/", views.fact, name="fact"),
        path("corrections/", views.decisions, name="corrections"),
        path("corrections/merge/", views.merge, name="merge"),
        path("corrections/split/", views.split, name="split"),
        path("corrections/reject/", views.reject, name="reject"),
        path("corrections/<int:number>/undo/", views.undo, name="undo"),
    ),
]
