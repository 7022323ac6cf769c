import bz2
import gzip
import json
import lzma

import pytest
import rdflib

from kg_build.knowledge import fingerprint, import_kb, list_bases, open_knowledge
from kg_build.knowledge.importing import importer, reading
from newsdata.errors import NewskgError
from tests.kg_build.knowledge_samples import (
    EX,
    PREFIXES,
    entity,
    imported,
    linked,
    stored_triples,
    turtle_file,
)

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:rdflib")

LABEL, TAGGED = str(rdflib.RDFS.label), str(rdflib.RDF.langString)
TURTLE = 'ex:oslo rdfs:label "Oslo"@en, "奥斯陆"@zh ; ex:twin ex:bergen ; ex:people 7 .'
TRIPLES = {
    (EX + "oslo", LABEL, "Oslo", "en", TAGGED),
    (EX + "oslo", LABEL, "奥斯陆", "zh", TAGGED),
    (EX + "oslo", EX + "twin", EX + "bergen", None, None),
    (EX + "oslo", EX + "people", "7", None, str(rdflib.XSD.integer)),
}
RDF_XML = """<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"
 xmlns:rdfs="http://www.w3.org/2000/01/rdf-schema#">
<rdf:Description rdf:about="http://example.org/a"><rdfs:label>{}</rdfs:label></rdf:Description>
</rdf:RDF>"""


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "work [1] * a=b" / "knowledge"


def labels(folder):
    return {triple[2] for triple in stored_triples(folder) if triple[1] == LABEL}


def labelled(*names):
    return " ".join(f'ex:{name} rdfs:label "{name}" .' for name in names)


@pytest.mark.parametrize(
    ("name", "syntax", "pack"),
    [
        ("kb.nt", "nt", bytes),
        ("KB.NT.GZ", "nt", gzip.compress),
        ("kb.nq.bz2", "nquads", bz2.compress),
        ("kb.Ttl.xz", "turtle", lzma.compress),
        ("from-notepad.ttl", "turtle", lambda b: b"\xef\xbb\xbf" + b.replace(b"\n", b"\r\n")),
        ("kb.trig", "trig", bytes),
        ("kb.n3", "n3", bytes),
        ("kb.rdf", "xml", bytes),
        ("kb.owl.gz", "pretty-xml", gzip.compress),
        ("kb.trix", "trix", bytes),
        ("kb.hext", "hext", bytes),
        ("kb.jsonld", "json-ld", bytes),
        ("kb.json", "json-ld", bytes),
    ],
)
def test_every_format_that_rdflib_writes_gives_the_same_triples(
    tmp_path, folder, name, syntax, pack
):
    dataset = rdflib.Dataset()
    graph = dataset.graph(rdflib.URIRef(EX + "g")).parse(data=PREFIXES + TURTLE, format="turtle")
    source = dataset if syntax in ("nquads", "trig", "trix") else graph
    (tmp_path / name).write_bytes(pack(source.serialize(format=syntax, encoding="utf-8")))
    done = import_kb(tmp_path / name, folder)
    assert (done.outcome, done.triples, done.subjects, done.statements) == ("added", 4, 1, 1)
    assert stored_triples(folder) == TRIPLES
    assert linked(open_knowledge(folder), ("Oslo", "Place", "1")) == {"Oslo": "oslo"}


def test_a_file_of_many_batches_loses_nothing(tmp_path, folder, monkeypatch):
    monkeypatch.setattr(importer, "BATCH_ROWS", 3)
    import_kb(turtle_file(tmp_path / "kb.ttl", labelled(*"abcdefghij")), folder)
    assert labels(folder) == set("abcdefghij")


def test_nothing_imported_is_no_knowledge(folder):
    assert (open_knowledge(folder), list_bases(folder), fingerprint(folder)) == (None, [], "")


def test_importing_twice_changes_nothing(tmp_path, folder):
    import_kb(turtle_file(tmp_path / "kb.ttl", TURTLE), folder)
    before = fingerprint(folder), list_bases(folder)
    assert import_kb(tmp_path / "kb.ttl", folder).outcome == "unchanged"
    copy = turtle_file(tmp_path / "copy" / "kb.ttl", TURTLE)
    assert import_kb(copy, folder).outcome == "unchanged"
    assert (fingerprint(folder), list_bases(folder)) == before


