"""The URLs for logging in and for a reader's account."""

from django.contrib.auth.views import LogoutView
from django.urls import path

from newskg.web.accounts import views

app_name = "accounts"
urlpatterns = [
    path("register/", views.RegisterView.as_view(), name="register"),
    path("login/", views.LogInView.as_view(), name="login"),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("password/<uidb64>/<token>/", views.NewPasswordView.as_view(), name="new_password"),
    path("account/", views.ProfileView.as_view(), name="account"),
    path("account/password/", views.PasswordView.as_view(), name="password"),
    path("account/data/", views.DataView.as_view(), name="data"),
    path("account/data/export/", views.export, name="export"),
    path("avatar.webp", views.avatar, name="avatar"),
]
