"""The desk's Widget page: public keys, each with the HTML that uses it."""

from urllib.parse import urljoin

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from newsdata.errors import NewskgError
from newskg.web.accounts import access
from newskg.web.desk.views import require_get_or_post
from newskg.web.resubmission import redisplays_form


class PublicKeyForm(forms.Form):
    name = forms.CharField(label="Name", max_length=access.LONGEST_KEY_NAME)
    origins = forms.CharField(
        label="Origins",
        max_length=5_000,
        help_text="The sites whose pages may use it, with spaces between them, such as "
        "https://gazette.example https://www.gazette.example",
    )


@require_get_or_post
@redisplays_form(PublicKeyForm)
def key_list(request: HttpRequest) -> HttpResponse:
    form = PublicKeyForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        name, origins = form.cleaned_data["name"], form.cleaned_data["origins"]
        try:
            access.create_key(name, access.PUBLIC, origins.replace(",", " ").split(), by=request)
        except NewskgError as error:
            form.add_error(None, error.for_web)
        else:
            messages.success(request, f"The key '{name}' is ready.")
            return redirect("desk:widget")
    server = settings.SERVING.public_url or request.build_absolute_uri("/")
    context = {"keys": access.public_keys(), "script": urljoin(server, reverse("widget"))}
    return render(request, "desk/widget.html", context | {"form": form})


@require_POST
def revoke(request: HttpRequest, id: int) -> HttpResponse:
    """Secret keys are the operator's, and are not found here."""
    if key := access.public_keys().filter(id=id).first():
        access.revoke_key(key.name, by=request)
        messages.success(request, f"The key '{key.name}' no longer works.")
    return redirect("desk:widget")
