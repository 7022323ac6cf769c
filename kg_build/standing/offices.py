"""Which office each fact is about: its title, and whose office it is.

An office is a title at one entity. If the entity is unknown, the office is the holder's alone, so
that the prime ministers of two countries are never taken for rivals.
"""

from hashlib import blake2b

import polars as pl

from kg_build.mentions.gazetteers import known_place
from kg_build.standing.titles import CAPTAIN, HEAD, LEADER, MANAGER, TOP_POSTS, title_table
from newsdata.graph_schema import HAS_OFFICE_AS_OBJECT, OFFICES

_POST = ["subject_id", "key"]
_IS_LEADS = pl.col("relation") == "LEADS"


def with_offices(
    facts: pl.DataFrame, entities: pl.DataFrame, mentions: pl.LazyFrame
) -> pl.DataFrame:
    """Add `office_id`, the office's `entity_id`, and its title's `name`, `key` and `exclusive`.

    A HOLDS fact comes with the entity that its sentence names, or null, in `object_id`, and leaves
    with its office there. A LEADS fact that names no post gets the office that it must be about,
    and keeps a null `office`. `mentions` has `article_id` and `entity_id`.
    """
    posts = facts.filter(pl.col("office").is_not_null() | _IS_LEADS).select(
        "id", "article_id", "subject_id", "relation", "office", entity_id="object_id"
    )
    posts = posts.join(title_table(posts["office"]), left_on="office", right_on="text", how="left")
    posts = posts.filter(pl.col("key").is_not_null() | _IS_LEADS)
    bodies = _bodies(entities)
    posts = _without_wrong_entities(posts, bodies)
    posts = _with_inferred_entities(posts, facts, bodies, mentions)
    posts = _with_exact_titles(posts.join(bodies, on="entity_id", how="left"))
    # A country or a university has a team, and so a coach and a captain, for each sport. A country
    # or a people has many who are called its leader.
    several = (pl.col("key").is_in([MANAGER, CAPTAIN]) & pl.col("many_teams")) | (
        (pl.col("key") == LEADER) & pl.col("type").is_in(["Place", "Group"]) & ~pl.col("party")
    )
    # A bare "coach" or "chairman" could be anyone's, and tells nothing.
    is_telling = pl.col("entity_id").is_not_null() | pl.col("public") | pl.col("national")
    posts = posts.filter(pl.col("key").is_not_null(), is_telling).select(
        *("id", "entity_id", "name", "key"),
        exclusive=pl.col("exclusive") & ~several.fill_null(False),
        office_id=pl.concat_str(
            "key", pl.coalesce("entity_id", "country", "subject_id"), separator="|"
        ),
    )
    ids = {each: _office_id(each) for each in posts["office_id"].unique()}
    posts = posts.with_columns(pl.col("office_id").replace_strict(ids, return_dtype=pl.String))
    target = pl.when(HAS_OFFICE_AS_OBJECT).then("office_id").otherwise("object_id")
    facts = facts.join(posts, on="id", how="left", maintain_order="left")
    return facts.with_columns(object_id=target).drop_nulls("object_id")


def office_nodes(facts: pl.DataFrame) -> pl.DataFrame:
    """The OFFICES of these facts, which come from `with_offices`. Each has its commonest title."""
    names = facts.drop_nulls("name").group_by("entity_id", "name", id="office_id").len()
    is_vague = pl.col("name").is_in(["boss", "chief", "head", "supremo"])
    best = names.sort("id", is_vague, "len", "name", descending=[False, False, True, False])
    return best.unique("id", keep="first", maintain_order=True).select(OFFICES.names())


def _office_id(description: str) -> str:
    return "o" + blake2b(description.encode(), digest_size=8).hexdigest()


def _bodies(entities: pl.DataFrame) -> pl.DataFrame:
    """What matters about each entity's offices. `sovereign` is a country's name."""
    # A team that is called by its country's name is "Wales (team)".
    entities = entities.with_columns(pl.col("name").str.replace(r" \(.*\)$", ""))
    places = {name: place for name in entities["name"].unique() if (place := known_place(name))}
    countries = {name: place.name for name, place in places.items() if place.country == place.name}
    names = pl.concat_list("name", pl.col("aliases").fill_null([])).list.join("|")
    is_place = pl.col("type") == "Place"
    return entities.select(
        "type",
        entity_id="id",
        party=names.str.contains(r"\b(Party|Democrats|Conservatives|Republicans|Labour)\b"),
        many_teams=pl.col("name").is_in(list(places)) | names.str.contains("University|College"),
        sovereign=pl.when(is_place).then(
            pl.col("name").replace_strict(countries, default=None, return_dtype=pl.String)
        ),
    )


