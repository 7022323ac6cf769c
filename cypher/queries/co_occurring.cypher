// The entities named in the same sentences as this one, the most closely tied first.
// $entity (entity): a name or an id.
// $min_sentences (integer = 1): the fewest shared sentences.
// $limit (integer = 20): the most rows.
MATCH (a:Article)
WHERE a:Newskg
WITH toFloat(count(a)) AS total
MATCH (e:Newskg {id: $entity})
WHERE e:Entity
CALL (e) {
  MATCH (e)-[c:CO_OCCURS]-(other:Entity)
  WHERE c._digest IS NOT NULL
  RETURN other, c.count AS sentences, 0 AS shared
  UNION ALL
  MATCH (e)<-[m:MENTIONS]-(:Article)-[n:MENTIONS]->(other)
  WHERE m._digest IS NOT NULL AND n._digest IS NOT NULL
  RETURN other, 0 AS sentences, count(*) AS shared
}
WITH total, e.articles AS own, other, sum(sentences) AS sentences, sum(shared) AS articles
WHERE sentences > 0 AND sentences >= $min_sentences AND articles > 0

// NPMI over articles: ln(p(x, y) / (p(x) p(y))) / -ln p(x, y). It is 1 for two entities that always
// appear together.
RETURN other.id AS id, other.name AS name, other.type AS type, sentences, articles,
       CASE WHEN articles = total THEN 1.0
            ELSE round(log(articles * total / (own * other.articles)) / log(total / articles), 3)
       END AS npmi
ORDER BY npmi DESC, sentences DESC, id
LIMIT $limit
