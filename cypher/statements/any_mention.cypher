// One row if any of these articles mentions an entity.
UNWIND $keys AS key
MATCH (a:Newskg {_key: key})
MATCH (a)-[m:MENTIONS]->()
WHERE m._digest IS NOT NULL
RETURN key
LIMIT 1
