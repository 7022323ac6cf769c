"""`newskg mcp`: the graph's look-ups as tools of the Model Context Protocol."""
