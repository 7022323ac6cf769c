// The entities that an article mentions, the most salient first, with its spellings of each.
// $article (article): an article's id.
MATCH (a:Newskg {id: $article})
WHERE a:Article
MATCH (a)-[m:MENTIONS]->(e:Entity)
WHERE m._digest IS NOT NULL
RETURN e.id AS id, e.name AS name, e.type AS type, e.articles AS articles, m.count AS mentions,
       round(m.salience, 3) AS salience, m.names AS names
ORDER BY salience DESC, id
