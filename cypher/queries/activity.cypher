// When an entity was in the news: its articles in each quarter of an hour that has any.
// $entity (entity): a name or an id.
// $until (time = null): before this time.
MATCH (e:Newskg {id: $entity})
WHERE e:Entity
MATCH (e)<-[m:MENTIONS]-(a:Article)
WHERE m._digest IS NOT NULL AND ($until IS NULL OR a.dated_at < $until)

// Every time zone's days begin on a quarter of an hour.
RETURN toInteger(floor(a.dated_at.epochSeconds / 900.0)) * 900 AS epoch_seconds,
       count(a) AS articles
ORDER BY epoch_seconds
