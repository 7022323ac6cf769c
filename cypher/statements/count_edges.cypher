// With a label at one end only, Neo4j answers from its counters.
MATCH (:Newskg)-[r:<type>]->()
RETURN count(r)
