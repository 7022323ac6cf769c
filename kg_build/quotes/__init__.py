"""Quotes: who said what. `marks`, `cues` and `speech` read a Doc, and `table` makes the rows."""
