"""The embedded store: ArcadeDB in a child process, with its files inside the workspace."""
