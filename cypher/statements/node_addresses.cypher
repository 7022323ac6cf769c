MATCH (n:Newskg)
RETURN n._key AS _key, elementId(n) AS address
