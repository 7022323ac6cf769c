// With the types named, the hub's many other edges are not read.
MATCH (e:Newskg {id: $entity})
WHERE e:Entity
MATCH (e)-[r:<types>]-(other)
WITH r, other
WHERE coalesce(r.support, 0) >= $least_support AND other:Entity
WITH r
