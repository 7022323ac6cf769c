UNWIND $keys AS key
MATCH (n:Newskg {_key: key})
RETURN key AS _key, elementId(n) AS address
