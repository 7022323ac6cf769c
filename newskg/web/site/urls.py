"""The reading site's URLs."""

from django.urls import path

from newskg.web.site import feedback, views

app_name = "site"
urlpatterns = [
    path("", views.home, name="home"),
    path("more/", views.more, name="more"),
    path("latest/", views.latest, name="latest"),
    path("sections/", views.sections, name="sections"),
    path("sections/<key:name>/", views.section, name="section"),
    path("search/", views.search, name="search"),
    path("articles/<key:id>/", views.article, name="article"),
    path("history/", views.history, name="history"),
    path("account/topics/", views.TopicsView.as_view(), name="topics"),
    path("account/muted/", feedback.feedback_page, name="feedback"),
    path("account/muted/add/", feedback.give, name="give_feedback"),
    path("account/muted/<int:id>/undo/", feedback.undo, name="undo_feedback"),
]
