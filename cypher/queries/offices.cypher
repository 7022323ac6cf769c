// Who holds or held an office, each with a sentence that says so. Present holders come first.
// $entity (entity = null): a holder, or the organization or country whose offices they are.
// $office (words = null): words of the office's name, such as home secretary.
// $former (boolean = null): true for former holders only, false for present ones only.
// $limit (integer = 50): the most rows.
// $skip (integer = 0): how many rows to pass over.
WITH coalesce('Entity:' + $entity, '') AS key
CALL (key) {
  MATCH (start:Newskg {_key: key})
  MATCH (start)-[:HOLDS|OF]-(o:Office)
  RETURN o
  UNION ALL
  UNWIND CASE key WHEN '' THEN [1] ELSE [] END AS once
  MATCH (o:Office)
  RETURN o
}
WITH DISTINCT o
WHERE o:Newskg AND ($office IS NULL OR all(word IN $office WHERE o.name =~ word))
OPTIONAL MATCH (o)-[:OF]->(body:Entity)
MATCH (o)<-[h:HOLDS]-(holder:Entity)
WHERE h._digest IS NOT NULL AND ($former IS NULL OR h.former = $former)
  AND ($entity IS NULL OR holder.id = $entity OR body.id = $entity)
WITH o, body, h, holder, coalesce(h.until, h.since, '') AS latest, holder.articles AS articles
ORDER BY h.former, latest DESC, articles DESC, o.id, holder.id
SKIP $skip
LIMIT $limit
OPTIONAL MATCH (f:Newskg {_key: 'Fact:' + coalesce(h.fact, '')})
OPTIONAL MATCH (f)<-[:STATES]-(a:Article)
RETURN holder.name AS holder, o.name AS office, body.name AS of, h.former AS former,
       h.since AS since, h.until AS until, f.sentence AS sentence, a.id AS article_id,
       f.id AS fact_id, holder.id AS holder_id, o.id AS office_id, body.id AS of_id
ORDER BY former, latest DESC, articles DESC, office_id, holder_id
