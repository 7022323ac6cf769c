"""From article text to the tables of a knowledge graph, and into a graph store.

`build` runs a build. Its steps are:

1. `extraction`: spaCy and the extraction `model` read each text. `mentions`, `coreference`,
   `relations`, `events` and `quotes` turn that into rows. `training` makes the model's weights.
2. `pipeline`: entity `resolution`, entity linking (`knowledge`), `assemble`, `events`, `stories`,
   offices and time (`standing`), and `inference`.
3. `loading`: writing what changed to the store.
"""
