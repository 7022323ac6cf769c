"""The explorer: entities, their facts and connections, and the staff's Cypher console."""
