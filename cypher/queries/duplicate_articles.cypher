// The articles that nearly repeat another. Needs `build --analytics`.
// $limit (integer = 100): the most rows.
MATCH (a:Article)
WHERE a:Newskg AND a.duplicate_of IS NOT NULL
MATCH (original:Newskg {_key: 'Article:' + a.duplicate_of})
RETURN a.id AS article_id, a.title AS title, original.id AS duplicate_of,
       original.title AS original_title
ORDER BY duplicate_of, article_id
LIMIT $limit
