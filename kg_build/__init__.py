"""From article text to the tables of a knowledge graph, and into a graph store.

`build` runs a build. Its steps are:

1. `extraction`: named entity recognition (`mentions`) and relation extraction (`relations`).
2. `pipeline`: entity `resolution`, entity linking (`knowledge`), `assemble` and `inference`.
3. `loading`: writing what changed to the store.
"""
