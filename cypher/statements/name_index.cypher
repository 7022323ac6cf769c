// Neo4j only. It serves CONTAINS, and so every look-up by name.
CREATE TEXT INDEX newskg_names IF NOT EXISTS FOR (n:Newskg) ON (n._names)
