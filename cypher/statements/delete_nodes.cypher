// Our own relationships are gone by now. A node that still has anything of the user's stays.
UNWIND $rows AS row
MATCH (n:Newskg {_key: row._key})
WHERE NOT EXISTS { (n)--() }
  AND all(key IN keys(n) WHERE key IN $properties)
  AND all(label IN labels(n) WHERE label IN $labels)
DELETE n
