UNWIND $first AS key
MATCH (q:Newskg {_key: key})
