"""News recommendation: models, their training and offline evaluation, and the feed."""
