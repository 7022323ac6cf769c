MATCH (a:Article)-[m:MENTIONS]->(e:Entity)
WHERE m._digest IS NOT NULL
RETURN a.id AS article_id, e.id AS entity_id, m.count AS count, m.salience AS salience,
       m.names AS names
