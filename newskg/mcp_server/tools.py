"""The MCP tools. Each calls `Workspace.graph`, and its docstring is what the assistant reads."""

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Annotated, Any, Literal

from pydantic import Field

from newsdata.ontology import EVENT_KINDS
from newskg.graph import Graph
from newskg.mcp_server.answers import as_json, page, sections, without_empty
from newskg.mcp_server.schema import describe_schema
from newskg.results import Results, Row

MAX_ROWS = 50
MAX_CYPHER_ROWS = 200
PROFILE_ROWS = 5
STORY_EVENTS = 50

Entity = Annotated[str, Field(description="An entity's id from search_entities, or its name.")]
AnyEntity = Annotated[str | None, Field(description="An entity's id, or its name.")]
Words = Annotated[str | None, Field(description='Words or "quoted phrases" that must all occur.')]
Since = Annotated[str | None, Field(description="From this time on: 2024, 2024-03 or 2024-03-15.")]
Until = Annotated[str | None, Field(description="Before this time. It is not included.")]
StoryId = Annotated[str | None, Field(description="A story's id.")]
ArticleId = Annotated[str | None, Field(description="An article's id.")]
Kinds = Annotated[str | None, Field(description=f"With commas, of: {', '.join(EVENT_KINDS)}.")]
Status = Literal["happened", "planned", "alleged", "denied"] | None
Order = Literal["latest", "earliest", "largest"]
Limit = Annotated[int, Field(ge=1, le=MAX_ROWS)]
Skip = Annotated[int, Field(ge=0, description="If `more` is true, add `limit` for the next page.")]


