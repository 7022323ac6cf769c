MATCH (source:Newskg)-[r:<type>]->(target:Newskg)
WHERE r._digest IS NOT NULL
RETURN source._key AS source, target._key AS target, r.predicate AS predicate, r._digest AS _digest
