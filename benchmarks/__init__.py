"""Measurements of newskg. `python -m benchmarks --help` runs the speeds; see docs/figures.md."""
