"""Models, popularity, training, evaluation and the feed."""
