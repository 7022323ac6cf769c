// Each node is looked up once, however many of the edges end at it. One that someone has just
// deleted keeps its place in the list, and fails the batch.
UNWIND $keys AS key
OPTIONAL MATCH (n:Newskg {_key: key})
WITH collect([n]) AS nodes
UNWIND range(0, size($sources) - 1) AS row
WITH row, nodes[$sources[row]][0] AS source, nodes[$targets[row]][0] AS target
CREATE (source)-[:<type> {<columns>}]->(target)