@pytest.mark.parametrize("corrected", ["kb.ttl", "downloads/kb.ttl"])
def test_a_corrected_file_replaces_the_old_one(tmp_path, folder, caplog, corrected):
    import_kb(turtle_file(tmp_path / "kb.ttl", labelled("a", "b", "typo")), folder)
    before = fingerprint(folder)
    done = import_kb(turtle_file(tmp_path / corrected, labelled("a", "b", "c")), folder)
    assert (done.outcome, labels(folder)) == ("replaced", {"a", "b", "c"})
    assert fingerprint(folder) != before
    assert "1 of its triples" in caplog.text


def test_different_files_of_one_name_are_both_kept_and_corrected_apart(tmp_path, folder):
    import_kb(turtle_file(tmp_path / "sport" / "people.ttl", labelled("a", "b")), folder)
    import_kb(turtle_file(tmp_path / "arts" / "people.ttl", labelled("a", "c")), folder)
    assert labels(folder) == {"a", "b", "c"}
    import_kb(turtle_file(tmp_path / "arts" / "people.ttl", labelled("a", "b", "d")), folder)
    assert (labels(folder), len(list_bases(folder))) == ({"a", "b", "d"}, 2)


def test_a_failed_import_leaves_the_last_good_base(tmp_path, folder):
    import_kb(turtle_file(tmp_path / "kb.ttl", TURTLE), folder)
    files = set(folder.iterdir())
    with pytest.raises(NewskgError):
        import_kb(turtle_file(tmp_path / "kb.ttl", labelled("a") + " ex:b ex:c"), folder)
    assert (stored_triples(folder), set(folder.iterdir())) == (TRIPLES, files)


