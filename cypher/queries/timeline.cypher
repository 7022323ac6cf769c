// The articles that mention an entity, the latest first, with the facts that each states about it.
// $entity (entity): a name or an id.
// $since (time = null): from this time on.
// $until (time = null): before this time.
// $limit (integer = 50): the most rows.
// $skip (integer = 0): how many rows to pass over.
MATCH (e:Newskg {id: $entity})
WHERE e:Entity
MATCH (e)<-[m:MENTIONS]-(a:Article)
WHERE m._digest IS NOT NULL
  AND ($since IS NULL OR a.dated_at >= $since)
  AND ($until IS NULL OR a.dated_at < $until)
WITH e, m, a
ORDER BY a.dated_at DESC, m.salience DESC, a.id
SKIP $skip
LIMIT $limit
CALL (e, a) {
  MATCH (a)-[:STATES]->(f:Fact)-[:SUBJECT|OBJECT]->(party:Entity)
  WHERE party.id = e.id
  WITH DISTINCT f.sentence AS sentence
  ORDER BY sentence
  RETURN collect(sentence) AS facts
}
RETURN a.published_at AS published_at, a.id AS article_id, a.title AS title,
       m.count AS mentions, round(m.salience, 3) AS salience, facts
ORDER BY a.dated_at DESC, m.salience DESC, article_id
