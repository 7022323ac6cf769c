// The articles of one story, oldest first.
// $article (article): the id of any article in the story.
// $limit (integer = 100): the most rows.
MATCH (a:Newskg {id: $article})
WHERE a:Article
WITH a.story AS story, coalesce(a.duplicate_of, a.id) AS original
MATCH (other:Article)
WHERE other:Newskg AND (other.story = story OR coalesce(other.duplicate_of, other.id) = original)
RETURN other.published_at AS published_at, other.id AS article_id, other.title AS title,
       other.duplicate_of AS duplicate_of
ORDER BY other.dated_at, article_id
LIMIT $limit
