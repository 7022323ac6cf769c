// How many relations of each type and origin an entity has.
// $entity (entity): a name or an id.
MATCH (e:Newskg {id: $entity})
WHERE e:Entity
MATCH (e)-[r]-(:Entity)
WHERE r._digest IS NOT NULL AND type(r) <> 'CO_OCCURS'
RETURN type(r) AS relation, r.origin AS origin, count(DISTINCT r) AS relations
ORDER BY relation = 'RELATED_TO', relations DESC, relation, origin
