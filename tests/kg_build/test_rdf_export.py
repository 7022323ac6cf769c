import tempfile
from dataclasses import fields, replace
from pathlib import Path
from urllib.parse import unquote

import polars as pl
import pytest
import rdflib
from hypothesis import given, settings
from hypothesis import strategies as st

from kg_build.exports import GRAPH_FORMATS, OTHER_WRITERS, export_graph
from kg_build.knowledge import import_kb, link_entities, open_knowledge, statements_about
from kg_build.tables import GraphTables
from newsdata import graph_schema
from newsdata.errors import NewskgError
from newsdata.ontology import ENTITY_TYPES, RELATION_TYPES
from tests.cypher.sample import news_graph
from tests.kg_build.knowledge_samples import (
    EX,
    NO_TEXTS,
    entity,
    grouped,
    imported,
    knowledge_of,
    relation,
    sample_graph,
    stored_triples,
    table,
)

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:rdflib")

RDF_FORMATS = [".ttl", ".nt", ".jsonld"]
SCHEMA = rdflib.Namespace("http://schema.org/")


def exported(graph, path, knowledge=None):
    export_graph(graph, path, "first", knowledge)
    return rdflib.Graph().parse(path)


def as_stored(rdf):
    """rdflib's triples, from the five columns that an import stores."""
    return {
        (
            rdflib.URIRef(subject),
            rdflib.URIRef(predicate),
            rdflib.URIRef(value)
            if datatype is None
            else rdflib.Literal(
                value, language, None if language or "#string" in datatype else datatype
            ),
        )
        for subject, predicate, value, language, datatype in rdf
    }


@pytest.mark.parametrize("extension", RDF_FORMATS)
def test_sparql_follows_a_relation_to_its_sentence_and_article(tmp_path, extension):
    rows = exported(sample_graph(), tmp_path / f"graph{extension}").query(
        """PREFIX schema: <http://schema.org/>
        SELECT ?name ?item ?text ?url WHERE {
            ?person a schema:Person ; schema:name ?name ; schema:worksFor ?employer .
            ?employer owl:sameAs ?item .
            [] rdf:subject ?person ; rdf:object ?employer ;
               prov:wasDerivedFrom/prov:wasDerivedFrom ?sentence .
            ?sentence prov:value ?text ; prov:wasQuotedFrom/schema:url ?url }"""
    )
    wikidata = "http://www.wikidata.org/entity/Q901"
    assert [tuple(map(str, row)) for row in rows] == [
        ("Ada Quill", wikidata, "Ada Quill works for Norvik.", "https://example.org/1")
    ]


def test_only_what_is_stated_and_current_is_a_plain_triple(tmp_path):
    rdf = exported(sample_graph(), tmp_path / "graph.ttl")
    names = {subject: str(name) for subject, name in rdf.subject_objects(SCHEMA.name)}
    assert {(names[s], str(p), names[o]) for s, p, o in rdf if s in names and o in names} == {
        ("Ada Quill", "http://schema.org/worksFor", "Norvik"),
        ("Halden", "http://schema.org/founder", "Ada Quill"),
        ("Norvik", "urn:newskg:predicate:bid%20for", "Halden"),
    }


def test_in_a_new_workspace_names_link_and_get_the_same_relations(tmp_path):
    export_graph(sample_graph(), tmp_path / "graph.ttl", "first")
    import_kb(tmp_path / "graph.ttl", tmp_path / "knowledge", "second")
    knowledge = open_knowledge(tmp_path / "knowledge", "second")
    names = ("Norvik", "Organization", "1"), ("Halden", "Organization", "1")
    links = link_entities(grouped(*names), knowledge, NO_TEXTS)
    assert links.select("label", "qid").rows() == [("Halden", None), ("Norvik", "Q901")]
    entities = [
        entity(name, name, "Organization", iri=iri) for name, iri in links["label", "iri"].rows()
    ]
    assert imported(knowledge, *entities) == {
        ("Ada Quill", "WORKS_FOR", "Norvik", False),
        ("Ada Quill", "LEADS", "Halden", True),
        ("Ada Quill", "FOUNDED", "Halden", False),
        ("Norvik", "bid for", "Halden", False),
    }


def test_offices_events_quotes_and_stories_are_exported_and_never_imported(tmp_path):
    rdf = exported(news_graph(), tmp_path / "graph.ttl")

    def rows(pattern):
        query = f"PREFIX schema: <{SCHEMA}> SELECT ?a ?b ?c WHERE {{ {pattern} }}"
        return sorted(tuple(map(str, row)) for row in rdf.query(query))

    assert rows(
        "[] schema:name ?a ; org:holds [schema:roleName ?b ; org:postIn/schema:name ?c]"
    ) == [("Ada Quill", "chief executive", "Norvik")]
    assert rows(
        """[] newskg:status ?a ; prov:wasDerivedFrom/prov:value ?b ;
              schema:about [newskg:kind "acquisition" ; newskg:target/schema:name ?c]"""
    )[0] == ("happened", "Norvik bought Halden.", "Halden")
    assert rows(
        """[] schema:spokenByCharacter/schema:name ?a ; schema:text ?b ;
              prov:wasQuotedFrom/schema:isPartOf/schema:headline ?c"""
    ) == [("Ada Quill", "Halden will thrive in Oslo", "Norvik buys Halden")]

    import_kb(tmp_path / "graph.ttl", tmp_path / "knowledge", "second")
    ada = entity("a", "Ada Quill", "Person", iri="urn:newskg:workspace:first:entity:ada")
    assert imported(open_knowledge(tmp_path / "knowledge", "second"), ada) == {
        ("Ada Quill", "LEADS", "Norvik", False)
    }