GOOD_LINE = b'<http://a/a> <http://a/b> "c" .\n'
ITEM = b'{"type": "item", "id": "Q1", "labels": {"en": {"value": "a"}}},\n'


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("kb.nt", GOOD_LINE + b"<http://a/a> oops .\n", r"kb\.nt, line 2: not valid N-Triples"),
        ("kb.nt", GOOD_LINE + GOOD_LINE.replace(b"c", b"\xe9t"), "line 2: .*UTF-8"),
        ("kb.ttl", b"\n\nex:a ex:b ex:c .", r"kb\.ttl, line 3: .*prefix ex"),
        ("kb.n3", b"\nex:a ex:b ex:c .", r"kb\.n3, line 2: .*not bound"),
        ("kb.rdf", RDF_XML.format("A & B").encode(), r"kb\.rdf, line 3: not valid RDF/XML"),
        ("kb.jsonld", b'{"@id": "a",\n "b": }', r"kb\.jsonld, line 2: not valid JSON"),
        ("kb.jsonld", b"[" * 200 + b"]" * 200, "nested more than 100"),
        ("kb.jsonld", b"[" * 100_000, "nested more than 100"),
        (
            "kb.json",
            b"[\n" + ITEM + b"{oops},\n" + ITEM + b"]",
            r"kb\.json, line 3: not valid JSON",
        ),
        ("kb.json", b'[\n{"type": "item", "id": "Q1", "labels": 5}\n]', "line 2: entity Q1"),
        ("kb.json", b'[{"title": "An article"}]', "neither a Wikidata entity"),
        ("kb.nt.gz", b"<html>Not found</html>", "Not a gzipped file"),
        ("kb.nt.gz", gzip.compress(GOOD_LINE * 99)[:-12], "Fetch or copy it again"),
        ("kb.ttl", b"# nothing yet", "holds no triples"),
        ("kb.csv", b"a,b", r"cannot tell the format.*\.ttl"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_line_and_cause(tmp_path, folder, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(NewskgError, match=message):
        import_kb(tmp_path / name, folder)
    assert list_bases(folder) == []


def test_a_missing_file_or_a_folder_is_refused(tmp_path, folder):
    for path in tmp_path / "absent.ttl", tmp_path:
        with pytest.raises(NewskgError, match="Cannot read"):
            import_kb(path, folder)


def test_a_document_that_cannot_be_streamed_has_a_size_limit(tmp_path, folder, monkeypatch):
    monkeypatch.setattr(reading, "MAX_DOCUMENT_BYTES", 10)
    (tmp_path / "kb.jsonld").write_text('{"@id": "http://example.org/a"}')
    with pytest.raises(NewskgError, match="read whole"):
        import_kb(tmp_path / "kb.jsonld", folder)


def test_a_damaged_store_is_named(folder):
    folder.mkdir(parents=True)
    (folder / "kb.parquet").write_text("not Parquet")
    with pytest.raises(NewskgError, match=r"kb\.parquet is damaged"):
        list_bases(folder)


@pytest.mark.parametrize(
    "wrap",
    [
        lambda url: url,
        lambda url: ["https://schema.org", url],
        lambda url: {"@import": url},
        lambda url: {"a": {"@id": EX + "a", "@context": url}},
    ],
)
def test_a_json_ld_context_outside_the_file_is_not_read(tmp_path, folder, wrap):
    context = tmp_path / "context.jsonld"
    context.write_text(json.dumps({"@context": {"name": LABEL}}))
    document = {"@context": wrap(context.as_uri()), "name": "Ada"}
    (tmp_path / "kb.jsonld").write_text(json.dumps(document))
    with pytest.raises(NewskgError, match="fetches nothing"):
        import_kb(tmp_path / "kb.jsonld", folder)


def test_xml_expands_its_own_entities_and_reads_no_other_file(tmp_path, folder):
    (secret := tmp_path / "secret.txt").write_text("SECRET")
    entities = f'<!ENTITY own "Ada"><!ENTITY outside SYSTEM "{secret.as_uri()}">'
    document = f"<!DOCTYPE r [{entities}]>" + RDF_XML.format("&own;&outside;")
    (tmp_path / "kb.rdf").write_text(document)
    import_kb(tmp_path / "kb.rdf", folder)
    assert labels(folder) == {"Ada"}


def test_xml_entities_that_multiply_are_refused(tmp_path, folder):
    entities = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 10))
    document = f'<!DOCTYPE r [<!ENTITY e0 "ha">{entities}]>' + RDF_XML.format("&e9;")
    (tmp_path / "kb.rdf").write_text(document)
    with pytest.raises(NewskgError, match="entit"):
        import_kb(tmp_path / "kb.rdf", folder)


def test_what_an_n3_rule_quotes_is_not_imported(tmp_path, folder):
    rule = '{ ?x ex:b ex:c } => { ex:d rdfs:label "quoted" } .'
    import_kb(turtle_file(tmp_path / "kb.n3", TURTLE + rule), folder)
    assert stored_triples(folder) == TRIPLES


def test_schema_org_json_ld_needs_no_fetch_and_its_repeated_nodes_are_one(tmp_path, folder):
    employer = {"@type": "NewsMediaOrganization", "name": "The Halden Post"}
    people = [
        {"@context": context, "@type": "Person", "name": name, "worksFor": employer}
        for context, name in (
            ("https://schema.org", "Ada Quill"),
            ("http://schema.org/", "Tom Vik"),
        )
    ]
    (tmp_path / "staff.json").write_text(json.dumps(people, indent=2))
    import_kb(tmp_path / "staff.json", folder)
    knowledge = open_knowledge(folder)
    iri = linked(knowledge, ("Halden Post", "Organization", "1"))["Halden Post"]
    assert imported(knowledge, entity("p", "Post", "Organization", iri=iri)) == {
        ("Ada Quill", "WORKS_FOR", "Post", False),
        ("Tom Vik", "WORKS_FOR", "Post", False),
    }


def test_blank_nodes_of_two_files_stay_apart(tmp_path, folder):
    for name in "Ada Quill", "Tom Vik":
        import_kb(turtle_file(tmp_path / f"{name}.ttl", f'_:b rdfs:label "{name}" .'), folder)
    links = linked(open_knowledge(folder), ("Ada Quill", "Person", "1"), ("Tom Vik", "Person", "1"))
    assert len(set(links.values())) == 2
