// Every sentence that states a relation between two entities, in either direction.
// $from (entity): a name or an id.
// $to (entity): a name or an id.
// $relation (text = null): only this type, such as WORKS_FOR.
// $limit (integer = 50): the most rows.
UNWIND [$from, $to] AS id
MATCH (one:Newskg {_key: 'Entity:' + id})

// Start from the less mentioned entity, because the other may have very many facts.
WITH one
ORDER BY one.articles
LIMIT 1
MATCH (one)<-[:SUBJECT|OBJECT]-(f:Fact)
WHERE $relation IS NULL OR f.relation = toUpper($relation)
WITH DISTINCT f
MATCH (f)-[:SUBJECT]->(s:Entity)
MATCH (f)-[:OBJECT]->(o:Entity)
WHERE (s.id = $from AND o.id = $to) OR (s.id = $to AND o.id = $from)
MATCH (f)<-[:STATES]-(a:Article)
RETURN f.id AS fact_id, s.name AS subject, f.relation AS relation, f.predicate AS predicate,
       o.name AS object, f.former AS former, round(f.confidence, 3) AS confidence,
       f.sentence AS sentence, a.id AS article_id, a.title AS title,
       a.published_at AS published_at, a.url AS url, s.id AS subject_id, o.id AS object_id,
       f.role AS role, f.share AS share, f.since AS since, f.until AS until
ORDER BY confidence DESC, a.dated_at DESC, fact_id
LIMIT $limit
