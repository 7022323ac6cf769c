import pytest

from kg_build.knowledge import statements_about
from kg_build.knowledge.entity_types import type_in_words
from newsdata.graph_schema import ENTITIES, RELATIONS
from tests.kg_build.knowledge_samples import EX, entity, imported, knowledge_of, table

ADA = entity("ada", "Ada", "Person", iri=EX + "ada")
NORVIK = entity("norvik", "Norvik", "Organization", iri=EX + "norvik")


@pytest.mark.parametrize(
    ("turtle", "expected"),
    [
        ("ex:ada wdt:P108 ex:norvik", ("Ada", "WORKS_FOR", "Norvik")),
        ("ex:norvik wdt:P112 ex:ada", ("Ada", "FOUNDED", "Norvik")),
        ("ex:norvik wdt:P169 ex:ada", ("Ada", "LEADS", "Norvik")),
        ("ex:norvik wdt:P127 ex:ada", ("Ada", "OWNS", "Norvik")),
        ("ex:norvik wdt:P355 ex:x", ("X", "SUBSIDIARY_OF", "Norvik")),
        ("ex:ada wdt:P40 ex:x", ("X", "CHILD_OF", "Ada")),
        ("ex:ada wdt:P25 ex:x", ("Ada", "CHILD_OF", "X")),
        ("ex:x wdt:P157 ex:ada", ("Ada", "KILLED", "X")),
        ("ex:norvik wdt:P17 ex:x", ("Norvik", "BASED_IN", "X")),
        ("ex:ada wdt:P106 ex:x", ("Ada", "occupation", "X")),
        ("ex:norvik <https://schema.org/employee> ex:ada", ("Ada", "WORKS_FOR", "Norvik")),
        ("ex:norvik schema:founder ex:ada", ("Ada", "FOUNDED", "Norvik")),
        ("ex:ada ex:worksFor ex:norvik", ("Ada", "WORKS_FOR", "Norvik")),
        ("ex:norvik ex:hasOwner ex:ada", ("Ada", "OWNS", "Norvik")),
        ("ex:norvik ex:parent ex:x", ("Norvik", "parent", "X")),
        ("ex:ada ex:sitsOnBoardOf ex:norvik", ("Ada", "sits on board of", "Norvik")),
        ('ex:ada ex:p7 ex:norvik . ex:p7 rdfs:label "advises"', ("Ada", "advises", "Norvik")),
    ],
)
def test_a_property_becomes_a_relation_in_the_right_direction(tmp_path, turtle, expected):
    knowledge = knowledge_of(tmp_path, f'ex:x rdfs:label "X" . {turtle} .')
    assert imported(knowledge, ADA, NORVIK) == {(*expected, False)}


def test_only_named_things_one_step_from_the_news_are_added(tmp_path):
    knowledge = knowledge_of(
        tmp_path,
        """ex:ada a ex:Reporter ; wdt:P19 ex:oslo ; wdt:P69 ex:nameless ; wdt:P21 ex:female ;
               ex:age 41 ; ex:knows ex:ada .
           ex:oslo rdfs:label "Oslo"@en, "Osló"@is ; wdt:P17 ex:norway .
           ex:norway rdfs:label "Norway" . ex:female rdfs:label "female" .
           ex:Reporter rdfs:label "reporter" .""",
    )
    further, relations = statements_about(table(ENTITIES, ADA), knowledge)
    assert (further.schema, relations.schema) == (ENTITIES, RELATIONS)
    assert further.select("name", "type", "aliases").rows() == [("Oslo", "Place", ["Osló"])]
    assert relations.select("relation", "object_id", "origin", "confidence").rows() == [
        ("BORN_IN", further["id"].item(), "imported", 1.0)
    ]


def test_an_added_entity_keeps_its_id_when_the_base_changes(tmp_path):
    base = 'ex:ada schema:worksFor ex:x, [ schema:name "Y" ] . ex:x rdfs:label "X" .'
    ids = [
        statements_about(table(ENTITIES, ADA), knowledge_of(tmp_path, turtle))[0]["id"].to_list()
        for turtle in (base, '[] rdfs:label "Z" . ' + base)
    ]
    assert ids[0] == ids[1]
    assert len(set(ids[0])) == 2


def test_statements_come_from_every_base_that_knows_the_entity(tmp_path):
    knowledge = knowledge_of(
        tmp_path,
        """ex:ada schema:sameAs "https://www.wikidata.org/wiki/Q1" ; schema:worksFor ex:n .
           ex:n rdfs:label "Norvik" ; owl:sameAs wd:Q2 .""",
        'wd:Q1 wdt:P108 wd:Q2 ; wdt:P19 wd:Q3 . wd:Q2 rdfs:label "Norvik ASA" . '
        'wd:Q3 rdfs:label "Oslo" .',
    )
    expected = {("Ada", "WORKS_FOR", "Norvik", False), ("Ada", "BORN_IN", "Oslo", False)}
    assert imported(knowledge, ADA) == expected
    assert imported(knowledge, entity("ada", "Ada", "Person", qid="Q1")) == expected


def test_a_hub_brings_in_only_what_the_news_mentions(tmp_path):
    towns = " ".join(f'ex:t{n} rdfs:label "Town {n}" ; wdt:P131 ex:norway .' for n in range(11))
    film = 'ex:film rdfs:label "A film" ; wdt:P840 ex:norway .'
    norway = entity("norway", "Norway", "Place", iri=EX + "norway")
    town = entity("town", "Town 3", "Place", iri=EX + "t3")
    found = imported(knowledge_of(tmp_path, towns + film), norway, town)
    assert found == {("Town 3", "LOCATED_IN", "Norway", False)}


def test_a_place_in_several_countries_is_located_in_none(tmp_path):
    base = """ex:river wdt:P17 ex:a, ex:b . ex:town wdt:P17 ex:a .
              ex:a rdfs:label "A" . ex:b rdfs:label "B" ."""
    places = [entity(name, name, "Place", iri=EX + name) for name in ("river", "town")]
    assert {row[:3] for row in imported(knowledge_of(tmp_path, base), *places)} == {
        ("river", "country", "A"),
        ("river", "country", "B"),
        ("town", "LOCATED_IN", "A"),
    }


def test_no_linked_entity_gives_empty_tables(tmp_path):
    knowledge = knowledge_of(tmp_path, 'ex:x rdfs:label "X" .')
    further, relations = statements_about(table(ENTITIES, entity("a", "A", "Person")), knowledge)
    assert (further.height, relations.height, relations.schema) == (0, 0, RELATIONS)


@pytest.mark.parametrize(
    ("phrase", "kind"),
    [
        ("Norwegian film director", "Person"),
        ("1999 film by a Norwegian director", "Work"),
        ("football club in the city of Halden", "Organization"),
        ("city and port on a river (since 1850)", "Place"),
        ("third president of a company", "Person"),
        ("radio station based in Oslo", "Organization"),
        ("something else", None),
    ],
)
def test_a_description_is_typed_by_its_head_noun(phrase, kind):
    assert type_in_words(phrase) == kind
