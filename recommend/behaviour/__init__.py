"""What readers did, as arrays: impressions, reads and trends, and what may be known when."""
