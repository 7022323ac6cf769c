// One entity: its names, and how much and when it was in the news.
// $entity (entity): a name or an id.
MATCH (e:Newskg {id: $entity})
WHERE e:Entity
OPTIONAL MATCH (e)<-[m:MENTIONS]-(a:Article)
WHERE m._digest IS NOT NULL
WITH e, sum(m.count) AS mentions, min(a.published_at) AS first_seen,
     max(a.published_at) AS last_seen
WITH e, mentions, first_seen, last_seen, COUNT { (e)<-[:SUBJECT|OBJECT]-(:Fact) } AS facts
RETURN e.id AS id, e.name AS name, e.type AS type, e.aliases AS aliases, e.qid AS qid,
       e.description AS description, e.articles AS articles, mentions, facts, first_seen, last_seen,
       e.pagerank AS pagerank, e.community AS community
