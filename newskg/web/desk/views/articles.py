"""Publishing, editing and deleting articles."""

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_http_methods, require_safe

from newsdata.errors import NewskgError
from newsdata.sql.listing import Article
from newskg.web import changes
from newskg.web.desk.forms import ArticleForm
from newskg.web.inputs import typed
from newskg.web.runtime import workspace
from newskg.web.site.paging import listing

form_page = require_http_methods(["GET", "HEAD", "POST"])


@require_safe
def index(request: HttpRequest) -> HttpResponse:
    query, section = typed(request), request.GET.get("section")
    sections = workspace().articles.categories()
    context = {"query": query, "section": section, "sections": sections, "now": timezone.now()}
    filters = {"search": query or None, "category": section if section in sections else None}
    try:
        context |= listing(request, scheduled=True, **filters)
    except NewskgError as error:
        return render(request, "desk/articles.html", context | {"problem": error}, status=400)
    return render(request, "desk/articles.html", context)


@form_page
def write(request: HttpRequest, id: str | None = None) -> HttpResponse:
    articles, article = workspace().articles, None if id is None else _stored(id)
    form = ArticleForm(articles, article, request.POST or None)
    if saved := form.save():
        changes.changed(request, "edit article" if article else "publish article", saved.id)
        done = "Scheduled" if saved.time > timezone.now() else "Saved" if article else "Published"
        messages.success(request, f"{done}. The graph and the feed will follow.")
        return redirect("desk:edit_article", saved.id)
    context = {"form": form, "article": article, "sections": articles.categories()}
    return render(request, "desk/write.html", context, status=400 if form.errors else 200)


@form_page
def delete(request: HttpRequest, id: str) -> HttpResponse:
    article = _stored(id)
    if request.method != "POST":
        return render(request, "desk/delete_article.html", {"article": article})
    changes.delete_article(request, id)
    messages.success(request, "The article is deleted.")
    return redirect("desk:articles")


def _stored(article_id: str) -> Article:
    if article := workspace().articles.get(article_id):
        return article
    raise Http404
