"""The graph stores, their schema and the Cypher that runs on both."""
