"""The desk: where staff manage articles and readers, and watch the feed."""
