// One fact, with its sentence and its article.
// $fact (fact): a fact's id, as `relations` and `paths` show it.
MATCH (f:Newskg {id: $fact})
WHERE f:Fact
MATCH (f)<-[:STATES]-(a:Article)
MATCH (f)-[:SUBJECT]->(s:Entity)
// The object is an entity, or the office of a HOLDS fact.
MATCH (f)-[:OBJECT]->(o)
RETURN f.id AS fact_id, s.name AS subject, f.relation AS relation, f.predicate AS predicate,
       o.name AS object, f.former AS former, round(f.confidence, 3) AS confidence,
       f.sentence AS sentence, a.id AS article_id, a.title AS title,
       a.published_at AS published_at, a.url AS url, s.id AS subject_id, o.id AS object_id,
       f.role AS role, f.share AS share, f.since AS since, f.until AS until
