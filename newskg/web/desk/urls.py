from django.urls import path
from django.views.generic import TemplateView

from newskg.web.site import converters  # noqa: F401

app_name = "desk"
page = TemplateView.as_view(template_name="site/base.html")
urlpatterns = [path("", page, name="home"), path("articles/<key:id>/", page, name="edit_article")]
