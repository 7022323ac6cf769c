"""The reading site's addresses."""

from django.urls import path
from django.views.generic import TemplateView

from newskg.web.site import converters  # noqa: F401

app_name = "site"
page = TemplateView.as_view(template_name="site/base.html")
urlpatterns = [
    path("", page, name="home"),
    path("latest/", page, name="latest"),
    path("sections/", page, name="sections"),
    path("sections/<key:name>/", page, name="section"),
    path("search/", page, name="search"),
    path("articles/<key:id>/", page, name="article"),
    path("history/", page, name="history"),
    path("register/", page, name="register"),
    path("login/", page, name="login"),
    path("logout/", page, name="logout"),
    path("account/", page, name="account"),
    path("account/avatar/", page, name="avatar"),
]
