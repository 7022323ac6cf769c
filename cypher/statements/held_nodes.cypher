MATCH (n:Newskg)
WHERE n._digest IS NOT NULL
RETURN n._key AS _key, n._digest AS _digest
