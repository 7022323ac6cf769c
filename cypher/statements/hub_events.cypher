UNWIND $first AS key
MATCH (e:Newskg {_key: key})
