MATCH (e:Newskg {id: $entity})
WHERE e:Entity
WITH e, $mentions AS mentions, $facts AS facts, $first_seen AS first_seen, $last_seen AS last_seen
