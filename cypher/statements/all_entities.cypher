MATCH (e:Entity)
WHERE e:Newskg
RETURN e.id AS id, e.name AS name, e.type AS type, e.qid AS qid
