MATCH (n:Newskg {_key: $key})
WHERE n._digest IS NOT NULL
RETURN n.id AS id
