from django.urls import path
from django.views.generic import TemplateView

from newskg.web.site import converters  # noqa: F401

app_name = "explorer"
page = TemplateView.as_view(template_name="site/base.html")
urlpatterns = [path("", page, name="home"), path("entities/<key:id>/", page, name="entity")]
