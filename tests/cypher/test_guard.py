"""The check of a query's text. Nothing here reaches a store."""

import pytest

from cypher.guard import check
from newsdata.errors import NewskgError


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("LOAD CSV FROM 'file:///x' AS row RETURN row", "LOAD CSV"),
        ("WITH 1 AS x load/**/csv\nwith headers from 'x' AS row RETURN row", "LOAD CSV"),
        ("RETURN '\\\\' AS x, COLLECT { LOAD CSV FROM 'x' AS row RETURN row }", "LOAD CSV"),
        ("RETURN 1 // \rLOAD CSV FROM 'x' AS row", "LOAD CSV"),
        ("RETURN '\\u0027 LOAD CSV FROM $x AS row //'", "escape"),
        ("CALL `dbms`.`listConfig`()", "procedure dbms.listConfig"),
        ("CALL dbms . components YIELD name RETURN name", "procedure dbms.components"),
        ("CALL path.expand(1)", "procedure path.expand"),
        ("RETURN apoc.cypher.runFirstColumn('x', {})", "Unknown function 'apoc.cypher"),
        ("RETURN `sql.eval` ('x')", "Unknown function 'sql.eval'"),
        ("RETURN `match`('x')", "Unknown function"),
        ("RETURN {using: 1, index: plugin('x')}", "Unknown function 'plugin'"),
        ("MATCH (n) USING INDEX n:sql.eval(id) RETURN n", "Unknown function 'sql.eval'"),
        ("RETURN toLowr('x')", "Did you mean 'tolower'"),
        ("WITH 1 AS x SHOW TRANSACTIONS", "uses SHOW"),
        ("WITH 1 AS x SHOW ALL FUNCTIONS", "uses SHOW"),
        ("TERMINATE TRANSACTIONS 'x'", "uses TERMINATE"),
        ("CALL () { USE system RETURN 1 AS x } RETURN x", "uses USE"),
        ("SELECT FROM Entity", "starts with SELECT"),
        ("{sql} SELECT 1", "read-only"),
        ("PROFILE MATCH (n) RETURN n", "starts with PROFILE"),
        ("MATHC (n) RETURN n", "Did you mean MATCH"),
        ("RETURN 1; RETURN 2", "several statements"),
        (" // nothing\n;", "empty"),
        ("RETURN 'O'Brien'", "never closed"),
        ("RETURN\n“Oslo”", "line 2.*straight quotes"),
        ("RETURN " + "[" * 61 + "]" * 61, "60 deep"),
        pytest.param("RETURN " + "1" * 100_000, "100,000 characters", id="long"),
        pytest.param("RETURN " + "CASE WHEN true THEN " * 61 + "1" + " END" * 61, "60", id="case"),
        pytest.param("RETURN " + "NOT " * 201 + "true", "200 operators", id="conditions"),
        pytest.param("RETURN " + "[end, " * 61 + "1" + "]" * 61, "60 deep", id="end"),
        pytest.param("RETURN 1" + " + size([1, 2])" * 201, "200 operators", id="terms"),
        pytest.param("WITH 1 AS a " * 100 + "RETURN a", "100 clauses", id="clauses"),
    ],
)
def test_refused(query, message):
    with pytest.raises(NewskgError, match=message):
        check(query, [])


@pytest.mark.parametrize(
    "query",
    [
        "MATCH (n) RETURN n;\r\n",
        "MATCH (show:Work) WITH show, show.use AS call WHERE call IS NULL RETURN show LIMIT 1",
        "MATCH(n)WHERE NOT(n)--()AND(n.a IN[1.5e3])RETURN DISTINCT(n.id), count(*)",
        "MATCH (e:Entity) USING TEXT INDEX SEEK e:Entity(id) WHERE e.id > 'a' RETURN e",
        "MATCH p = SHORTEST 1 (a)--+(b) RETURN p",
        "MATCH (a) CALL (a) { RETURN 1 AS x } RETURN duration.inDays(date(), date()).days",
        "RETURN 'it\\'s; LOAD CSV FROM x', \"https://example.org // no comment\", '\\u00eb'",
        r"RETURN '\ud83d\uDE00', 'C:\\ud83d'",
        "RETURN '$unset' AS `$neither` // nor $this",
        pytest.param("RETURN " + "[" * 60 + "]" * 60, id="deep"),
        pytest.param(
            "MATCH (n) WHERE " + "n.a STARTS WITH 'x' OR " * 200 + "n.b RETURN n", id="or"
        ),
        pytest.param("RETURN [" + "-1.5, {case: n.case}, " * 2000 + "0]", id="list"),
        pytest.param("RETURN CASE " + "WHEN 1 = 2 THEN 3 " * 1000 + "END", id="branches"),
    ],
)
def test_allowed(query):
    assert check(query, []) is None
