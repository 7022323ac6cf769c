"""Event extraction and event coreference. docs/events.md describes the results.

While a text is parsed, `component` turns the model's predictions into reports: `candidates` chooses
their arguments, and `guards` checks their status. When the graph is assembled, `reports` gives them
entities and dates, `clustering` finds those of one happening, and `nodes` makes the events.
"""
