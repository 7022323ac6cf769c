"""News articles in; a knowledge graph, Cypher and an explained feed out."""
