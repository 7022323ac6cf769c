"""The endpoints for entities, the paths between them, and Cypher."""

from datetime import datetime

from django.http import HttpRequest
from ninja import Body, Query, Router
from pydantic import Field

from newskg.results import Row
from newskg.web import limits
from newskg.web.api.auth import GRAPH
from newskg.web.api.news import Holding, NewsEvent, Quote
from newskg.web.api.schemas import Id, QueryParams, RequestBody, ResponseSchema, responses
from newskg.web.runtime import workspace

router = Router(auth=GRAPH, tags=["Graph"])


class LimitQuery(QueryParams):
    limit: int = Field(20, ge=1, le=limits.PAGE_LENGTH, description="The most rows of each kind.")


class SearchQuery(LimitQuery):
    q: Id = Field(description="A name or an alias, or part of one.")


class PathsQuery(QueryParams):
    first: Id = Field(alias="from", description="An entity's id or name.")
    to: Id = Field(description="Another's.")
    limit: int = Field(3, ge=1, le=limits.PATHS, description="The most paths.")


class Cypher(RequestBody):
    query: str = Field(examples=["MATCH (p:Person) RETURN p.name AS name LIMIT $n"])
    parameters: Row | None = Field(None, examples=[{"n": 5}])


class Entity(ResponseSchema):
    id: str
    name: str
    type: str
    aliases: list[str]
    qid: str | None
    articles: int
    description: str | None = Field(description="It tells entities of one name apart.")


class Match(Entity):
    guessed: bool = Field(description="Whether it matches only if `q` is misspelt.")


class Entities(ResponseSchema):
    items: list[Match]


class Profile(Entity):
    mentions: int
    first_seen: datetime | None
    last_seen: datetime | None
    relations: list[Row]
    co_occurring: list[Row]
    timeline: list[Row]
    events: list[NewsEvent]
    quotes: list[Quote]
    offices: list[Holding]


class Hop(ResponseSchema):
    path: int = Field(description="1 is the best.")
    hop: int
    subject: str
    subject_id: str
    relation: str = Field(description="A relation's type, CO_OCCURS, or EVENT.")
    predicate: str | None
    object: str
    object_id: str
    former: bool | None
    origin: str | None
    support: int | None
    sentence: str | None
    article_id: str | None
    fact_id: str | None
    role: str | None
    share: float | None
    since: str | None
    until: str | None
    event_id: str | None
    summary: str | None
    kind: str | None
    status: str | None = Field(description="An event's. Always show it with the event.")
    date: str | None
    amount: float | None
    currency: str | None
    detail: str | None


class Paths(ResponseSchema):
    items: list[Hop]


class Table(ResponseSchema):
    columns: list[str]
    rows: list[Row]


@router.get("/entities", response=responses(Entities))
def search_entities(request: HttpRequest, params: Query[SearchQuery]) -> object:
    """The likeliest first, also for a misspelt name. Scope: graph."""
    return {"items": workspace().graph.search(params.q, limit=params.limit)}


@router.get("/entities/{escaped:id}", response=responses(Profile, 404))
def get_entity(request: HttpRequest, id: Id, params: Query[LimitQuery]) -> object:
    """An entity by id or name, with its events, quotes, offices and facts. Scope: graph."""
    profile = workspace().graph.entity(id, params.limit)
    return vars(profile) | profile.entity


@router.get("/paths", response=responses(Paths, 404))
def find_paths(request: HttpRequest, params: Query[PathsQuery]) -> object:
    """How two entities connect: an item for each hop, with its sentence. Scope: graph."""
    return {"items": workspace().graph.path(params.first, params.to, params.limit)}


@router.post("/cypher", response=responses(Table, 400, 413))
def run_cypher(request: HttpRequest, cypher: Body[Cypher]) -> object:
    """A query that only reads. Scope: graph."""
    rows = workspace().graph.query(cypher.query, cypher.parameters)
    return {"columns": rows.columns, "rows": rows}
