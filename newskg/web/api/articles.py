"""Reading, publishing, correcting and deleting articles."""

from datetime import datetime

from django.http import HttpRequest
from django.utils import timezone
from ninja import Body, Query, Router, Status
from ninja.errors import HttpError
from pydantic import Field

from newsdata.sql import listing
from newsdata.sql.article_writer import Version
from newskg.web import changes, limits
from newskg.web.accounts.audit import audit, pseudonym
from newskg.web.api.access import EDIT, FEED
from newskg.web.api.answers import Answer, answers
from newskg.web.api.feed import Categories, Recommendation, UserId
from newskg.web.api.parsing import Asked, Id, Sent
from newskg.web.runtime import live_feed, workspace

router = Router(auth=FEED, tags=["Articles"])


class Draft(Sent):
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


class Listed(Answer):
    id: str
    title: str | None
    abstract: str | None
    url: str | None
    category: str | None
    published_at: datetime | None
    source: str | None
    language: str | None


class Article(Listed):
    body: str | None


class Page(Answer):
    items: list[Listed]
    total: int


class Versions(Answer):
    items: list[Version]


class Related(Answer):
    items: list[Recommendation]


class PageQuery(Asked):
    q: Id | None = Field(None, description="Words that must all be in the article.")
    category: Categories = Field([], description="Only articles of these categories.")
    offset: int = Field(0, ge=0, lt=2**31)
    limit: int = Field(20, ge=1, le=limits.PAGE_LENGTH)


class RelatedQuery(Asked):
    k: int = Field(5, ge=1, le=limits.FEED_LENGTH, description="How many articles.")
    user_id: UserId | None = Field(None, description="Leave out what this reader has read.")


@router.get("/articles", response=answers(Page))
def list_articles(request: HttpRequest, asked: Query[PageQuery]) -> object:
    """The newest first, without their bodies. Only an edit key sees those dated in the future."""
    page = workspace().articles.page(
        search=asked.q, scheduled=_edits(request), **asked.model_dump(exclude={"q"})
    )
    return {"items": page.articles, "total": page.total}


@router.post("/articles", auth=EDIT, response=answers({201: Article}, 400, 409, 413))
def publish_article(request: HttpRequest, article: Body[Draft]) -> object:
    """Add an article, by default dated now. It never overwrites one. Scope: edit."""
    added = workspace().articles.add(article.model_dump(exclude_unset=True), published_now=True)
    changes.changed(request, "publish article", added.id)
    return Status(201, added)


# These stand first, since an id may hold slashes.
@router.get("/articles/{escaped:id}/versions", auth=EDIT, response=answers(Versions, 404))
def list_versions(request: HttpRequest, id: Id) -> object:
    """What an article was before each correction, the newest first. Scope: edit."""
    return {"items": workspace().articles.versions(id)}


@router.post(
    "/articles/{escaped:id}/versions/{number}/restore",
    auth=EDIT,
    response=answers(Article, 404),
)
def restore_version(request: HttpRequest, id: Id, number: int) -> object:
    """Put an earlier version back. The current one becomes a version. Scope: edit."""
    article = workspace().articles.restore(id, number)
    changes.changed(request, "restore article", id)
    return article


@router.get("/articles/{escaped:id}/related", response=answers(Related, 404))
def related_articles(request: HttpRequest, id: Id, asked: Query[RelatedQuery]) -> object:
    """Articles to offer beside this one, with reasons."""
    return {"items": live_feed().related(_found(request, id).id, k=asked.k, user=asked.user_id)}


@router.get("/articles/{escaped:id}", response=answers(Article, 404))
def get_article(request: HttpRequest, id: Id) -> object:
    """One article. Only an edit key sees one that is dated in the future."""
    return _found(request, id)


@router.put(
    "/articles/{escaped:id}",
    auth=EDIT,
    response=answers({200: Article, 201: Article}, 400, 404, 409, 413),
)
def put_article(request: HttpRequest, id: Id, article: Body[Draft]) -> object:
    """Correct or add an article. An absent field keeps its value; null clears it. Scope: edit."""
    if article.id not in (None, id):
        raise HttpError(422, f"The body's id is '{article.id}', and the address's is '{id}'.")
    fields = article.model_dump(exclude_unset=True) | {"id": id}
    if workspace().articles.get(id):
        return Status(200, _store(request, "edit article", fields))
    return Status(
        201, _store(request, "publish article", {"published_at": timezone.now()} | fields)
    )


@router.delete("/articles/{escaped:id}", auth=EDIT, response=answers({204: None}, 404))
def delete_article(request: HttpRequest, id: Id) -> object:
    """It leaves the feeds at once, and the graph with the next build. Scope: edit."""
    if not changes.delete_article(request, id):
        raise _missing(id)
    return Status(204, None)


@router.delete("/tombstones/articles/{escaped:id}", auth=EDIT, response=answers({204: None}, 404))
def unremove_article(request: HttpRequest, id: Id) -> object:
    """Let a deleted article, named by its id or URL, be stored again. Scope: edit."""
    workspace().articles.unremove(article_ids=[id])
    audit(request, "unremove article", id)
    return Status(204, None)


@router.delete("/tombstones/readers/{escaped:id}", auth=EDIT, response=answers({204: None}, 404))
def unremove_reader(request: HttpRequest, id: Id) -> object:
    """Let a deleted reader's clicks be stored again. Scope: edit."""
    workspace().articles.unremove(user_ids=[id])
    audit(request, "unremove reader", pseudonym(id))
    return Status(204, None)


def _store(request: HttpRequest, action: str, fields: dict) -> listing.Article:
    article = workspace().articles.put(fields)
    changes.changed(request, action, article.id)
    return article


def _found(request: HttpRequest, article_id: str) -> listing.Article:
    article = workspace().articles.get(article_id)
    if article is None or (article.scheduled and not _edits(request)):
        raise _missing(article_id)
    return article


def _missing(article_id: str) -> HttpError:
    return HttpError(404, f"There is no article with the id '{article_id}'.")


def _edits(request: HttpRequest) -> bool:
    return request.auth.allows(EDIT.scope)
