MATCH (e:Newskg)
WHERE e.articles >= $articles AND e:Entity
RETURN e.id AS id
ORDER BY e.articles DESC, id
