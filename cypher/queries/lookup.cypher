// The entities with exactly this name, alias, Wikidata id or id, the most mentioned first.
// $name (name): in any letter case, with or without accents.
MATCH (e:Entity)
WHERE e:Newskg AND e._names CONTAINS ('\n' + $name + '\n')
RETURN e.id AS id, e.name AS name, e.type AS type, e.articles AS articles, e.qid AS qid,
       e.aliases AS aliases, e.description AS description
ORDER BY articles DESC, id
