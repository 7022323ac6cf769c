// A node that `delete_nodes` kept leaves our graph. It comes back if a later build has it again.
UNWIND $rows AS row
MATCH (n:Newskg {_key: row._key})
SET n += $blank
REMOVE n:<labels>
SET n:NewskgRemoved
