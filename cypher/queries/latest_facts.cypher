// The typed facts of the latest articles, the surest of each article first.
// $articles (integer = 100): how many articles to look through.
// $limit (integer = 50): the most rows.
MATCH (a:Article:Newskg)
WHERE a.dated_at <= datetime() AND a.duplicate_of IS NULL
  AND EXISTS { (a)-[:STATES]->() }
WITH a
ORDER BY a.dated_at DESC, a.id
LIMIT $articles
MATCH (a)-[:STATES]->(f:Fact)
WHERE f.relation <> 'RELATED_TO'
MATCH (f)-[:SUBJECT]->(s:Entity)
MATCH (f)-[:OBJECT]->(o:Entity)
RETURN s.name AS subject, f.relation AS relation, o.name AS object, f.former AS former,
       f.sentence AS sentence, a.id AS article_id, f.id AS fact_id,
       s.id AS subject_id, o.id AS object_id,
       f.role AS role, f.share AS share, f.since AS since, f.until AS until
ORDER BY a.dated_at DESC, article_id, f.confidence DESC, fact_id
LIMIT $limit
