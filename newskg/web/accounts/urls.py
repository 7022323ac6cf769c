from django.urls import path

from newskg.web.accounts import views

app_name = "accounts"
urlpatterns = [path("avatar.webp", views.avatar, name="avatar")]
