// The articles that mention both of two entities, the latest first.
// $from (entity): a name or an id.
// $to (entity): a name or an id.
// $limit (integer = 20): the most rows.
UNWIND [$from, $to] AS id
MATCH (e:Newskg {_key: 'Entity:' + id})
MATCH (e)<-[m:MENTIONS]-(a:Article)
WHERE m._digest IS NOT NULL
WITH a, count(m) AS ends, min(m.salience) AS salience
WHERE ends = 2
RETURN a.published_at AS published_at, a.id AS article_id, a.title AS title
ORDER BY a.dated_at DESC, salience DESC, article_id
LIMIT $limit
