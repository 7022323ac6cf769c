// Stories, each with its articles' ids from first to last. `article_id` is the first.
// $entity (entity = null): an entity that one of its articles mentions, by name or id.
// $words (words = null): words that one of its headlines has.
// $since (time = null): with an article from this time on.
// $until (time = null): with an article before this time.
// $article (article = null): the id of one of its articles.
// $id (story = null): a story's id.
// $order (order = largest): largest for the most articles that pass the filters, latest, or earliest.
// $limit (integer = 20): the most rows.
// $skip (integer = 0): how many rows to pass over.

// Start from the narrowest filter that is given. Only without one are all stories read.
WITH coalesce('Article:' + $article, 'Story:' + $id, 'Entity:' + $entity, '') AS key
CALL (key) {
  MATCH (a:Newskg {_key: key})
  WHERE a:Article
  RETURN a
  UNION ALL
  MATCH (start:Newskg {_key: key})
  MATCH (start)<-[:PART_OF|MENTIONS]-(a:Article)
  RETURN a
  UNION ALL
  UNWIND CASE key WHEN '' THEN [1] ELSE [] END AS once
  MATCH (:Story)<-[:PART_OF]-(a:Article)
  RETURN a
}
WITH a
WHERE a:Newskg AND ($words IS NULL OR all(word IN $words WHERE a.title =~ word))
  AND ($since IS NULL OR a.dated_at >= $since) AND ($until IS NULL OR a.dated_at < $until)
  AND ($entity IS NULL OR EXISTS { MATCH (a)-[:MENTIONS]->(e) WHERE e.id = $entity })
MATCH (a)-[:PART_OF]->(s:Story)
WHERE $id IS NULL OR s.id = $id
WITH s, count(a) AS matches, min(a.dated_at.epochSeconds) AS first,
     max(a.dated_at.epochSeconds) AS last
WITH s, matches,
     CASE $order WHEN 'earliest' THEN first WHEN 'latest' THEN -last ELSE 0 END AS rank
ORDER BY rank, matches DESC, s.id
SKIP $skip
LIMIT $limit
CALL (s) {
  MATCH (s)<-[:PART_OF]-(a:Article)
  WITH a
  ORDER BY a.dated_at, a.id
  RETURN collect(a.id) AS article_ids
}
RETURN s.id AS id, s.title AS title, size(article_ids) AS articles, s.first_seen AS first_seen,
       s.last_seen AS last_seen, article_ids[0] AS article_id, article_ids
ORDER BY rank, matches DESC, id
