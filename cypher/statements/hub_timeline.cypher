UNWIND $first AS key
MATCH (a:Newskg {_key: key})
MATCH (a)-[m:MENTIONS]->(e)
WHERE e._key = 'Entity:' + $entity
WITH e, m, a