class GraphTools:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph

    def all(self) -> list[Callable[..., str]]:
        return [
            *(self.search_entities, self.entity, self.facts, self.offices, self.events, self.event),
            *(self.quotes, self.stories, self.story, self.paths, self.schema, self.cypher),
        ]

    def search_entities(self, text: str, limit: Limit = 10) -> str:
        """Find people, organisations, places and works by a name or part of one. Start here.

        The most likely come first. `description` tells namesakes apart. `guessed` is true for a
        match that assumes a spelling mistake.
        """
        return _page(self._graph.search(text, limit))

    def entity(self, entity: Entity) -> str:
        """An overview of one entity: a few of its events, quotes, offices, facts and articles.

        The other tools give more of each. Always repeat an event's `status`.
        """
        profile = self._graph.entity(entity, PROFILE_ROWS)
        return sections(
            without_empty(profile.entity),
            events=_each(profile.events, _event_in_brief),
            quotes=_each(profile.quotes),
            offices=_each(profile.offices),
            top_facts=self._with_articles(profile.relations),
            latest_articles=_each(profile.timeline, lambda row: without_empty(row, "facts")),
        )

    def facts(
        self,
        entity: Entity,
        other: AnyEntity = None,
        relation: Annotated[str | None, Field(description="Such as LEADS; see schema.")] = None,
        limit: Limit = 20,
    ) -> str:
        """An entity's standing ties, such as who leads or owns it, each with its best sentence.

        With `other`, every sentence that ties the two. `former` is true if the tie has ended.
        A row without a sentence was imported or inferred, as `origin` says.
        """
        ends = {"from": entity, "to": other} if other else {"entity": entity}
        query = "evidence_between" if other else "relations"
        rows = self._graph.named(query, ends | {"relation": relation, "limit": limit + 1})
        return page(self._with_articles(rows[:limit]), len(rows) > limit)

    def offices(
        self,
        entity: AnyEntity = None,
        office: Annotated[str | None, Field(description="Words of the office's name.")] = None,
        limit: Limit = 20,
        skip: Skip = 0,
    ) -> str:
        """Who holds or held an office, such as home secretary, each with its sentence.

        `entity` is a holder, or the body whose offices they are. `former` is true for a past
        holder. "Present" means as of the articles, not today.
        """
        return _page(self._graph.offices(entity, office=office, limit=limit, skip=skip), skip)

    def events(
        self,
        entity: AnyEntity = None,
        other: AnyEntity = None,
        kind: Kinds = None,
        status: Status = None,
        words: Words = None,
        since: Since = None,
        until: Until = None,
        story: StoryId = None,
        article: ArticleId = None,
        order: Order = "latest",
        limit: Limit = 10,
        skip: Skip = 0,
    ) -> str:
        """What happened, or is planned, alleged or denied: each event with a sentence and article.

        `entity` and `other` are parties or the place. `largest` puts the most reported first.
        Always repeat the `status`: only `happened` took place. A charge is not guilt, so use the
        sentence's own words, and mention any `acquittals`. `event` gives all reports of one.
        """
        rows = self._graph.events(
            entity,
            other=other,
            kind=kind,
            status=status,
            words=words,
            since=since,
            until=until,
            story=story,
            article=article,
            order=order,
            limit=limit,
            skip=skip,
        )
        return page(_each(rows, _event_in_brief), rows.truncated, skip)

    def event(self, id: str) -> str:
        """One event's course: its reports, the latest first, such as a bid raised and accepted.

        Always repeat each report's `status`.
        """
        event = self._graph.event(id)
        reports = [without_empty(report) for report in reversed(event["reports"])]
        return sections(_event_in_brief(event), reports=reports)

    def quotes(
        self,
        speaker: AnyEntity = None,
        about: AnyEntity = None,
        words: Words = None,
        since: Since = None,
        until: Until = None,
        story: StoryId = None,
        article: ArticleId = None,
        limit: Limit = 10,
        skip: Skip = 0,
    ) -> str:
        """Who said what, the latest first, each with its article.

        `text` is the speaker's exact words only if `direct` is true. Otherwise it is reported
        speech: never put it in quotation marks. What someone says is a claim, not a fact.
        """
        rows = self._graph.quotes(
            speaker,
            about=about,
            words=words,
            since=since,
            until=until,
            story=story,
            article=article,
            limit=limit,
            skip=skip,
        )
        return _page(rows, skip)

    def stories(
        self,
        entity: AnyEntity = None,
        words: Words = None,
        since: Since = None,
        until: Until = None,
        order: Order = "largest",
        limit: Limit = 10,
        skip: Skip = 0,
    ) -> str:
        """Running affairs, such as a trial or a bid. Without filters, the archive's main news.

        `words` are matched in headlines. A story's `title` is one article's headline, and may be
        out of date. `story` gives its articles and events.
        """
        rows = self._graph.stories(
            entity, words=words, since=since, until=until, order=order, limit=limit, skip=skip
        )
        brief = _each(rows, lambda row: without_empty(row, "article_id", "article_ids"))
        return page(brief, rows.truncated, skip)

    def story(self, id: Annotated[str, Field(description="Its id, or an article's.")]) -> str:
        """One story's timeline: its articles and its events, from first to last.

        Always repeat an event's `status`. `events` with `story` gives those that do not fit here.
        """
        story = self._graph.story(id, STORY_EVENTS)
        return sections(
            without_empty(vars(story), "articles", "events"),
            articles=_each(story.articles),
            events=_each(story.events, _event_in_brief),
        )

    def paths(
        self, first: Entity, second: Entity, limit: Annotated[int, Field(ge=1, le=10)] = 3
    ) -> str:
        """How two entities are connected: the best paths, each hop with its sentence and article.

        A CO_OCCURS hop only says that one sentence names both. Repeat an EVENT hop's `status`.
        """
        hops = self._with_articles(self._graph.path(first, second, limit))
        return page([{"hops": list(path)} for _, path in groupby(hops, lambda hop: hop["path"])])

    def schema(self) -> str:
        """The graph's labels, edges, properties and kinds of event. Read it before using cypher."""
        return as_json(describe_schema() | {"built_at": self._graph.built_at()})

    def cypher(
        self,
        query: str,
        parameters: Annotated[dict[str, Any] | None, Field(description="For each $name.")] = None,
        limit: Annotated[int, Field(ge=1, le=MAX_CYPHER_ROWS)] = 50,
    ) -> str:
        """Run one read-only Cypher query, for counts and patterns that no other tool gives.

        Read `schema` first. Return sentences and article ids too, so that you can cite them, and
        an event's `status`. It reads the last build as stored, so it can show what was corrected
        or removed since.
        """
        rows = self._graph.query(query, parameters, first=limit)
        return page(rows, rows.truncated)

    def _with_articles(self, rows: Sequence[Row]) -> list[Row]:
        """The rows of edges that may be shown, each with its sentence's article."""
        shown = []
        for edge in filter(None, self._graph.edges(rows)):
            row = dict(edge.row)
            if article := edge.article:
                row |= {"title": article.headline or None, "url": article.url}
                row |= {"published_at": article.published_at}
            shown.append(without_empty(row))
        return shown


def _event_in_brief(event: Row) -> Row:
    return without_empty(event, "reports", "sentence_only")


def _each(rows: Results[Row], shown: Callable[[Row], Row] = without_empty) -> Results[Row]:
    return Results(map(shown, rows), truncated=rows.truncated)


def _page(rows: Results[Row], skip: int | None = None) -> str:
    return page(_each(rows), rows.truncated, skip)
