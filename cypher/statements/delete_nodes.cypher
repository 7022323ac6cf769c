// Our own relationships are already deleted. A node that still has the user's data is kept.
UNWIND $rows AS row
MATCH (n:Newskg {_key: row._key})
WHERE NOT EXISTS { (n)--() }
  AND all(key IN keys(n) WHERE key IN $properties)
  AND all(label IN labels(n) WHERE label IN $labels)
DELETE n
