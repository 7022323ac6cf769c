"""The desk's addresses."""

from django.urls import path

from newskg.web import converters  # noqa: F401
from newskg.web.accounts.access import staff_only
from newskg.web.desk.views import articles, readers, watching

app_name = "desk"
urlpatterns = staff_only(
    path("", watching.home, name="home"),
    path("audit/", watching.audit_log, name="audit"),
    path("articles/", articles.index, name="articles"),
    path("drafts/", articles.drafts, name="drafts"),
    path("publish/", articles.write, name="new_article"),
    path("articles/<key:id>/", articles.write, name="edit_article"),
    path("articles/<key:id>/delete/", articles.delete, name="delete_article"),
    path("articles/<key:id>/restore/<int:number>/", articles.restore, name="restore_article"),
    path("readers/", readers.index, name="readers"),
    path("readers/<key:id>/delete/", readers.delete, name="delete_reader"),
    path("readers/<key:id>/password/", readers.password_link, name="password_link"),
)
