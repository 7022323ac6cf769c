// Each node is looked up once, however many of the edges end at it. A node that someone has just
// deleted stays in the list as null, and so makes the batch fail.
UNWIND $keys AS key
OPTIONAL MATCH (n:Newskg {_key: key})
WITH collect([n]) AS nodes
UNWIND range(0, size($sources) - 1) AS row
WITH row, nodes[$sources[row]][0] AS source, nodes[$targets[row]][0] AS target
CREATE (source)-[:<type> {<columns>}]->(target)
