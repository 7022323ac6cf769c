// `+=` drops a property that is now null, and keeps any that the user added.
UNWIND $rows AS row
MERGE (n:Newskg {_key: row._key})
SET n += row
REMOVE n:<others>
SET n:<labels>
