"""What `fusion` counts and measures about a candidate, with no network."""
