// The entities that the most articles mention.
// $type (type = null): only this type, such as Person.
// $limit (integer = 20): the most rows.
MATCH (e:Entity:Newskg)
WHERE e.articles > 0 AND ($type IS NULL OR e.type = $type)
WITH e
ORDER BY e.articles DESC, e.id
LIMIT $limit
RETURN e.id AS id, e.name AS name, e.type AS type, e.articles AS articles,
       e.description AS description
ORDER BY articles DESC, id
