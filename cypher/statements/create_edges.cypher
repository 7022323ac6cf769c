UNWIND $rows AS row
MATCH (source:Newskg {_key: row.source})
MATCH (target:Newskg {_key: row.target})
CREATE (source)-[r:<type>]->(target)
SET r += row.properties
