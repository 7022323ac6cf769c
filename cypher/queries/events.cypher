// What happened: events with their parties, their status, and their reports from first to last.
// $entity (entity = null): a party or the place, by name or id.
// $other (entity = null): one more, for the events between two entities.
// $kind (kinds = null): only these kinds, such as lawsuit or charge,penalty.
// $status (statuses = null): only these statuses, such as happened.
// $words (words = null): words that one of its sentences has.
// $since (time = null): from this time on, by the event's date, or else by its articles' dates.
// $until (time = null): before this time.
// $story (story = null): a story's id.
// $article (article = null): an article's id.
// $id (text = null): an event's id.
// $order (order = latest): latest, earliest, or largest for the most reported first.
// $limit (integer = 20): the most rows.
// $skip (integer = 0): how many rows to pass over.

// Start from the narrowest filter that is given. Only without one are all events read.
WITH coalesce('NewsEvent:' + $id, 'Article:' + $article, 'Story:' + $story, 'Entity:' + $entity,
              'Entity:' + $other, '') AS key
CALL (key) {
  MATCH (e:Newskg {_key: key})
  WHERE e:NewsEvent
  RETURN e
  UNION ALL
  MATCH (start:Newskg {_key: key})
  MATCH (start)-[:REPORTS|ACTOR|TARGET|PLACE]-(e:NewsEvent)
  RETURN e
  UNION ALL
  MATCH (start:Newskg {_key: key})
  WHERE start:Story
  MATCH (start)<-[:PART_OF]-(:Article)-[:REPORTS]->(e:NewsEvent)
  RETURN e
  UNION ALL
  UNWIND CASE key WHEN '' THEN [1] ELSE [] END AS once
  MATCH (e:NewsEvent)
  RETURN e
}
WITH DISTINCT e
WHERE e:Newskg AND ($kind IS NULL OR e.kind IN $kind) AND ($status IS NULL OR e.status IN $status)
  AND ($entity IS NULL OR EXISTS { MATCH (e)-[:ACTOR|TARGET|PLACE]->(p) WHERE p.id = $entity })
  AND ($other IS NULL OR EXISTS { MATCH (e)-[:ACTOR|TARGET|PLACE]->(p) WHERE p.id = $other })
MATCH (e)<-[r:REPORTS]-(a:Article)
WHERE r._digest IS NOT NULL
  AND ($article IS NULL OR a.id = $article) AND ($story IS NULL OR a.story = $story)
  AND ($words IS NULL OR all(word IN $words WHERE r.sentence =~ word))
  AND (e.date IS NOT NULL OR (($since IS NULL OR a.dated_at >= $since)
                              AND ($until IS NULL OR a.dated_at < $until)))

// Days are compared as numbers such as 20041215. The date 2004-12 runs from 20041201 to 20041299.
WITH e, a.dated_at.year * 10000 + a.dated_at.month * 100 + a.dated_at.day AS reported,
     replace(e.date, '-', '') AS digits, a.published_at.epochSeconds AS second
WITH e, digits, min(reported) AS first_report, max(reported) AS last_report,
     min(second) AS first_second, max(second) AS last_second
WITH e, coalesce(toInteger(left(digits + '0101', 8)), first_report) AS first,
     coalesce(toInteger(left(digits + '9999', 8)), last_report) AS last,
     last_report, first_second, last_second
WHERE e.date IS NULL OR (
  ($since IS NULL OR last >= $since.year * 10000 + $since.month * 100 + $since.day)
  AND ($until IS NULL OR first < $until.year * 10000 + $until.month * 100 + $until.day
                                 + sign($until.hour + $until.minute)))

// Undated articles count as new. Their events that have a date must not sink below all the others.
WITH e, last,
     CASE $order WHEN 'earliest' THEN first WHEN 'largest' THEN 0
                 ELSE CASE WHEN last_second IS NULL THEN -last_report ELSE -last END END AS day,
     coalesce(CASE $order WHEN 'earliest' THEN first_second WHEN 'latest' THEN -last_second END, 0)
       AS second
ORDER BY day, second, e.support DESC, last DESC, e.id
SKIP $skip
LIMIT $limit
CALL (e) {
  MATCH (e)<-[r:REPORTS]-(a:Article)
  WHERE r._digest IS NOT NULL
  // Among articles of one time, the reports that agree with the event's status come last.
  WITH r, a, r.status = e.status AS agrees
  ORDER BY a.dated_at, agrees, r.confidence, a.id
  RETURN collect({
    id: r.id, status: r.status, date: r.date, amount: r.amount, currency: r.currency,
    share: r.share, detail: r.detail, sentence: r.sentence, article_id: a.id, title: a.title,
    published_at: a.published_at, url: a.url
  }) AS reports
}
OPTIONAL MATCH (e)-[:ACTOR]->(actor:Entity)
OPTIONAL MATCH (e)-[:TARGET]->(target:Entity)
OPTIONAL MATCH (e)-[:PLACE]->(place:Entity)
RETURN e.id AS id, e.kind AS kind, e.status AS status, actor.name AS actor, target.name AS target,
       place.name AS place, e.date AS date, e.amount AS amount, e.currency AS currency,
       e.detail AS detail, e.support AS support, actor.id AS actor_id, target.id AS target_id,
       place.id AS place_id, reports
ORDER BY day, second, support DESC, last DESC, id
