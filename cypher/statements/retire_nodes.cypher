// What `delete_nodes` spared leaves our graph, and comes back if a later build has it again.
UNWIND $rows AS row
MATCH (n:Newskg {_key: row._key})
SET n += $blank
REMOVE n:<labels>
SET n:NewskgRemoved
