"""The embedded store: ArcadeDB in a child process, with its files inside the workspace."""

# Each version of the store is a folder that holds these two.
DATABASE = "database"
STATE = "state.json"
