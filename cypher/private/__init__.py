"""A workspace's own Neo4j server, which needs neither Docker nor an installed Java."""

from cypher.private.server import Server, start, status, stop

__all__ = ["Server", "start", "status", "stop"]
