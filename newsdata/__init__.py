"""The data layer: a workspace's storage, its catalogue and logs, table schemas and file readers."""
