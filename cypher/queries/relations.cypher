// An entity's relations, each with its best sentence. Typed ones come first, best supported first.
// $entity (entity): a name or an id.
// $relation (text = null): only these types, such as WORKS_FOR or LEADS,FOUNDED.
// $limit (integer = 50): the most rows.
// $skip (integer = 0): how many rows to pass over.
MATCH (e:Newskg {id: $entity})
WHERE e:Entity
MATCH (e)-[r]-(other:Entity)
WHERE r._digest IS NOT NULL AND type(r) <> 'CO_OCCURS'
  AND ($relation IS NULL OR type(r) IN split(toUpper($relation), ','))
WITH DISTINCT r
WITH r, startNode(r) AS s, endNode(r) AS o
WITH r, s, o, type(r) = 'RELATED_TO' AS open, coalesce(r.support, 0) AS support,
     r.confidence AS confidence,
     s.id + ' ' + type(r) + ' ' + o.id + ' ' + coalesce(r.predicate, '') AS tie
ORDER BY open, support DESC, confidence DESC, tie
SKIP $skip
LIMIT $limit
OPTIONAL MATCH (f:Newskg {_key: 'Fact:' + coalesce(r.fact, '')})
OPTIONAL MATCH (f)<-[:STATES]-(a:Article)
RETURN s.name AS subject, type(r) AS relation, r.predicate AS predicate, o.name AS object,
       r.former AS former, round(confidence, 3) AS confidence, support, r.origin AS origin,
       f.sentence AS sentence, a.id AS article_id, f.id AS fact_id,
       s.id AS subject_id, o.id AS object_id,
       r.role AS role, r.share AS share, r.since AS since, r.until AS until
ORDER BY open, support DESC, r.confidence DESC, tie
