// The entities with this text in a name or alias, the most mentioned first.
// $name (name): part of a name, in any letter case.
// $limit (integer = 20): the most rows.
MATCH (e:Entity)
WHERE e:Newskg AND e._names CONTAINS $name AND split(e._names, '\t')[0] CONTAINS $name
RETURN e.id AS id, e.name AS name, e.type AS type, e.articles AS articles, e.qid AS qid,
       e.aliases AS aliases
ORDER BY articles DESC, id
LIMIT $limit
