// The edges among some entities, each with its sentence. The best supported come first.
// $ids (text): the entities' ids, with commas between them.
// $limit (integer = 50): the most rows.
WITH split($ids, ',') AS ids
UNWIND ids AS id
MATCH (s:Newskg {_key: 'Entity:' + id})
MATCH (s)-[r]->(o)
WHERE o.id IN ids AND o:Entity AND r._digest IS NOT NULL
WITH s, r, o, coalesce(r.support, r.count) AS support,
     s.id + ' ' + type(r) + ' ' + o.id + ' ' + coalesce(r.predicate, '') AS tie
ORDER BY support DESC, tie
LIMIT $limit
OPTIONAL MATCH (f:Newskg {_key: 'Fact:' + coalesce(r.fact, '')})
OPTIONAL MATCH (f)<-[:STATES]-(a:Article)
RETURN s.name AS subject, type(r) AS relation, r.predicate AS predicate, o.name AS object,
       r.former AS former, r.origin AS origin, support,
       coalesce(f.sentence, r.sentence) AS sentence, coalesce(a.id, r.article_id) AS article_id,
       f.id AS fact_id, s.id AS subject_id, o.id AS object_id,
       r.role AS role, r.share AS share, r.since AS since, r.until AS until
ORDER BY support DESC, tie
