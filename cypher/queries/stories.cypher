// The stories with the most articles, each with its first. Needs `build --analytics`.
// $limit (integer = 20): the most rows.
MATCH (a:Article)
WHERE a:Newskg AND a.story IS NOT NULL
WITH a
ORDER BY a.dated_at, a.id
WITH a.story AS story, count(a) AS articles, head(collect(a)) AS first,
     max(a.published_at) AS last_seen
WHERE articles > 1
RETURN first.id AS article_id, first.title AS title, articles, first.published_at AS first_seen,
       last_seen
ORDER BY articles DESC, article_id
LIMIT $limit
