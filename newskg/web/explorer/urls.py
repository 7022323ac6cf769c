"""The explorer's URLs."""

from django.urls import path

from newskg.web.accounts.access import staff_only
from newskg.web.explorer import corrections, views

app_name = "explorer"
urlpatterns = [
    path("", views.home, name="home"),
    path("suggestions/", views.suggestions, name="suggestions"),
    path("connect/", views.connect, name="connect"),
    path("events/", views.events, name="events"),
    path("events/<key:id>/", views.event, name="event"),
    path("stories/", views.stories, name="stories"),
    path("stories/<key:id>/", views.story, name="story"),
    path("entities/<key:id>/", views.profile, name="entity"),
    path("entities/<key:id>/neighbours/", views.neighbours, name="neighbours"),
    path("entities/<key:id>/facts/", views.all_facts, name="facts"),
    path("entities/<key:id>/offices/", views.offices, name="offices"),
    path("entities/<key:id>/events/", views.events, name="entity_events"),
    path("entities/<key:id>/quotes/", views.quotes, name="quotes"),
    path("entities/<key:id>/quotes/about/", views.quotes, {"about": True}, name="quotes_about"),
    path("entities/<key:id>/stories/", views.stories, name="entity_stories"),
    path("entities/<key:id>/with/<key:other>/", views.sentences, name="sentences"),
    path("entities/<key:id>/timeline/", views.whole_timeline, name="timeline"),
    *staff_only(
        path("console/", views.console, name="console"),
        path("entities/<key:id>/correct/", corrections.correct, name="correct"),
        path("entities/<key:id>/split/", corrections.choose_articles, name="choose_articles"),
        path("quotes/<key:id>/", corrections.quote, name="quote"),
        path("facts/<key:id>/", corrections.fact, name="fact"),
        path("corrections/", corrections.decisions, name="corrections"),
        path("corrections/merge/", corrections.merge, name="merge"),
        path("corrections/split/", corrections.split, name="split"),
        path("corrections/reject/", corrections.reject, name="reject"),
        path("corrections/<int:number>/undo/", corrections.undo, name="undo"),
    ),
]
