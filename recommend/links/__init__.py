"""Suggesting the links that a graph probably lacks."""
