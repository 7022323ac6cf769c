"""The graph in ArcadeDB, inside the workspace."""
