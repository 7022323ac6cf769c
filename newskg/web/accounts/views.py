from django.http import Http404, HttpRequest, HttpResponse
from django.views.decorators.http import require_safe


@require_safe
def avatar(request: HttpRequest) -> HttpResponse:
    """The picture of whoever is logged in."""
    if not (picture := getattr(request.user, "avatar", None)):
        raise Http404
    return HttpResponse(bytes(picture), content_type="image/webp")
