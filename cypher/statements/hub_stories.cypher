UNWIND $first AS key
MATCH (story:Newskg {_key: key})
MATCH (story)<-[:PART_OF]-(a:Article)
