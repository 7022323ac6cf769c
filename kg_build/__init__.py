"""From article text to the tables of a knowledge graph, and into a store."""
