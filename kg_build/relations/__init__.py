"""Finding the facts that a parsed text states. `component` is the way in."""
