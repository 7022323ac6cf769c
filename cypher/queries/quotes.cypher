// Who said what. `text` is the speaker's exact words only where `direct` is true.
// `attribution` is what the article calls the speaker there, such as "she" or "a spokesman".
// $entity (entity = null): the speaker, by name or id.
// $about (entity = null): an entity that the quote names.
// $words (words = null): words that the quote has.
// $since (time = null): from this time on.
// $until (time = null): before this time.
// $direct (boolean = null): true for exact words only, false for reported speech only.
// $story (story = null): a story's id.
// $article (article = null): an article's id.
// $id (text = null): a quote's id.
// $limit (integer = 20): the most rows. The latest come first.
// $skip (integer = 0): how many rows to pass over.

// Start from the narrowest filter that is given. Only without one are all quotes read.
WITH coalesce('Quote:' + $id, 'Article:' + $article, 'Story:' + $story, 'Entity:' + $entity,
              'Entity:' + $about, '') AS key
CALL (key) {
  MATCH (q:Newskg {_key: key})
  WHERE q:Quote
  RETURN q
  UNION ALL
  MATCH (start:Newskg {_key: key})
  MATCH (start)-[:QUOTES|SPEAKER|ABOUT]-(q:Quote)
  RETURN q
  UNION ALL
  MATCH (start:Newskg {_key: key})
  WHERE start:Story
  MATCH (start)<-[:PART_OF]-(:Article)-[:QUOTES]->(q:Quote)
  RETURN q
  UNION ALL
  UNWIND CASE key WHEN '' THEN [1] ELSE [] END AS once
  MATCH (q:Quote)
  RETURN q
}
WITH DISTINCT q
WHERE q:Newskg AND ($direct IS NULL OR q.direct = $direct)
  AND ($words IS NULL OR all(word IN $words WHERE q.text =~ word))
  AND ($entity IS NULL OR EXISTS { MATCH (q)-[:SPEAKER]->(p) WHERE p.id = $entity })
  AND ($about IS NULL OR EXISTS { MATCH (q)-[:ABOUT]->(p) WHERE p.id = $about })
MATCH (q)<-[:QUOTES]-(a:Article)
WHERE ($article IS NULL OR a.id = $article) AND ($story IS NULL OR a.story = $story)
  AND ($since IS NULL OR a.dated_at >= $since) AND ($until IS NULL OR a.dated_at < $until)
WITH q, a
ORDER BY a.dated_at DESC, a.id, q.start, q.id
SKIP $skip
LIMIT $limit
CALL (q) {
  MATCH (q)-[:ABOUT]->(named:Entity)
  WITH named
  ORDER BY named.name, named.id
  RETURN collect(named.name) AS about, collect(named.id) AS about_ids
}
OPTIONAL MATCH (q)-[:SPEAKER]->(speaker:Entity)
RETURN q.id AS id, speaker.name AS speaker, q.direct AS direct, q.text AS text, about,
       a.id AS article_id, a.title AS title, a.published_at AS published_at, a.url AS url,
       q.speaker AS attribution, speaker.id AS speaker_id, about_ids
ORDER BY a.dated_at DESC, article_id, q.start, id
