// The digest picks our relationship, and not the user's or one with another predicate.
UNWIND $rows AS row
MATCH (source:Newskg {_key: row.source})
MATCH (target:Newskg {_key: row.target})
MATCH (source)-[r:<type>]->(target)
WHERE r._digest = row.held
SET r += row.properties
