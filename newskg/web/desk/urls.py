"""The desk's URLs."""

from django.urls import path

from newskg.web.accounts.access import staff_only
from newskg.web.desk import experiment_views, model_views, rule_views, views, widget_views

app_name = "desk"
urlpatterns = staff_only(
    path("", views.home, name="home"),
    path("audit/", views.audit_log, name="audit"),
    path("articles/", views.article_list, name="articles"),
    path("drafts/", views.draft_list, name="drafts"),
    path("publish/", views.edit_article, name="new_article"),
    path("articles/<key:id>/", views.edit_article, name="edit_article"),
    path("articles/<key:id>/delete/", views.delete_article, name="delete_article"),
    path("articles/<key:id>/restore/<int:number>/", views.restore_article, name="restore_article"),
    path("rules/", rule_views.rule_list, name="rules"),
    path("rules/<int:id>/delete/", rule_views.delete_rule, name="delete_rule"),
    path("preview/", rule_views.preview, name="preview"),
    path("readers/", views.reader_list, name="readers"),
    path("readers/<key:id>/delete/", views.delete_reader, name="delete_reader"),
    path("readers/<key:id>/password/", views.password_link, name="password_link"),
    path("experiments/", experiment_views.experiment_list, name="experiments"),
    path("experiments/<slug:name>/", experiment_views.experiment, name="experiment"),
    path("experiments/<slug:name>/stop/", experiment_views.stop, name="stop_experiment"),
    path("widget/", widget_views.key_list, name="widget"),
    path("widget/<int:id>/revoke/", widget_views.revoke, name="revoke_key"),
    path("models/", model_views.model_list, name="models"),
    path("models/<key:name>/promote/<int:version>/", model_views.promote, name="promote_model"),
    path("models/<key:name>/back/<int:version>/", model_views.roll_back, name="roll_back_model"),
)
