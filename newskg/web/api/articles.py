"""The endpoints for reading, publishing, correcting and deleting articles."""

from datetime import datetime

from django.http import HttpRequest
from django.utils import timezone
from ninja import Body, Query, Router, Status
from ninja.errors import HttpError
from pydantic import Field

from newsdata.sql import listing
from newsdata.sql.article_writer import Version
from newskg.web import limits
from newskg.web.accounts.audit import audit, audited_delete_article, notify_and_audit, pseudonym
from newskg.web.api.auth import EDIT, FEED
from newskg.web.api.feed import Categories, Feed, ListQuery
from newskg.web.api.lists import serve_related
from newskg.web.api.schemas import Id, QueryParams, RequestBody, ResponseSchema, responses
from newskg.web.runtime import workspace

router = Router(auth=FEED, tags=["Articles"])


class Draft(RequestBody):
    """An article needs a title or a body."""

    id: Id | None = Field(None, description="If absent, it is made from the URL or the text.")
    title: str | None = None
    abstract: str | None = None
    body: str | None = None
    url: str | None = None
    category: str | None = None
    published_at: str | int | None = Field(None, examples=["2024-03-28T09:30:00+01:00"])
    source: str | None = None
    language: str | None = Field(None, examples=["en"])
    image_url: str | None = Field(None, examples=["https://gazette.example/port.jpg"])
    authors: list[str] | str | None = Field(None, examples=[["Ada Quill"]])
    tags: list[str] | str | None = Field(None, examples=[["shipping"]])
    paywalled: bool | None = None
    sensitive: bool | None = None
    expires_at: str | int | None = Field(None, examples=["2099-03-28T09:30:00+01:00"])


class Listed(ResponseSchema):
    id: str
    title: str | None
    abstract: str | None
    url: str | None
    category: str | None
    published_at: datetime | None
    source: str | None
    language: str | None
    image_url: str | None
    authors: list[str] | None
    tags: list[str] | None
    paywalled: bool | None
    sensitive: bool | None
    expires_at: datetime | None


class Article(Listed):
    body: str | None


class Page(ResponseSchema):
    items: list[Listed]
    total: int


class Versions(ResponseSchema):
    items: list[Version]


class PageQuery(QueryParams):
    q: Id | None = Field(None, description="Words that must all be in the article.")
    category: Categories = Field([], description="Only articles of these categories.")
    offset: int = Field(0, ge=0, lt=2**31)
    limit: int = Field(20, ge=1, le=limits.PAGE_LENGTH)


@router.get("/articles", response=responses(Page))
def list_articles(request: HttpRequest, params: Query[PageQuery]) -> object:
    """The newest first, without their bodies. Only an edit key sees those dated in the future."""
    page = workspace().articles.page(
        search=params.q, scheduled=_has_edit_scope(request), **params.model_dump(exclude={"q"})
    )
    return {"items": page.articles, "total": page.total}


@router.post("/articles", auth=EDIT, response=responses({201: Article}, 400, 409, 413))
def publish_article(request: HttpRequest, article: Body[Draft]) -> object:
    """Add an article, by default dated now. It never overwrites one. Scope: edit."""
    added = workspace().articles.add(article.model_dump(exclude_unset=True), published_now=True)
    notify_and_audit(request, "publish article", added.id)
    return Status(201, added)


# An id may contain slashes, so the longer paths must be declared before `/articles/{id}`.
@router.get("/articles/{escaped:id}/versions", auth=EDIT, response=responses(Versions, 404))
def list_versions(request: HttpRequest, id: Id) -> object:
    """What an article was before each correction, the newest first. Scope: edit."""
    return {"items": workspace().articles.versions(id)}


@router.post(
    "/articles/{escaped:id}/versions/{number}/restore",
    auth=EDIT,
    response=responses(Article, 404),
)
def restore_version(request: HttpRequest, id: Id, number: int) -> object:
    """Put an earlier version back. The current one becomes a version. Scope: edit."""
    article = workspace().articles.restore(id, number)
    notify_and_audit(request, "restore article", id)
    return article


@router.get("/articles/{escaped:id}/related", response=responses(Feed, 404))
def related_articles(request: HttpRequest, id: Id, params: Query[ListQuery]) -> object:
    """The same as /related."""
    return serve_related(request, _visible_article(request, id).id, params)


@router.get("/articles/{escaped:id}", response=responses(Article, 404))
def get_article(request: HttpRequest, id: Id) -> object:
    """One article. Only an edit key sees one that is dated in the future."""
    return _visible_article(request, id)


@router.put(
    "/articles/{escaped:id}",
    auth=EDIT,
    response=responses({200: Article, 201: Article}, 400, 404, 409, 413),
)
def put_article(request: HttpRequest, id: Id, article: Body[Draft]) -> object:
    """Correct or add an article. An absent field keeps its value; null clears it. Scope: edit."""
    if article.id not in (None, id):
        raise HttpError(422, f"The body's id is '{article.id}', and the address's is '{id}'.")
    fields = article.model_dump(exclude_unset=True) | {"id": id}
    if is_new := workspace().articles.get(id) is None:
        fields = {"published_at": timezone.now()} | fields
    stored = workspace().articles.put(fields)
    notify_and_audit(request, "publish article" if is_new else "edit article", stored.id)
    return Status(201 if is_new else 200, stored)


@router.delete("/articles/{escaped:id}", auth=EDIT, response=responses({204: None}, 404))
def delete_article(request: HttpRequest, id: Id) -> object:
    """It leaves the feeds at once, and the graph with the next build. Scope: edit."""
    if not audited_delete_article(request, id):
        raise _not_found(id)
    return Status(204, None)


@router.delete("/tombstones/articles/{escaped:id}", auth=EDIT, response=responses({204: None}, 404))
def unremove_article(request: HttpRequest, id: Id) -> object:
    """Let a deleted article, named by its id or URL, be stored again. Scope: edit."""
    workspace().articles.unremove(article_ids=[id])
    audit(request, "unremove article", id)
    return Status(204, None)


@router.delete("/tombstones/readers/{escaped:id}", auth=EDIT, response=responses({204: None}, 404))
def unremove_reader(request: HttpRequest, id: Id) -> object:
    """Let a deleted reader's clicks be stored again. Scope: edit."""
    workspace().articles.unremove(user_ids=[id])
    audit(request, "unremove reader", pseudonym(id))
    return Status(204, None)


def _visible_article(request: HttpRequest, article_id: str) -> listing.Article:
    article = workspace().articles.get(article_id)
    if article is None or (article.scheduled and not _has_edit_scope(request)):
        raise _not_found(article_id)
    return article


def _not_found(article_id: str) -> HttpError:
    return HttpError(404, f"There is no article with the id '{article_id}'.")


def _has_edit_scope(request: HttpRequest) -> bool:
    return request.auth.allows(EDIT.scope)