def test_a_workspace_takes_nothing_from_its_own_export(tmp_path, caplog):
    graph = sample_graph()
    export_graph(graph, tmp_path / "graph.nt", "first")
    import_kb(tmp_path / "graph.nt", tmp_path / "knowledge", "first")
    knowledge = open_knowledge(tmp_path / "knowledge", "first")
    assert link_entities(grouped(("Ada Quill", "Person", "1")), knowledge, NO_TEXTS).is_empty()
    assert imported(knowledge, *graph.entities.to_dicts()) == set()
    assert "exported from this workspace" in caplog.text


@pytest.mark.parametrize("extension", RDF_FORMATS)
def test_labels_in_two_languages_survive(tmp_path, extension):
    base = 'ex:m rdfs:label "Munich"@en, "München"@de ; skos:altLabel "Minga"@bar .'
    knowledge = knowledge_of(tmp_path, base)
    iri = link_entities(grouped(("Munich", "Place", "1")), knowledge, NO_TEXTS)["iri"].item()
    graph = GraphTables(
        entities=table(graph_schema.ENTITIES, entity("m", "Munich", "Place", iri=iri))
    )
    rdf = exported(graph, tmp_path / f"graph{extension}", knowledge)
    munich = rdf.value(predicate=rdflib.OWL.sameAs, object=rdflib.URIRef(EX + "m"))
    labels = {(str(label), label.language) for label in rdf.objects(munich, rdflib.RDFS.label)}
    assert labels == {("Munich", "en"), ("München", "de")}
    assert rdf.value(munich, rdflib.SKOS.altLabel) == rdflib.Literal("Minga", "bar")


texts = st.text(
    st.characters(codec="utf-8") | st.sampled_from('"\\<>\n\r. %#:'), min_size=1, max_size=8
)


@st.composite
def graphs(draw):
    ids = draw(st.lists(texts, min_size=2, max_size=4, unique=True))
    types, flags = st.sampled_from(ENTITY_TYPES), st.booleans()
    entities = [
        entity(id, f"N{draw(texts)}", draw(types), aliases=draw(st.lists(texts, max_size=2)))
        for id in ids
    ]
    kinds = st.tuples(st.sampled_from([*RELATION_TYPES, "SUPPLIES"]), st.none())
    kinds |= st.tuples(st.just("RELATED_TO"), texts)
    keys = st.tuples(st.permutations(ids).map(lambda order: tuple(order[:2])), kinds)
    relations = [
        relation(subject, name, target, predicate=predicate, former=draw(flags))
        | {"origin": draw(st.sampled_from(["extracted", "imported", "inferred"]))}
        | {"confidence": draw(st.floats(0.01, 1))}
        for (subject, target), (name, predicate) in draw(
            st.lists(keys, min_size=1, max_size=5, unique=True)
        )
    ]
    article = {"id": draw(texts), "title": draw(texts), "url": f"https://example.org/{draw(texts)}"}
    facts = [
        {**row, "id": str(number), "article_id": article["id"], "sentence": draw(texts)}
        for number, row in enumerate(relations)
    ]
    return GraphTables(
        articles=table(graph_schema.ARTICLES, article),
        entities=table(graph_schema.ENTITIES, *entities),
        facts=table(graph_schema.FACTS, *facts),
        relations=table(graph_schema.RELATIONS, *relations),
    )


@settings(derandomize=True, deadline=None, max_examples=25, database=None)
@given(graphs(), st.sampled_from(RDF_FORMATS))
def test_any_graph_survives_the_round_trip(graph, extension):
    with tempfile.TemporaryDirectory() as name:
        path, folder = Path(name, f"graph{extension}"), Path(name, "knowledge")
        rdf = exported(graph, path)
        import_kb(path, folder)
        assert as_stored(stored_triples(folder)) == set(rdf)

        prefix = "urn:newskg:workspace:first:entity:"
        iris = {unquote(iri.removeprefix(prefix)): str(iri) for iri in rdf.subjects(SCHEMA.name)}
        entities = graph.entities.with_columns(iri=pl.col("id").replace_strict(iris))
        further, relations = statements_about(entities, open_knowledge(folder, "second"))
    kept = "subject_id", "relation", "predicate", "object_id", "former", "confidence"
    stated = graph.relations.filter(pl.col("origin") != "inferred")
    assert set(relations.select(kept).rows()) == set(stated.select(kept).rows())
    assert further.is_empty()


@pytest.mark.parametrize("extension", GRAPH_FORMATS)
def test_the_order_of_rows_does_not_change_a_file(tmp_path, extension):
    graph = sample_graph()
    backwards = replace(graph, **{t.name: getattr(graph, t.name).reverse() for t in fields(graph)})
    one, other = tmp_path / f"one{extension}", tmp_path / f"other{extension.upper()}"
    export_graph(graph, one, "first")
    export_graph(backwards, other, "first")
    assert one.read_bytes() == other.read_bytes()


@pytest.mark.parametrize("extension", RDF_FORMATS)
def test_an_empty_graph_is_valid_rdf(tmp_path, extension):
    assert len(exported(GraphTables(), tmp_path / f"graph{extension}")) == 0


def test_an_unknown_extension_gets_the_choices(tmp_path):
    with pytest.raises(NewskgError, match=r"Did you mean '\.graphml'"):
        export_graph(sample_graph(), tmp_path / "graph.graphxml", "first")


def test_a_failed_export_leaves_the_old_file(tmp_path, monkeypatch):
    def fill_the_disk(graph, file):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    monkeypatch.setitem(OTHER_WRITERS, ".graphml", fill_the_disk)
    (output := tmp_path / "graph.graphml").write_text("old")
    with pytest.raises(NewskgError, match="No space left"):
        export_graph(sample_graph(), output, "first")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
