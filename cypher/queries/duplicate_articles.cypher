// The articles that nearly repeat another. Needs `build --analytics`.
// $limit (integer = 100): the most rows.
MATCH (a:Article)
WHERE a:Newskg AND a.duplicate_of IS NOT NULL
// The embedded store uses its index for a variable, and not for another node's property.
WITH a, 'Article:' + a.duplicate_of AS key
MATCH (original:Newskg {_key: key})
RETURN a.id AS article_id, a.title AS title, original.id AS duplicate_of,
       original.title AS original_title
ORDER BY duplicate_of, article_id
LIMIT $limit
