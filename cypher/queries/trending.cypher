// The entities in more recent articles than their earlier share predicts.
// $days (number = 7): the length of the recent window.
// $earlier_days (number = 28): the length of the window before it.
// $at (time = null): where the recent window ends; by default, at the latest article.
// $type (type = null): only this type, such as Person.
// $limit (integer = 20): the most rows.
MATCH (a:Article:Newskg)
WHERE a.dated_at <= datetime()
WITH a.dated_at AS latest
ORDER BY latest DESC
LIMIT 1
WITH coalesce($at, latest) AS finish
WITH finish, finish.epochSeconds - $days * 86400 AS turn
WITH finish, turn, toInteger(floor(turn - $earlier_days * 86400)) + 1 AS first

// The index needs the bound as a time, and a time cannot be before the year 1.
WITH finish, turn,
     datetime({epochSeconds: CASE WHEN first < -62135596800 THEN -62135596800 ELSE first END}) AS start
MATCH (a:Article:Newskg)
WHERE a.dated_at >= start AND a.dated_at <= finish AND a.duplicate_of IS NULL
WITH a, CASE WHEN a.dated_at.epochSeconds > turn THEN 1 ELSE 0 END AS is_recent
WITH collect({article: a, is_recent: is_recent}) AS window,
     sum(is_recent) AS all_recent, sum(1 - is_recent) AS all_earlier
UNWIND window AS entry
WITH entry.article AS a, entry.is_recent AS is_recent, all_recent, all_earlier
MATCH (a)-[m:MENTIONS]->(e:Entity)
WHERE m._digest IS NOT NULL AND ($type IS NULL OR e.type = $type)
WITH e, all_recent, all_earlier, sum(is_recent) AS recent, sum(1 - is_recent) AS earlier
WITH e, recent, earlier,
     CASE WHEN earlier = 0 THEN 0.0 ELSE toFloat(earlier) * all_recent / all_earlier END AS expected
WHERE recent > expected

// The excess in Poisson standard deviations. The 1 keeps a first mention from scoring infinity.
RETURN e.id AS id, e.name AS name, e.type AS type, recent, earlier,
       round((recent - expected) / sqrt(expected + 1), 3) AS score
ORDER BY score DESC, id
LIMIT $limit
