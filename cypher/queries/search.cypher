// The entities with this text in a name or alias: whole names, then beginnings of words, then any.
// $name (name): part of a name, in any letter case.
// $limit (integer = 20): the most rows.
MATCH (e:Entity)
WHERE e:Newskg AND e._names CONTAINS $name
WITH e, split(e._names, '\t')[0] AS names
WHERE names CONTAINS $name
WITH e, CASE
  WHEN names CONTAINS ('\n' + $name + '\n') THEN 0
  WHEN names CONTAINS ('\n' + $name) OR names CONTAINS (' ' + $name) THEN 1
  ELSE 2
END AS distance
RETURN e.id AS id, e.name AS name, e.type AS type, e.articles AS articles, e.qid AS qid,
       e.aliases AS aliases, e.description AS description
ORDER BY distance, articles DESC, id
LIMIT $limit
