from pathlib import Path

from django.urls import include, path

urlpatterns = [
    path("", include("newskg.web.accounts.urls")),
    *(
        path(prefix, include(f"newskg.web.{app}.urls"))
        for prefix, app in (("explore/", "explorer"), ("desk/", "desk"))
        if (Path(__file__).parent / app / "urls.py").exists()
    ),
    path("", include("newskg.web.site.urls")),
]
