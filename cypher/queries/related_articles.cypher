// The articles that share this one's most telling entities. Its near-duplicates are left out.
// $article (article): an article's id.
// $limit (integer = 10): the most rows.
MATCH (each:Article)
WHERE each:Newskg
WITH toFloat(count(each)) AS total
MATCH (a:Newskg {id: $article})
WHERE a:Article
MATCH (a)-[m:MENTIONS]->(e:Entity)
WHERE m._digest IS NOT NULL AND e.articles > 1

// Like TF-IDF: an entity weighs more if it is salient here and rare in other articles.
WITH a, e, sqrt(m.salience) * log(1 + total / e.articles) AS weight
ORDER BY round(weight, 9) DESC, e.id
LIMIT 20
MATCH (e)<-[n:MENTIONS]-(other:Article)
WHERE n._digest IS NOT NULL
  AND coalesce(other.duplicate_of, other.id) <> coalesce(a.duplicate_of, a.id)

// Integers give the same sum in any order, so both stores agree.
WITH other, e.name AS name, toInteger(round(1000000 * weight * sqrt(n.salience))) AS points
ORDER BY points DESC, name
WITH other, sum(points) AS points, collect(name) AS shared
RETURN other.id AS article_id, other.title AS title, other.published_at AS published_at,
       round(points / 1000000.0, 3) AS score, shared[..5] AS shared
ORDER BY score DESC, article_id
LIMIT $limit
