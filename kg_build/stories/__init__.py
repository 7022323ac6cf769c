"""Story clustering: groups the articles that report one running affair."""
