from django.urls import include, path

from newskg.web.health import healthz

urlpatterns = [
    path("api/", include("newskg.web.api.urls")),
    path("healthz", healthz),
    path("explore/", include("newskg.web.explorer.urls")),
    path("desk/", include("newskg.web.desk.urls")),
    path("", include("newskg.web.accounts.urls")),
    path("", include("newskg.web.site.urls")),
]
