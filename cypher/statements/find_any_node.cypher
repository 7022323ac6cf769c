UNWIND $keys AS key
MATCH (n:Newskg {_key: key})
RETURN key
LIMIT 1
