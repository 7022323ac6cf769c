// This includes relationships that the user added between two of our entities.
MATCH (subject:Entity)-[r]->(object:Entity)
WHERE subject:Newskg AND object:Newskg
RETURN subject.id AS subject_id, type(r) AS relation, toStringOrNull(r.predicate) AS predicate,
       object.id AS object_id, toFloatOrNull(r.confidence) AS confidence,
       toStringOrNull(r.origin) AS origin, toBooleanOrNull(r.former) AS former,
       toIntegerOrNull(coalesce(r.count, r.support)) AS count
