// A few articles that mention each entity. If all of them were removed, the entity is hidden.
UNWIND $keys AS key
MATCH (e:Newskg {_key: key})
CALL (e) {
  MATCH (e)<-[m:MENTIONS]-(a:Article)
  WHERE m._digest IS NOT NULL
  WITH a.id AS article
  LIMIT 5
  RETURN collect(article) AS witnesses
}
RETURN e.id AS id, e.name AS name, e.type AS type, e.aliases AS aliases, e.articles AS articles,
       witnesses
