// The entities most closely tied to this one: a row for each edge to them, with its sentence.
// $entity (entity): a name or an id.
// $limit (integer = 20): the most neighbours.
// $skip (integer = 0): how many of the closest to pass over.
MATCH (e:Newskg {id: $entity})
WHERE e:Entity
MATCH (e)-[r]-(other:Entity)
WHERE r._digest IS NOT NULL

// Each article that states a typed relation counts as much as three shared sentences.
WITH other, collect(r) AS edges, sum(CASE type(r)
  WHEN 'CO_OCCURS' THEN r.count
  WHEN 'RELATED_TO' THEN 1
  ELSE 1 + 3 * coalesce(r.support, 0)
END) AS strength
ORDER BY strength DESC, other.id
SKIP $skip
LIMIT $limit
UNWIND edges AS r
WITH other, strength, r, startNode(r) AS s, endNode(r) AS o
OPTIONAL MATCH (f:Newskg {_key: 'Fact:' + coalesce(r.fact, '')})
OPTIONAL MATCH (f)<-[:STATES]-(a:Article)
RETURN other.id AS id, other.name AS name, other.type AS type, other.articles AS articles,
       s.name AS subject, type(r) AS relation, r.predicate AS predicate, o.name AS object,
       r.former AS former, r.origin AS origin, coalesce(r.support, r.count) AS support,
       coalesce(f.sentence, r.sentence) AS sentence, coalesce(a.id, r.article_id) AS article_id,
       f.id AS fact_id, s.id AS subject_id, o.id AS object_id,
       r.role AS role, r.share AS share, r.since AS since, r.until AS until
ORDER BY strength DESC, id, relation = 'CO_OCCURS', relation = 'RELATED_TO', support DESC,
         relation, coalesce(predicate, ''), subject_id
