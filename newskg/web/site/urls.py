"""The reading site's addresses."""

from django.contrib.auth.views import LogoutView
from django.urls import path

from newskg.web import converters  # noqa: F401
from newskg.web.site.views import account, article, browsing, entry, feed

app_name = "site"
urlpatterns = [
    path("", feed.home, name="home"),
    path("more/", feed.more, name="more"),
    path("latest/", browsing.latest, name="latest"),
    path("sections/", browsing.sections, name="sections"),
    path("sections/<key:name>/", browsing.section, name="section"),
    path("search/", browsing.search, name="search"),
    path("articles/<key:id>/", article.article, name="article"),
    path("register/", entry.Register.as_view(), name="register"),
    path("login/", entry.LogIn.as_view(), name="login"),
    path("password/<uidb64>/<token>/", entry.NewPassword.as_view(), name="new_password"),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("history/", account.history, name="history"),
    path("account/", account.Profile.as_view(), name="account"),
    path("account/topics/", account.Topics.as_view(), name="topics"),
    path("account/password/", account.Password.as_view(), name="password"),
    path("account/data/", account.Data.as_view(), name="data"),
    path("account/data/export/", account.export, name="export"),
]