def _without_wrong_entities(posts: pl.DataFrame, bodies: pl.DataFrame) -> pl.DataFrame:
    """Clear the party in "Labour's prime minister", and the person in "Quill's chancellor"."""
    is_party = pl.col("party") | (pl.col("relation") == "MEMBER_OF")
    wrong = (is_party | (pl.col("type") == "Person")) & pl.col("public").fill_null(False)
    joined = posts.join(bodies, on="entity_id", how="left")
    return joined.with_columns(pl.when(~wrong.fill_null(False)).then("entity_id")).select(
        posts.columns
    )


def _with_inferred_entities(
    posts: pl.DataFrame, facts: pl.DataFrame, bodies: pl.DataFrame, mentions: pl.LazyFrame
) -> pl.DataFrame:
    """Find the entity of each office that has no name beside it. The best evidence goes first."""
    posts = posts.with_columns(bare=pl.col("entity_id").is_null())
    countries = bodies.drop_nulls("sovereign").select("entity_id", "sovereign")
    unknown = pl.col("entity_id").is_null()

    # Another sentence names the entity beside the same person and title.
    posts = _filled(posts, _clear_majority(posts, _POST))

    # Only one country has the title.
    implied = posts.filter(unknown).select(*_POST, sovereign="country")
    implied = implied.join(
        countries.sort("entity_id").unique("sovereign", keep="first"), "sovereign"
    )
    posts = _filled(posts, _clear_majority(implied, _POST))

    # The person has another office in one country, or else is its citizen.
    citizens = facts.filter(relation="CITIZEN_OF").select("subject_id", entity_id="object_id")
    for ties in posts.select("subject_id", "entity_id"), citizens:
        homes = _clear_majority(ties.join(countries, on="entity_id"), ["subject_id"])
        wanting = posts.filter(unknown, "national").select(_POST).unique()
        posts = _filled(posts, wanting.join(homes, on="subject_id"))

    # An article that names no other country has a colleague whose title is as bare. A country's
    # name is no evidence by itself, since "Prime Minister Quill" may be there on a visit.
    bare = posts.filter("bare", "national")
    colleagues = bare.join(countries, on="entity_id").select("article_id", "entity_id")
    votes = bare.filter(unknown).select(*_POST, "article_id").join(colleagues, on="article_id")
    named = mentions.filter(
        pl.col("article_id").is_in(votes["article_id"].implode()),
        pl.col("entity_id").is_in(countries["entity_id"].implode()),
    ).select("article_id", named="entity_id")
    abroad = votes.join(named.collect(engine="streaming"), on="article_id").filter(
        pl.col("named") != pl.col("entity_id")
    )
    votes = votes.join(abroad, on="article_id", how="anti").unique()
    posts = _filled(posts, _clear_majority(votes, _POST))
    return posts.with_columns(pl.col("country").max().over(_POST))


def _clear_majority(votes: pl.DataFrame, by: list[str]) -> pl.DataFrame:
    """For each group, the `entity_id` that has over two thirds of its rows, if one has."""
    counts = votes.drop_nulls([*by, "entity_id"]).group_by(*by, "entity_id").len()
    return counts.filter(3 * pl.col("len") > 2 * pl.col("len").sum().over(by)).drop("len")


def _filled(posts: pl.DataFrame, found: pl.DataFrame) -> pl.DataFrame:
    joined = posts.join(found.select(*_POST, found="entity_id"), on=_POST, how="left")
    return joined.with_columns(pl.coalesce("entity_id", "found")).drop("found")


def _with_exact_titles(posts: pl.DataFrame) -> pl.DataFrame:
    """Give "boss", and a LEADS fact without a post, the key of the office that they stand for.

    That is the person's own top post there. Failing that, a party's boss is its leader, and a
    team's is its manager. A company's could be its chairman or its chief executive.
    """
    key = pl.col("key")
    vague = key.is_null() | (key == HEAD) | ((key == LEADER) & (pl.col("type") == "Place"))
    vague = vague.fill_null(False) & pl.col("entity_id").is_not_null()
    exact = posts.filter(~vague, _IS_LEADS | key.is_in(list(TOP_POSTS)))
    tie = ["subject_id", "entity_id"]
    own = (
        exact.group_by(*tie, "key", "exclusive")
        .len()
        .sort(-pl.col("len").cast(pl.Int64), "key")
        .unique(tie, keep="first")
        .select(*tie, own="key", own_exclusive="exclusive")
    )
    teams = exact.filter(key == MANAGER)["entity_id"].drop_nulls().implode()
    is_team_boss = (pl.col("name") == "boss") & pl.col("entity_id").is_in(teams)
    usual = pl.when("party").then(pl.lit(LEADER)).when(is_team_boss).then(pl.lit(MANAGER))
    better = pl.when(vague).then(pl.coalesce("own", usual))
    return posts.join(own, on=tie, how="left").with_columns(
        key=pl.coalesce(better, key),
        exclusive=pl.when(better.is_null())
        .then("exclusive")
        .otherwise(pl.col("own_exclusive").fill_null(True)),
    )
